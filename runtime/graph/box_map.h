#pragma once

#include "runtime/streams/box.h"

#include <bit>
#include <map>

namespace sprat::runtime {

/// Values under boxes, which may overlap. Finding those that meet a box takes no look at the many that lie elsewhere.
///
/// Boxes of about one size are kept together, in the order of their low corners. The corners of those that might meet a
/// box lie in a slightly larger box, which a search can skip through.
template <class Value> class BoxMap {
public:
    Value &add(const Box &box) { return sizes_[size_of(box)].emplace(box.low, Entry{box})->second.value; }

    /// Calls `is_spent(box, value)` for each that meets `wanted`, and erases those for which it is true.
    void visit_meeting(const Box &wanted, const auto &is_spent) {
        for (auto &[size, entries] : sizes_) {
            Box corners = wanted;
            for (int axis = 0; axis < axes; ++axis) corners.low[axis] -= size[axis] - 1;
            for (auto at = seek(entries, entries.lower_bound(corners.low), corners); at != entries.end();) {
                auto &[box, value] = at->second;
                const bool goes = !intersection(box, wanted).empty() && is_spent(box, value);
                at = seek(entries, goes ? entries.erase(at) : std::next(at), corners);
            }
        }
    }

    /// Likewise for those under that very box, even if it is empty.
    void visit_at(const Box &wanted, const auto &is_spent) {
        const auto size = sizes_.find(size_of(wanted));
        if (size == sizes_.end()) return;
        for (auto [at, end] = size->second.equal_range(wanted.low); at != end;)
            at = at->second.box == wanted && is_spent(at->second.value) ? size->second.erase(at) : std::next(at);
        if (size->second.empty()) sizes_.erase(size);
    }

    void visit_all(const auto &visit) {
        for (auto &[size, entries] : sizes_)
            for (auto &[corner, entry] : entries) visit(entry.value);
    }

private:
    struct Entry {
        Box box;
        Value value{};
    };
    using Entries = std::multimap<Axes, Entry>;
    using Place = typename Entries::iterator;

    static Axes size_of(const Box &box) {
        Axes size = box.extent();
        for (long &extent : size) extent = static_cast<long>(std::bit_ceil(static_cast<unsigned long>(extent)));
        return size;
    }

    /// The first from `at` on whose corner is among `corners`.
    static Place seek(Entries &entries, Place at, const Box &corners) {
        while (at != entries.end()) {
            Axes next = at->first;
            int axis = 0;
            while (axis < axes && corners.low[axis] <= next[axis] && next[axis] < corners.high[axis]) ++axis;
            if (axis == axes) break;
            if (next[axis] >= corners.high[axis]) {
                if (axis == 0) return entries.end();
                ++next[axis - 1];
            }
            std::copy(corners.low.begin() + axis, corners.low.end(), next.begin() + axis);
            at = entries.lower_bound(next);
        }
        return at;
    }

    std::map<Axes, Entries> sizes_;
};

} // namespace sprat::runtime
