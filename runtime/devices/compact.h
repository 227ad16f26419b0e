#pragma once

#include "sprat/abi.h"

namespace sprat::runtime {

/// Whether a launch's numbers are small enough, and its axes few enough, for the kernel's compact entry on a GPU.
bool is_compact(const SpratKernel &kernel, const SpratDomain &launch);

} // namespace sprat::runtime
