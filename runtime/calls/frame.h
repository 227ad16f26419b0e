#pragma once

#include "runtime/calls/operation.h"
#include "runtime/machine.h"

namespace sprat::runtime {

class Partials;

/// Where a call lies in a larger one, of which it runs some rows. Its own extent and arguments are just those rows and
/// what they use, but its kernel sees the positions, extents and edges of the whole.
struct Frame {
    /// Of a gather.
    struct Window {
        Layout whole; ///< the larger call's argument
        Box bounds;   ///< outside which the edge rule applies
        Axes first{}; ///< the position of this argument's first element
        /// If given, a row of the domain uses only the rows within so many of its own.
        std::optional<long> reach;
    };
    struct Operand {
        std::optional<Window> window;
        std::span<unsigned long long> chain; ///< of a scan along the only dimension; the call adds to it
    };

    Axes extent{};
    long first_row = 0;
    long unit = 1;                ///< as in Cutting
    Partials *partials = nullptr; ///< where the results of a reduction's tiles go
    std::vector<Operand> operands;
};

/// A launch on one processor.
struct Venue {
    int device;
    Processor &processor;
    const Spread &spread;
    Scratch &scratch;
    std::vector<Transfer> &returns; ///< to the host, once it has run
};

/// Gives a call's launch a box of its extent as its domain, and the memory that it needs besides its streams.
/// `partials` is for a reduction. Throws OutOfMemory.
void aim_at_box(Operation &call, Box box, Partials *partials, const Venue &venue);

} // namespace sprat::runtime
