// What some rows of a call may read of a gather whose subscripts are worked out as it runs.
#pragma once

#include "runtime/calls/operation.h"
#include "runtime/pieces/rows.h"

#include <functional>
#include <vector>

namespace sprat::runtime {

/// Positions of a gather's argument, after its edge rule.
struct Regions {
    std::vector<Box> used;
    Box touched; ///< holds those, and what idle lanes read and discard

    [[nodiscard]] long volume() const;
};

/// Gives the bytes of a value parameter.
using ValueBytes = std::function<const std::byte *(int parameter)>;

/// Whether the compiler has described the gather's reads.
bool has_regions(const SpratKernel &kernel, int gather);
/// Whether they may depend on a value parameter.
bool steers_regions(const SpratKernel &kernel, int value);

/// For a box of the call's domain. `bounds` are the positions outside which the edge rule applies.
Regions regions_read(const Operation &call, int gather, const Box &bounds, const Box &domain, const ValueBytes &values);

} // namespace sprat::runtime
