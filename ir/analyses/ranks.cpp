#include "ir/analyses/ranks.h"

#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {
namespace {

void narrow(RankRange &range, RankRange to) { range = {std::max(range.min, to.min), std::min(range.max, to.max)}; }

RankRange exactly(std::size_t rank) { return {static_cast<int>(rank), static_cast<int>(rank)}; }

RankRange having(int dimension) { return {dimension + 1, max_rank}; }

} // namespace

Ranks allowed_ranks(const Kernel &kernel) {
    Ranks ranks;
    for (const Parameter &parameter : kernel.parameters)
        ranks.parameters.push_back({parameter.mode == Mode::Append ? exactly(1)
                                    : parameter.edges.size() > 1   ? exactly(parameter.edges.size())
                                                                   : RankRange{}});
    const auto of = [&](ParameterId id) -> GatherRanks & { return ranks.parameters[static_cast<std::size_t>(id)]; };
    const auto note_subscripts = [&](ParameterId id, const std::vector<bool> &absolute) {
        if (!absolute.empty()) narrow(of(id).range, exactly(absolute.size()));
        if (absolute.empty() || std::ranges::count(absolute, false)) of(id).is_domains = true;
    };

    for_each_node(kernel.body, [&](const Expr &node) {
        if (const auto *index = node->as<op::IndexOf>()) narrow(ranks.domain, having(index->dimension));
        if (const auto *extent = node->as<op::ExtentOf>())
            narrow(extent->gather ? of(*extent->gather).range : ranks.domain, having(extent->dimension));
        if (const auto *gather = node->as<op::Gather>()) note_subscripts(gather->parameter, gather->absolute);
    });
    for_each<Update>(kernel.body, [&](const Update &update) { note_subscripts(update.parameter, update.absolute); });

    for (const GatherRanks &gather : ranks.parameters)
        if (gather.is_domains) narrow(ranks.domain, gather.range);
    for (GatherRanks &gather : ranks.parameters)
        if (gather.is_domains) gather.range = ranks.domain;
    return ranks;
}

} // namespace sprat::ir
