#include "runtime/pieces/rows.h"

#include "runtime/calls/frame.h"
#include "runtime/calls/operands.h"

#include <cmath>
#include <utility>

namespace sprat::runtime {
namespace {

long tile_rows(const Axes &extent, int axis, const KeptAxes &kept) {
    return reduction_tiling(extent, kept, canonical_steps(product(extent))).tile[axis];
}

Cutting cutting_with(const Axes &extent, int rank, long needed) {
    constexpr long ample_units = 64;
    const int axis = axes - rank;
    const long common = rank == 1 ? long{SPRAT_PART} : tile_rows(extent, axis, {});
    const bool has_enough = extent[axis] >= ample_units * common && common % needed == 0;
    return {axis, extent[axis], has_enough ? common : needed};
}

/// Of a gather.
Box rows_in_frame(const Operation &call, int index, Rows rows) {
    const Box all{.high = call.arguments[index].layout.extent};
    const std::optional<Frame::Window> &window = call.frame->operands[index].window;
    if (!window || !window->reach) return all;
    const Cutting cutting{axes - call.rank};
    const long shift = call.frame->first_row - window->first[cutting.axis];
    return intersection(all,
                        cutting.part(all, {rows.first + shift - *window->reach, rows.last + shift + *window->reach}));
}

bool can_be_cut(const Operation &call) {
    const SpratKernel &kernel = *call.kernel;
    if ((kernel.flags & (SPRAT_KERNEL_PRINTS | SPRAT_KERNEL_SORTS)) || kernel.check_count > 0 || call.variants)
        return false;
    const bool keeps_every_element = call.rank == 1 && call.kept[last_axis];
    if (kernel.combine && ((kernel.flags & SPRAT_KERNEL_ORDERED) || keeps_every_element)) return false;
    return product(call.extent) > 0 && cutting_of(call).units() > 1;
}

bool is_written(const Operation &call, const Stream *stream) {
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratMode mode = call.kernel->parameters[i].mode;
        if (call.arguments[i].stream == stream && writes(mode) && mode != SPRAT_REDUCE) return true;
    }
    return false;
}

} // namespace

Cutting cutting_of(const Operation &call) {
    if (call.frame) return {axes - call.rank, call.extent[axes - call.rank], call.frame->unit};
    const SpratKernel &kernel = *call.kernel;
    if (kernel.combine)
        return cutting_with(call.extent, call.rank, tile_rows(call.extent, axes - call.rank, call.kept));
    const long in_a_row = kernel.flags & SPRAT_KERNEL_ORDERED ? long{SPRAT_PART} : long{SPRAT_MAX_LANES};
    return cutting_with(call.extent, call.rank, call.rank == 1 ? in_a_row : 1);
}

Cutting cutting_of(const Layout &layout) {
    return cutting_with(layout.extent, layout.rank, layout.rank == 1 ? SPRAT_MAX_LANES : 1);
}

std::vector<Rows> share_out(const Cutting &cutting, std::span<const double> shares) {
    const long units = cutting.units(), count = std::min(std::ssize(shares), units);
    std::vector<Rows> parts;
    double share_so_far = 0;
    for (long part = 0, first = 0; part < count; ++part) {
        share_so_far += shares[part];
        const long latest = units - (count - 1 - part);
        const long wanted = part + 1 == count ? units : std::lround(share_so_far * static_cast<double>(units));
        const long last = std::clamp(wanted, first + 1, latest);
        parts.push_back(cutting.between(std::exchange(first, last), last));
    }
    return parts;
}

bool lines_up(const View &view) {
    const Footprint footprint = footprint_in(view.stream->coherence.grid(), view.layout);
    const auto sides = [](Axes extent) {
        std::ranges::fill(std::ranges::remove(extent, 1), 1);
        return extent;
    };
    return footprint.exact && sides(footprint.box.extent()) == sides(view.layout.extent);
}

