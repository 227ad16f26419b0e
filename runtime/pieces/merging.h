#pragma once

// Copies of a scatter that only accumulates.

#include "runtime/streams/transfer.h"

#include <vector>

namespace sprat::runtime {

/// An element that changes nothing when it is merged.
std::vector<std::byte> neutral_element(const SpratParameter &scatter);

/// Accumulates a dense copy, which started as neutral elements, into the scatter itself.
void merge_copy(const SpratParameter &scatter, const Strided &own, const std::byte *copy, const Axes &extent);

} // namespace sprat::runtime
