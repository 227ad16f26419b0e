#pragma once

// Where a call may be cut along its first dimension, and what each piece then uses. All of it follows from shapes.

#include "runtime/calls/operation.h"

#include <string_view>

namespace sprat::runtime {

/// At rank 1, a gather is read up to so far beyond what a piece uses of it.
constexpr long idle_lanes = 64;

/// The positions [first, last) along a first dimension, which at rank 1 are single elements.
struct Rows {
    long first = 0, last = 0;

    [[nodiscard]] constexpr long count() const { return last - first; }
};

/// A first dimension, and the multiples at which it may be cut.
struct Cutting {
    int axis = 0;
    long rows = 0, unit = 1;

    [[nodiscard]] long units() const { return divide_up(rows, unit); }
    [[nodiscard]] Rows between(long first_unit, long last_unit) const {
        return {first_unit * unit, std::min(last_unit * unit, rows)};
    }
    /// Those rows of a box that has all of them.
    [[nodiscard]] Box part(Box whole, Rows some) const {
        whole.low[axis] = some.first;
        whole.high[axis] = some.last;
        return whole;
    }
};

/// Large domains of one shape get one unit whatever their kernels, so that equal shares are the same rows.
Cutting cutting_of(const Operation &call);
Cutting cutting_of(const Layout &layout);

/// Rows for each of the `shares`, which add up to 1. Each gets at least a unit while there are any.
std::vector<Rows> share_out(const Cutting &cutting, std::span<const double> shares);

/// Whether any of the view's rows are a box of their stream's grid, so that two memories can each own some.
bool lines_up(const View &view);

/// Whether a piece uses only rows of the argument that are near its own.
bool follows_rows(const Operation &call, int index);

/// What a piece uses of an argument, counted from that's first element.
struct RowsUsed {
    Box near;
    std::optional<Box> far; ///< at the other end, where a gather wraps
};
RowsUsed rows_used(const Operation &call, int index, Rows rows);

/// The most that some rows of a call that appends can put in its stream.
long most_pushes(const Operation &call, Rows rows);

/// Why the processors cannot share the call, or nothing.
std::string_view why_unsplit(const Operation &call);

/// Whether one GPU can run the call's pieces one after another, given room.
bool runs_in_chunks(const Operation &call);

} // namespace sprat::runtime
