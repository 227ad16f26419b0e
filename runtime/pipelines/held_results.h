#pragma once

#include "runtime/runtime.h"

#include <deque>

namespace sprat::runtime {

/// Streams that stand in for the pointers of one call's results. The call can then be queued or batched, and its caller
/// waits for them without holding up other items.
class HeldResults {
public:
    /// Whether the call's errors and results would be the same.
    static bool suit(const SpratKernel &kernel, const SpratArgument *arguments);

    HeldResults(Runtime &runtime, SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments);
    HeldResults(const HeldResults &) = delete;
    HeldResults &operator=(const HeldResults &) = delete;
    ~HeldResults();

    [[nodiscard]] const SpratArgument *arguments() const { return arguments_.data(); }
    /// Once the call has been made.
    void deliver();

private:
    struct Held {
        SpratStream stream;
        void *place;
    };

    Runtime &runtime_;
    SpratSite site_;
    const char *kernel_;
    std::vector<SpratArgument> arguments_;
    std::deque<Held> held_;
};

/// Whether any of a call's results goes to a pointer.
bool has_awaited_result(const SpratKernel &kernel, const SpratArgument *arguments);

} // namespace sprat::runtime
