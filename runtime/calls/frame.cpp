#include "runtime/calls/frame.h"

#include "runtime/calls/irregular.h"
#include "runtime/pieces/partials.h"

#include <utility>

namespace sprat::runtime {
namespace {

void aim_results(Operation &call, Partials &partials, const Cutting &cutting, Rows rows, const Venue &venue) {
    const Axes stored = stored_shape(call.launch.domain());
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        Strided place = partials.place(i, cutting, rows);
        if (venue.device != host) {
            const Strided own{venue.scratch.take(venue.processor.pool, product(stored) * parameter.element_size),
                              dense_strides(stored)};
            venue.returns.emplace_back(std::exchange(place, own), own, stored, parameter.element_size);
        }
        call.operand<SpratElements>(i) = {place.data, place.data, {place.stride[0], place.stride[1], place.stride[2]}};
    }
}

void lend_chains(Operation &call, const Venue &venue) {
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const std::span<unsigned long long> chain = call.frame->operands[i].chain;
        if (chain.empty()) continue;
        void *place = chain.data();
        if (venue.device != host) {
            const auto bytes = static_cast<long>(chain.size_bytes());
            place = venue.scratch.take(venue.processor.pool, bytes);
            venue.processor.device->upload(Transfer(place, chain.data(), bytes));
            venue.returns.emplace_back(chain.data(), place, bytes);
        }
        call.operand<SpratScan>(i).chains = static_cast<unsigned long long *>(place);
    }
}

} // namespace

void aim_at_box(Operation &call, Box box, Partials *partials, const Venue &venue) {
    const SpratKernel &kernel = *call.kernel;
    const Cutting cutting{axes - call.rank};
    const Axes whole = call.frame ? call.frame->extent : call.extent;
    if (call.frame) box.low[cutting.axis] += call.frame->first_row, box.high[cutting.axis] += call.frame->first_row;
    const Rows rows{box.low[cutting.axis], box.high[cutting.axis]};
    Axes tiled = box.extent();
    if (kernel.flags & SPRAT_KERNEL_ORDERED) // a scan's order depends on the length of its row, not of the last piece
        tiled[last_axis] = std::max(tiled[last_axis], std::min<long>(whole[last_axis], SPRAT_PART));
    SpratDomain &domain = call.launch.domain() =
        kernel.combine ? partials->tiling(cutting, rows) : tiling_of(kernel, tiled, venue.spread);
    domain.rank = call.rank;
    std::ranges::copy(whole, domain.extent);
    std::ranges::copy(box.low, domain.start);
    std::ranges::copy(box.high, domain.end);
    if (kernel.combine) aim_results(call, *partials, cutting, rows, venue);
    if (kernel.flags & SPRAT_KERNEL_IRREGULAR) attach_state(call, venue.processor, venue.scratch);
    if (call.frame) lend_chains(call, venue);
}

} // namespace sprat::runtime
