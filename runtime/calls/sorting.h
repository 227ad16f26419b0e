#pragma once

#include "runtime/calls/operands.h"

namespace sprat::runtime {

/// The rounds of one streamSort, which go back and forth between its streams and buffers of their size.
class Sorting {
public:
    /// Finds all the memory that they need, and returns the domain of those that move keys.
    SpratDomain plan(const Operation &call, const Spread &spread, Processor &processor, Scratch &scratch);

    /// The call's launch is complete.
    void launch(Operation &call, const Spread &spread, Device &device) const;

private:
    std::array<std::byte *, 2> buffers_{};
};

} // namespace sprat::runtime
