#include "runtime/ranks/division.h"

#include "runtime/calls/operands.h"

namespace sprat::runtime {
namespace {

/// The first that is written, if one is, since then it need not move.
int anchor_of(const Operation &call) {
    int best = 0, best_score = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const int score = spans_domain(parameter.mode) ? 1 + (parameter.element_size > 0) + writes(parameter.mode) : 0;
        if (score > best_score) best = i, best_score = score;
    }
    return best;
}

} // namespace

Box addressed(const Operation &call, int index) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    const Layout &layout = call.arguments[index].layout;
    const Box own{.high = layout.extent};
    return parameter.mode == SPRAT_GATHER ? hull(own, gather_reach(parameter, layout, call.extent)) : own;
}

Division::Division(const Operation &call, const std::function<Ownership(const Stream &)> &ownership_of)
    : call_(call), cutting_(cutting_of(call)), operands_(call.kernel->parameter_count) {
    const Argument &anchor = call.arguments[anchor_of(call)];
    anchor_ = anchor.layout;
    anchors_ownership_ = ownership_of(*anchor.stream);
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const Argument &argument = call.arguments[i];
        if (parameter.element_size == 0 || !argument.has_data()) continue;
        const Box bounds = addressed(call, i);
        Operand &operand = operands_[i].emplace(Operand{{argument.stream, argument.layout.part(bounds)},
                                                        bounds,
                                                        ownership_of(*argument.stream),
                                                        follows_rows(call, i)});
        if (!operand.follows_rows) continue;
        const long rows = bounds.extent()[cutting_.axis];
        operand.row_length = bounds.volume() / rows;
        if (parameter.mode != SPRAT_GATHER) continue;
        const SpratReach &reach = parameter.reach[cutting_.axis];
        operand.reach = std::max(-std::clamp(reach.lowest, -rows, 0L), std::clamp(reach.highest, 0L, rows)) +
                        (call.rank == 1 ? idle_lanes : 0);
    }
}

long Division::cut(int rank) const {
    const long row_length = anchor_.length() / cutting_.rows;
    const long rows = (anchors_ownership_.before(anchor_, rank) + row_length / 2) / row_length;
    return rows == cutting_.rows ? rows
                                 : std::min((rows + cutting_.unit / 2) / cutting_.unit * cutting_.unit, cutting_.rows);
}

Range Division::ranks_with(Rows rows) const {
    return ranks_meeting(common(rows, {0, cutting_.rows}), anchors_ownership_.ranks(),
                         [this](int rank) { return cut(rank); });
}

Division::Need Division::need(int index, Rows rows) const {
    if (rows.count() == 0) return {};
    const Operand &operand = *operands_[index];
    const Rows all{operand.bounds.low[cutting_.axis], operand.bounds.high[cutting_.axis]};
    const auto elements = [&](const Box &box, long margin) {
        const Rows some = common({box.low[cutting_.axis] - margin, box.high[cutting_.axis] + margin}, all);
        return Range{(some.first - all.first) * operand.row_length, (some.last - all.first) * operand.row_length};
    };
    const auto [near, far] = rows_used(call_, index, rows);
    const bool has_margin = call_.rank == 1 && call_.kernel->parameters[index].mode == SPRAT_GATHER;
    const Need found{elements(near, has_margin ? idle_lanes : 0), far ? elements(*far, 0) : Range()};
    const bool ends_meet = far && found.far.last >= found.near.first && found.near.last >= found.far.first;
    return ends_meet ? Need{{0, operand.view.layout.length()}} : found;
}

/// In the domain's terms. Without `wholly`, a row counts if the rank has any of it.
Rows Division::rows_held(const Operand &operand, int rank, bool wholly) const {
    const Range held = operand.ownership.held(operand.view.layout, rank);
    const long length = operand.row_length, top = operand.bounds.low[cutting_.axis];
    return wholly ? Rows{top + divide_up(held.first, length), top + held.last / length}
                  : Rows{top + held.first / length, top + divide_up(held.last, length)};
}

std::vector<int> Division::neighbours(int index, int rank) const {
    const Operand &operand = *operands_[index];
    if (operand.ownership.held(operand.view.layout, rank).count() == 0) return {};
    // A piece that wraps takes all rows once it would lack no more than it reaches.
    const long reach = 2 * operand.reach, rows = cutting_.rows;
    const Rows held = rows_held(operand, rank, false);
    std::vector<Range> ranges{ranks_with({held.first - reach, held.last + reach})};
    const SpratParameter &parameter = call_.kernel->parameters[index];
    if (parameter.mode == SPRAT_GATHER && parameter.reach[cutting_.axis].wraps)
        ranges.insert(ranges.end(), {ranks_with({0, reach}), ranks_with({rows - reach, rows})});
    std::vector<int> ranks;
    for (const Range range : ranges)
        for (auto other = static_cast<int>(range.first); other < range.last; ++other)
            if (other != rank) ranks.push_back(other);
    std::ranges::sort(ranks);
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    return ranks;
}

bool Division::is_local(int index, Rows rows, int rank) const {
    const Operand &operand = *operands_[index];
    const auto [near, far] = need(index, rows);
    return far.count() == 0 && covers(operand.ownership.held(operand.view.layout, rank), near);
}

Rows Division::interior(int rank) const {
    const Rows own = rows_of(rank);
    Rows inner = own;
    for (int i = 0; i < std::ssize(operands_); ++i) {
        if (!operands_[i] || !operands_[i]->follows_rows || is_local(i, own, rank)) continue;
        const Operand &operand = *operands_[i];
        const Rows held = rows_held(operand, rank, true);
        // At its own end of the argument a rank reads no further, unless the gather wraps.
        const auto is_local_at = [&](long row) { return is_local(i, {row, row + 1}, rank); };
        if (!is_local_at(own.first))
            inner.first = std::max(inner.first, round_up(std::max(held.first + operand.reach, 0L), cutting_.unit));
        if (!is_local_at(own.last - 1))
            inner.last = std::min(inner.last, std::max(held.last - operand.reach, 0L) / cutting_.unit * cutting_.unit);
    }
    for (int i = 0; i < std::ssize(operands_) && inner.count() > 0; ++i)
        if (operands_[i] && operands_[i]->follows_rows && !is_local(i, inner, rank)) return {};
    return inner.count() > 0 ? inner : Rows();
}

} // namespace sprat::runtime
