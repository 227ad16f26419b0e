#pragma once

#include <array>

// After pthread_exit from main, a process ends with its last thread. The runtime's threads end by themselves, but a
// GPU driver's never do. Once both of these have been called, a watcher exits when the program's own threads are gone.

namespace sprat::runtime::last_thread {

void note_main_ended();
void note_driver_loaded();
/// Threads that a driver starts meanwhile inherit a name that tells them from the program's.
class StartingDriver {
public:
    StartingDriver();
    ~StartingDriver();
    StartingDriver(const StartingDriver &) = delete;
    StartingDriver &operator=(const StartingDriver &) = delete;

private:
    std::array<char, 16> own_name_{};
};

/// A thread of the runtime that never ends by itself counts as a driver's.
inline void note_lasting_thread() { note_driver_loaded(); }

} // namespace sprat::runtime::last_thread
