// Whether several processors can share one call of a kernel, each taking some of its first dimension.
#pragma once

#include "ir/analyses/ranks.h"

namespace sprat::ir {

/// Why they cannot, if that is so whatever the arguments.
std::optional<std::string> obstacle_to_splitting(const Kernel &kernel, const RankRange &ranks);

/// Whether some loop takes more turns for one element than for another, so that equal shares may not be equal work.
bool has_ragged_loops(const Kernel &kernel);

} // namespace sprat::ir
