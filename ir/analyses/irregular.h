// What a kernel does with its scan, scatter and append parameters.
#pragma once

#include "ir/kernel.h"

namespace sprat::ir {

bool has_mode(const Kernel &kernel, Mode mode);
bool is_irregular(const Kernel &kernel);

/// Then its outcome may depend on the order in which elements run, and its pushes may land in any order.
bool uses_atomic_results(const Kernel &kernel);

enum class Appending : std::uint8_t {
    None,
    Filter,    ///< No element pushes twice
    Expansion, ///< One may
    Unordered
};
Appending appending_of(const Kernel &kernel);

/// How a scatter is changed, if that is all by one operation on one type, with no result used. Threads can then
/// accumulate in copies of their own, and merge those.
struct Accumulation {
    UpdateOp op;
    Scalar type;
};
std::optional<Accumulation> accumulation_of(const Kernel &kernel, ParameterId scatter);

/// In how many places of an element `=` may start, if those are evenly spaced; 0 if it is never used.
long assigned_places(const Kernel &kernel, ParameterId scatter);

} // namespace sprat::ir