bool follows_rows(const Operation &call, int index) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    if (parameter.mode != SPRAT_GATHER) return spans_domain(parameter.mode);
    if (call.frame) return call.frame->operands[index].window && call.frame->operands[index].window->reach;
    const SpratReach &reach = parameter.reach[axes - call.rank];
    const Layout &layout = call.arguments[index].layout;
    if (layout.rank != call.rank) return false;
    const long rows = layout.extent[axes - call.rank], domain_rows = call.extent[axes - call.rank];
    if (reach.bounded) return rows >= domain_rows; // past the end of a shorter one, even [0] may wrap
    return (reach.wraps || reach.mirrors) && rows == domain_rows && reach.highest - reach.lowest < rows;
}

RowsUsed rows_used(const Operation &call, int index, Rows rows) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    const Layout &layout = call.arguments[index].layout;
    const Cutting cutting{axes - call.rank};
    const Box piece = cutting.part({.high = call.extent}, rows);
    if (spans_domain(parameter.mode)) return {piece};
    if (parameter.mode != SPRAT_GATHER) return {{.high = layout.extent}};
    if (call.frame) return {rows_in_frame(call, index, rows)};
    if (!follows_rows(call, index)) return {gather_reach(parameter, layout, call.extent)};

    const Box reached = gather_reach(parameter, layout, piece);
    const SpratReach &reach = parameter.reach[cutting.axis];
    if (reach.bounded) return {reached};
    const long extent = layout.extent[cutting.axis];
    const long low = rows.first + reach.lowest, high = rows.last + reach.highest;
    const long under = std::max(-low, 0L), over = std::max(high - extent, 0L);
    if (reach.mirrors) {
        const Rows folded{std::min(std::max(low, 0L), extent - over), std::max(std::min(high, extent), under)};
        return {cutting.part(reached, folded)};
    }
    if (high - low >= extent) return {reached};
    const Box near = cutting.part(reached, {low + under, high - over});
    if (under == 0 && over == 0) return {near};
    return {near, cutting.part(reached, under > 0 ? Rows{extent - under, extent} : Rows{0, over})};
}

long most_pushes(const Operation &call, Rows rows) {
    const long capacity = call.arguments[append_index(*call.kernel)].layout.length();
    const unsigned flags = call.kernel->flags;
    const bool is_filter = (flags & SPRAT_KERNEL_ORDERED) && !(flags & SPRAT_KERNEL_EXPANDS);
    return is_filter ? std::min(capacity, product(call.extent) / call.extent[axes - call.rank] * rows.count())
                     : capacity;
}

std::string_view why_unsplit(const Operation &call) {
    const SpratKernel &kernel = *call.kernel;
    if (call.variants) return "it has variants";
    if (kernel.unsplit) return kernel.unsplit;
    if (kernel.flags & SPRAT_KERNEL_SORTS) return "it is a sort";
    if (kernel.combine && call.rank == 1 && call.kept[last_axis]) return "its result keeps its only dimension";
    if (!can_be_cut(call)) return "its domain is too short";
    constexpr long always_small = 4096;
    for (int i = 0; i < kernel.parameter_count; ++i) {
        const SpratMode mode = kernel.parameters[i].mode;
        const Argument &argument = call.arguments[i];
        if (mode == SPRAT_SCAN && call.rank == 1) return "it scans along its only dimension";
        if (mode == SPRAT_SCATTER && argument.layout.length() > std::max(product(call.extent), always_small))
            return "a scatter is larger than the domain, so merging copies of it would cost more than the call";
        if (argument.has_data() && writes(mode) && mode != SPRAT_REDUCE && !lines_up(argument))
            Storage::regrid(argument);
    }
    for (const Argument &argument : call.arguments)
        if (argument.has_data() && is_written(call, argument.stream) && !lines_up(argument))
            return "it writes a stream that is in use under another shape";
    return {};
}

bool runs_in_chunks(const Operation &call) { return !call.frame && can_be_cut(call); }

} // namespace sprat::runtime
