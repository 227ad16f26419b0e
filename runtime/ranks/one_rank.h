#pragma once

#include "runtime/ranks/divided_rows.h"

namespace sprat::runtime {

/// Runs a whole call on one rank, which fetches its arguments and gives back what it writes.
void run_on_one_rank(const Cluster &cluster, Operation &call);

} // namespace sprat::runtime
