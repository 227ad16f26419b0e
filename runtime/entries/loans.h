#pragma once

#include "runtime/runtime.h"

namespace sprat::runtime {

/// The memory that callers have wrapped. Two streams over one array would each keep their own idea of its values.
class Loans {
public:
    /// Makes a stream as Runtime::make does. Throws Error if it would share memory with another, and either may write.
    SpratStream wrap(Runtime &runtime, Origin origin, ElementType type, Numbers extents, void *memory);

private:
    struct Loan {
        std::uintptr_t begin, end;
        bool is_writable;
        SpratStream stream;
    };

    std::mutex mutex_;
    std::vector<Loan> loans_;
};

} // namespace sprat::runtime
