#include "runtime/ranks/lookups.h"

#include <algorithm>

namespace sprat::runtime {
namespace {

constexpr std::size_t most_replicas = 4; // of one stream

/// The part of a view at some positions, where its first element is at `first`.
View part_at(const View &view, const Axes &first, Box box) {
    for (int axis = 0; axis < axes; ++axis) box.low[axis] -= first[axis], box.high[axis] -= first[axis];
    return {view.stream, view.layout.part(box)};
}

} // namespace

Lookups::Found Lookups::bring(int index, bool must_copy) {
    const Division::Operand &operand = *division_.operand(index);
    if (const auto regions = regions_of_ranks(index)) return fetch_regions(operand, *regions, must_copy);
    const Found found = replicate(operand, must_copy);
    if (steers_regions(*call_.kernel, index)) {
        cluster_.exchange.finish();
        values_[index].resize(operand.view.stream->element_size);
        cluster_.shares.pack({found.view, {0, 1}}, {0, 1}, values_[index].data());
    }
    return found;
}

/// Nothing where a replica is better.
std::optional<std::vector<Regions>> Lookups::regions_of_ranks(int index) const {
    const Division::Operand &operand = *division_.operand(index);
    if (!has_regions(*call_.kernel, index) || replica_of(operand.view)) return std::nullopt;
    const ValueBytes values = [this](int value) -> const std::byte * {
        return values_[value].empty() ? call_.value(value) : values_[value].data();
    };
    std::vector<Regions> regions(cluster_.peers.size());
    double fetched = 0, replicated = 0;
    for (int rank = 0; rank < cluster_.peers.size(); ++rank) {
        replicated += static_cast<double>(operand.bounds.volume());
        const Rows rows = division_.rows_of(rank);
        if (rows.count() == 0) continue;
        regions[rank] =
            regions_read(call_, index, operand.bounds, division_.cutting().part({.high = call_.extent}, rows), values);
        fetched += static_cast<double>(regions[rank].volume());
    }
    return fetched <= 0.75 * replicated ? std::optional(regions) : std::nullopt;
}

Lookups::Found Lookups::fetch_regions(const Division::Operand &operand, const std::vector<Regions> &regions,
                                      bool must_copy) {
    const auto part = [&](const Box &box) { return part_at(operand.view, operand.bounds.low, box); };
    const auto owns = [&](const Box &box) { return covers(cluster_.shares.own(part(box)).range, {0, box.volume()}); };
    for (int rank = 0; rank < cluster_.peers.size(); ++rank)
        for (const Box &box : regions[rank].used) cluster_.exchange.serve(part(box), {0, box.volume()}, rank);

    const auto &[used, touched] = regions[cluster_.peers.rank()];
    if (used.empty()) return {};
    if (owns(touched) && !must_copy) return {cluster_.shares.own(part(touched)).view, touched.low};
    const LocalStream copy =
        cluster_.shares.temporary(*operand.view.stream, touched.extent(), operand.view.layout.rank);
    for (const Box &box : used) {
        const Range all{0, box.volume()};
        cluster_.exchange.fetch(part(box), all, {{part_at(whole_of(*copy), touched.low, box), all}});
    }
    return {whole_of(*copy), touched.low, copy};
}

Share::Replica *Lookups::replica_of(const View &view) const {
    for (Share::Replica &replica : cluster_.shares.of(*view.stream).replicas)
        if (replica.of.rank == view.layout.rank && same_elements(replica.of, view.layout)) return &replica;
    return nullptr;
}

Lookups::Found Lookups::replicate(const Division::Operand &operand, bool must_copy) {
    const Layout &layout = operand.view.layout;
    const Range all{0, layout.length()};
    const Holding own = cluster_.shares.own(operand.view);
    Share::Replica *replica = replica_of(operand.view);
    if (!replica) {
        for (int other = 0; other < cluster_.peers.size() && own.range.count() > 0; ++other)
            cluster_.exchange.serve(operand.view, all, other);
        std::deque<Share::Replica> &replicas = cluster_.shares.of(*operand.view.stream).replicas;
        if (replicas.size() == most_replicas) replicas.pop_front();
        replica = &replicas.emplace_back(Share::Replica{layout});
    }
    if (!replica->copy && (!covers(own.range, all) || must_copy)) {
        replica->copy = cluster_.shares.temporary(*operand.view.stream, layout.extent, layout.rank);
        cluster_.exchange.fetch(operand.view, all, {holding_in(*replica->copy, layout, all)});
    }
    return {replica->copy ? whole_of(*replica->copy) : own.view, operand.bounds.low, replica->copy};
}

} // namespace sprat::runtime
