#include "runtime/streams/region.h"

#include <utility>

namespace sprat::runtime {
namespace {

/// Whether two disjoint boxes together make a box.
bool fit_together(const Box &a, const Box &b) {
    bool touched = false;
    for (int axis = last_axis; axis >= 0; --axis) {
        if (a.low[axis] == b.low[axis] && a.high[axis] == b.high[axis]) continue;
        if (touched || (a.high[axis] != b.low[axis] && b.high[axis] != a.low[axis])) return false;
        touched = true;
    }
    return true;
}

} // namespace

long Region::volume() const {
    long sum = 0;
    for (const Box &box : boxes_) sum += box.volume();
    return sum;
}

long Region::volume_within(const Box &box) const {
    long sum = 0;
    for (const Box &own : boxes_)
        if (const Box common = intersection(own, box); !common.empty()) sum += common.volume();
    return sum;
}

bool Region::meets(const Box &box) const {
    return std::ranges::any_of(boxes_, [&](const Box &own) { return !intersection(own, box).empty(); });
}

Box Region::bounds() const {
    Box all = boxes_.front();
    for (const Box &box : boxes_) all = hull(all, box);
    return all;
}

Region Region::within(const Box &box) const {
    Region result;
    for (const Box &own : boxes_)
        if (const Box common = intersection(own, box); !common.empty()) result.insert(common);
    result.join_if_solid();
    return result;
}

void Region::assign(const Box &box) {
    boxes_.clear();
    if (!box.empty()) boxes_.push_back(box);
}

void Region::add(const Box &box) {
    if (box.empty() || volume_within(box) == box.volume()) return;
    cut_out(box);
    insert(box);
    join_if_solid();
}

void Region::remove(const Box &box) {
    if (!meets(box)) return;
    cut_out(box);
    join_if_solid();
}

void Region::remove(const Region &other) {
    for (const Box &box : other.boxes_) remove(box);
}

void Region::cut_out(const Box &box) {
    const auto is_met = [&](const Box &own) { return !intersection(own, box).empty(); };
    std::vector<Box> met;
    std::ranges::copy_if(boxes_, std::back_inserter(met), is_met);
    std::erase_if(boxes_, is_met);
    for (const Box &own : met) for_each_around(own, box, [&](const Box &piece) { insert(piece); });
}

/// It shares no position with the others. Only it can have come to fit one, so the time is in proportion to them.
void Region::insert(Box box) {
    const auto fits = [&](const Box &own) { return fit_together(own, box); };
    for (auto other = boxes_.begin(); (other = std::ranges::find_if(boxes_, fits)) != boxes_.end();) {
        box = hull(box, std::exchange(*other, boxes_.back()));
        boxes_.pop_back();
    }
    boxes_.push_back(box);
}

void Region::join_if_solid() {
    if (boxes_.size() < 2) return;
    if (const Box all = bounds(); all.volume() == volume()) assign(all);
}

} // namespace sprat::runtime
