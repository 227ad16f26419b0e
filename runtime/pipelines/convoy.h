#pragma once

#include "runtime/runtime.h"

#include <condition_variable>

namespace sprat::runtime {

/// Holds the kernel calls of a batched stage's items until there is a batch of them, or no more come.
class Convoy {
public:
    Convoy(Runtime &runtime, long size) : runtime_(runtime), size_(size), expected_(size) {}

    /// Returns once it has been made, and says how long it waited for others. Throws Error.
    Seconds call(Runtime::BatchedCall call);
    /// An item has entered the stage.
    void expect_more() { expected_ = size_; }

    void count(PipelineTally::Stage &stage) const;

private:
    struct Batch {
        std::vector<Runtime::BatchedCall *> calls;
        std::chrono::steady_clock::time_point sent;
        Futex is_made = 0;
    };

    Runtime &runtime_;
    const long size_;
    std::atomic<long> expected_; ///< less after a stall, so that a few items with many calls wait only once
    std::atomic<long> calls_ = 0, launches_ = 0;
    std::mutex mutex_;
    std::shared_ptr<Batch> forming_;
};

} // namespace sprat::runtime
