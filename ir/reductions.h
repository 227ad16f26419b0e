#pragma once

#include "ir/kernel.h"

namespace sprat::ir {

bool reduces(const Kernel &kernel);

/// What a reduce or scan parameter starts at.
Bytes identity_of(const Parameter &result);

/// Whether every result has the same bits in whatever order its contributions are combined.
bool reduces_in_any_order(const Kernel &kernel);

/// The kernel that takes a reduction from its tiles' results to fewer of them:
///
///     kernel reduce combine(in stream<float> sum_part, reduce(+) float sum) { sum = sum_part; }
Kernel combining_kernel(const Kernel &kernel);

} // namespace sprat::ir
