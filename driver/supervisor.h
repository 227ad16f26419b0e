#pragma once

#include <filesystem>
#include <functional>

namespace sprat::driver {

/// Does the work in a child process with `folder` as its TMPDIR, and gives its verdict.
///
/// However the work ends, no process that it started is left when this returns. If a signal asks spratc to stop, or its
/// output's reader has gone, that is thrown as Interruption, so that the caller can remove `folder` first.
bool supervise(const std::filesystem::path &folder, const std::function<bool()> &work);

struct Interruption {
    int signal;
};

/// While it lasts, the signals that ask a process to stop wait for `supervise` to take them.
class HeldSignals {
public:
    HeldSignals();
    HeldSignals(const HeldSignals &) = delete;
    HeldSignals &operator=(const HeldSignals &) = delete;
    ~HeldSignals();
};

} // namespace sprat::driver
