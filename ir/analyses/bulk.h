// How much a kernel asks of the compilers that follow, whose time grows faster than a function's length.
#pragma once

#include "ir/kernel.h"

namespace sprat::ir {

/// An arithmetic operation is 1.
namespace bulk {
constexpr long branch = 20, gather = 40, parameter = 50;
constexpr long loop = 40; ///< And 1 for each loop around it

constexpr long most_to_vectorise = 30'000;
constexpr long most_to_optimise = 60'000;
} // namespace bulk

long bulk_of(const Kernel &kernel);

/// The most that the variables of a block take at once.
long local_bytes(const Kernel &kernel, const Block &block);

} // namespace sprat::ir
