// Which rank has which elements, and which need them. All of it follows from shapes.
#pragma once

#include "runtime/pieces/rows.h"

namespace sprat::runtime {

/// Some consecutive elements of a view, in its row-major order; or some consecutive ranks.
using Range = Rows;

constexpr Range common(Range a, Range b) {
    return {std::max(a.first, b.first), std::max(std::min(a.last, b.last), std::max(a.first, b.first))};
}
constexpr bool covers(Range outer, Range inner) {
    return inner.first == inner.last || (outer.first <= inner.first && inner.last <= outer.last);
}

/// Ranks whose parts lie between `cut(rank)` and `cut(rank + 1)`: those from the first that meets `range` to the last.
Range ranks_meeting(Range range, int ranks, const std::function<long(int)> &cut);

/// How one stream is divided along its first dimension.
class Ownership {
public:
    Ownership() = default;
    Ownership(const Layout &whole, int ranks);

    [[nodiscard]] int ranks() const { return ranks_; }
    [[nodiscard]] Rows rows_of(int rank) const { return {first_row(rank), first_row(rank + 1)}; }
    /// How many of a view's elements the ranks before this one have.
    [[nodiscard]] long before(const Layout &view, int rank) const;
    [[nodiscard]] Range held(const Layout &view, int rank) const {
        return {before(view, rank), before(view, rank + 1)};
    }
    [[nodiscard]] Range holders(const Layout &view, Range range) const {
        return ranks_meeting(range, ranks_, [&](int rank) { return before(view, rank); });
    }

private:
    [[nodiscard]] long first_row(int rank) const;

    Cutting cutting_;
    long row_length_ = 0;
    int ranks_ = 1;
};

/// Visits the few boxes of a shape that make up a range, each with the index of its first element.
void for_each_box(const Axes &extent, Range range, const std::function<void(const Box &, long)> &visit);

} // namespace sprat::runtime
