#pragma once

// The one runtime of a process: how it starts, how an error stops the program, and what happens at exit.

#include "runtime/race_detector.h"
#include "runtime/runtime.h"

namespace sprat::runtime::process {

/// Null until the first stream call, and again in a forked child.
extern std::atomic<Runtime *> running;

/// Starts the runtime if need be. Throws Error in a forked child, which names `call`, or energy::SettingError.
Runtime &start(const char *call);

inline Runtime &runtime(const char *call) {
    if (InVariant::active) fail(call, ": a variant or its condition cannot use streams or call kernels");
    Runtime *started = running.load(std::memory_order_acquire);
    race_detector::take_over(running);
    return started ? *started : start(call);
}

/// Marks the thread as inside a stream call. A signal handler that exits from there must not wait for that call.
class InCall {
public:
    InCall() : outer_(std::exchange(active, true)) {}
    InCall(const InCall &) = delete;
    InCall &operator=(const InCall &) = delete;
    ~InCall() { active = outer_; }

    static inline thread_local constinit bool active = false;

private:
    bool outer_;
};

[[nodiscard]] bool is_forked_child();

/// Whether this copy of the runtime is in a library. The process is then someone else's, and must never be ended.
[[nodiscard]] bool is_guest();

/// Code that uses sprat.h has been loaded. This waits for nothing: it runs under the dynamic linker's lock, which a
/// thread inside the runtime needs to open a GPU's driver.
void admit_callers();

/// Applies `change` to the running runtime, or starts one with it in force. Throws as `start` does.
void change_settings(const char *call, const std::function<void(Settings &)> &change);

/// Inside a handler: prints the exception as a run-time error at `site`, unless it has its own, and exits with 1.
[[noreturn]] void stop_at(SpratSite site);

/// Finishes queued calls while every device still works.
void prepare_for_exit();

} // namespace sprat::runtime::process
