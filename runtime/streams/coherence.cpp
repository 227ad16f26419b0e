#include "runtime/streams/coherence.h"

namespace sprat::runtime {
namespace {

constexpr std::size_t most_boxes = 32;

} // namespace

void Coherence::reset(const Axes &grid, int memories, int holder) {
    grid_ = grid;
    stale_.resize(memories - zeros);
    for (Region &region : stale_) region.assign(whole());
    stale(holder).clear();
    owner_ = holder;
}

bool Coherence::regrid_for(const Layout &layout) {
    const Axes &stride = layout.stride;
    const Box old = whole();
    if (old.volume() % stride[0] != 0) return false;
    if (!std::ranges::all_of(stale_, [&](const Region &region) { return region.empty() || region.is(old); }))
        return false;
    const Axes grid{old.volume() / stride[0], stride[0] / stride[1], stride[1] / stride[2], stride[2]};
    if (!footprint_in(grid, layout).exact) return false;
    grid_ = grid;
    for (Region &region : stale_)
        if (!region.empty()) region.assign(whole());
    return true;
}

std::vector<Coherence::Move> Coherence::moves_for(int memory, const Box &box) const {
    std::vector<Move> moves;
    Region missing = stale(memory).within(box);
    for (int source = zeros; source < memories() && !missing.empty(); ++source) {
        if (source == memory) continue;
        Region found = missing;
        found.remove(stale(source));
        for (const Box &piece : found.boxes()) moves.push_back({source, piece});
        missing.remove(found);
    }
    return moves;
}

long Coherence::transfers_for(int memory, const Region &region) const {
    long elements = 0;
    for (const Box &wanted : region.boxes())
        for (const Box &lacking : stale(memory).boxes())
            if (const Box both = intersection(wanted, lacking); !both.empty())
                elements += stale(zeros).volume_within(both);
    return elements;
}

void Coherence::note_copied(int memory, const Box &box) {
    stale(memory).remove(box);
    owner_.reset();
}

void Coherence::note_written(int memory, const Box &box) {
    stale(memory).remove(box);
    bool alone = stale(memory).empty();
    for (int other = zeros; other < memories(); ++other) {
        if (other == memory || stale(other).is(whole())) continue;
        stale(other).add(box);
        alone = alone && stale(other).is(whole());
    }
    owner_ = alone ? std::optional(memory) : std::nullopt;
}

void Coherence::note_zeroed(int memory) {
    stale(memory) = stale(zeros);
    owner_.reset();
}

void Coherence::forget(int memory) {
    stale(memory).assign(whole());
    if (owner_ == memory) owner_.reset();
}

void Coherence::note_lost(const Box &box) {
    for (Region &region : stale_) region.add(box);
    owner_.reset();
}

Region Coherence::missing_from_all(const Box &box, std::optional<int> except) const {
    Region missing;
    missing.assign(box);
    for (int memory = zeros; memory < memories() && !missing.empty(); ++memory) {
        if (memory == except) continue;
        Region found = missing;
        found.remove(stale(memory));
        missing.remove(found);
    }
    return missing;
}

bool Coherence::holds_only_copy(int memory) const {
    Region only = missing_from_all(whole(), memory);
    only.remove(stale(memory));
    return !only.empty();
}

bool Coherence::lost(const Box &box) const { return !missing_from_all(box, std::nullopt).empty(); }

std::size_t Coherence::boxes() const {
    std::size_t most = 0;
    for (const Region &region : stale_) most = std::max(most, region.boxes().size());
    return most;
}

std::optional<Box> Coherence::crowded() const {
    for (const Region &region : stale_)
        if (region.boxes().size() > most_boxes) return region.bounds();
    return std::nullopt;
}

} // namespace sprat::runtime
