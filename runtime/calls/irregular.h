#pragma once

// What a launch that scans, scatters or appends needs besides its streams.

#include "runtime/calls/operands.h"

namespace sprat::runtime {

/// How the domain is cut, where that is not as for any map or reduction. A device that wants no number of tiles is a
/// GPU.
std::optional<SpratDomain> irregular_tiling(const SpratKernel &kernel, const Axes &extent, const Spread &spread);

/// How the domain of any kernel that does not reduce is cut.
SpratDomain tiling_of(const SpratKernel &kernel, const Axes &extent, const Spread &spread);

/// For one row of a scan.
long chain_words(const SpratParameter &scan, long columns);

std::byte *take_zeroed(Processor &processor, Scratch &scratch, long bytes);

/// Gives the launch, whose domain is in place, its chains, its count and its owners. A launch of part of a row
/// keeps the chain that it has.
void attach_state(Operation &call, Processor &processor, Scratch &scratch);

/// Tells the host how many values were pushed. Returns the error, if they did not fit.
std::optional<Error> give_count(const Operation &call, long count);

} // namespace sprat::runtime
