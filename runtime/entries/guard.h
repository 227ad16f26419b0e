#pragma once

#include "runtime/runtime.h"

#include <csetjmp>

namespace sprat::runtime {

/// Stands between a library's function and its caller, where an error in that function comes back as a status.
/// Host code is C, with nothing to unwind but its streams, so the way back is a jump.
class Guard {
public:
    /// `before_freeing` is called if the function is abandoned.
    explicit Guard(void (*before_freeing)() = nullptr)
        : outer_(std::exchange(innermost_, this)), before_freeing_(before_freeing) {}
    Guard(const Guard &) = delete;
    Guard &operator=(const Guard &) = delete;
    ~Guard();

    /// This thread's, or null.
    static Guard *innermost() { return innermost_; }

    /// Returns false if `function` was abandoned.
    bool run(void (*function)(void *), void *frame);

    /// Whether `memory` is on the stack, in the function or in something that it has called.
    [[nodiscard]] bool dies_with_function(const void *memory) const;
    /// The function has made a stream that must not outlive its failure.
    void note_made(const Runtime &runtime, const SpratStream &stream, bool is_written_back);
    [[noreturn]] void abandon();

private:
    struct Made {
        SpratStream stream;
        bool is_written_back;
    };

    void free_streams();

    static inline thread_local constinit Guard *innermost_ = nullptr;
    Guard *outer_;
    void (*before_freeing_)();
    const void *stack_base_ = nullptr; ///< where the function's frames begin
    std::jmp_buf way_back_;
    std::vector<Made> made_; ///< some may be dead by now
};

} // namespace sprat::runtime
