#include "runtime/ranks/ownership.h"

#include <ranges>

namespace sprat::runtime {

Range ranks_meeting(Range range, int ranks, const std::function<long(int)> &cut) {
    const auto all = std::views::iota(0, ranks);
    const auto count_while = [&](const auto &holds) { return std::ranges::partition_point(all, holds) - all.begin(); };
    if (range.count() <= 0) return {};
    return {count_while([&](int rank) { return cut(rank + 1) <= range.first; }),
            count_while([&](int rank) { return cut(rank) < range.last; })};
}

Ownership::Ownership(const Layout &whole, int ranks) : ranks_(ranks) {
    if (whole.length() == 0) return;
    cutting_ = cutting_of(whole);
    row_length_ = whole.length() / cutting_.rows;
}

long Ownership::first_row(int rank) const {
    const long units = cutting_.units();
    return std::min((units / ranks_ * rank + divide_up(units % ranks_ * rank, ranks_)) * cutting_.unit, cutting_.rows);
}

long Ownership::before(const Layout &view, int rank) const {
    if (view.length() == 0) return 0;
    long count = 0, each = view.length(), left = first_row(rank) * row_length_ - view.offset;
    for (int axis = 0; axis < axes && left > 0; ++axis) {
        each /= view.extent[axis];
        if (view.extent[axis] == 1 && axis != last_axis) continue;
        const long passed = left / view.stride[axis];
        if (passed >= view.extent[axis]) return count + view.extent[axis] * each;
        count += passed * each;
        left -= passed * view.stride[axis];
    }
    return count;
}

void for_each_box(const Axes &extent, Range range, const std::function<void(const Box &, long)> &visit) {
    const Axes stride = dense_strides(extent);
    for (long next = range.first; next < range.last;) {
        const Axes start = position_of(next, stride);
        int axis = 0;
        while (next % stride[axis] != 0 || stride[axis] > range.last - next) ++axis;
        Axes sides = extent;
        std::fill_n(sides.begin(), axis, 1);
        sides[axis] = std::min(extent[axis] - start[axis], (range.last - next) / stride[axis]);
        visit(Box::at(start, sides), next);
        next += product(sides);
    }
}

} // namespace sprat::runtime
