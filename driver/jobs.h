#pragma once

#include <functional>
#include <set>
#include <sys/types.h>

namespace sprat::driver {

/// Runs steps side by side, each in a forked process, since Clang's back end is not safe on several threads.
/// If the build fails, `supervise` ends those that still run.
class Jobs {
public:
    Jobs();

    /// Waits for a free processor first. A step that fails has printed why, or throws an exception that says it.
    void start(const std::function<bool()> &step);

    /// Waits for them all, and says whether all succeeded.
    bool finish();

private:
    void wait_for_one();

    std::size_t most_at_once_;
    std::set<pid_t> running_;
    bool succeeded_ = true;
};

} // namespace sprat::driver
