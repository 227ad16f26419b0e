#pragma once

// What a launch that scans, scatters or appends needs besides its streams.

#include "runtime/calls/operands.h"

namespace sprat::runtime {

/// How the domain is cut, where that is not as for any map or reduction. A device that wants no number of tiles is a
/// GPU.
std::optional<SpratDomain> irregular_tiling(const SpratKernel &kernel, const Axes &extent, const Spread &spread);

std::byte *take_zeroed(Processor &processor, Scratch &scratch, long bytes);

/// Gives the launch, whose domain is in place, its chains, its count and its owners.
void attach_state(Operation &call, Processor &processor, Scratch &scratch);

} // namespace sprat::runtime
