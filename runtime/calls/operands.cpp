#include "runtime/calls/operands.h"

#include "runtime/calls/frame.h"
#include "runtime/error.h"

#include <utility>

namespace sprat::runtime {
namespace {

constexpr long farthest = 1L << 61; // beyond any stream, yet safe to add to

void copy_strides(const Axes &stride, long *to) { std::copy_n(stride.begin(), axes - 1, to); }

/// Whether any number of a rank-1 view's first elements are a box of their stream's grid.
bool is_line(const View &view) {
    const Footprint footprint = Storage::footprint(view);
    return footprint.exact && std::ranges::max(footprint.box.extent()) == view.layout.length();
}

} // namespace

Box gather_reach(const SpratParameter &parameter, const Layout &argument, const Box &domain) {
    Box box;
    for (int axis = 0; axis < axes; ++axis) {
        const SpratReach &reach = parameter.reach[axis];
        const long low = reach.halo ? -argument.frame_before[axis] : 0;
        const long high = reach.halo ? low + argument.frame_extent[axis] : argument.extent[axis];
        const long first = std::clamp(reach.lowest, -farthest, farthest) + domain.low[axis];
        const long last = std::clamp(reach.highest, -farthest, farthest) + domain.high[axis] - 1;
        // The compiler gives no bounds where an edge rule may send a read further than the nearest edge.
        const bool known = reach.bounded && first <= last;
        box.low[axis] = known ? std::clamp(first, low, high - 1) : low;
        box.high[axis] = known ? std::clamp(last, low, high - 1) + 1 : high;
    }
    return box;
}

void Operands::gather(Operation &call, int memory, Mover mover) {
    call_ = &call;
    mover_ = mover;
    memory_ = memory;
    operands_.resize(count());
    strides_.resize(count());
    for (Operand &operand : operands_) operand.remedy = Operand::Remedy::None;
    for (int i = 0; i < count(); ++i) describe(i);
    for (int i = 0; i < count(); ++i)
        if (writes(parameter(i).mode) && operands_[i].used.stream) protect_readers(i);
}

void Operands::describe(int index) {
    const SpratParameter &declared = parameter(index);
    const Argument &argument = call_->arguments[index];
    Operand &operand = operands_[index];
    operand.used.stream = nullptr;
    operand.source = operand.target = nullptr;
    operand.awaits_count = false;
    strides_[index] = {0, 0, 0, 1};
    if (declared.element_size == 0 || !argument.stream) return;

    operand.bounds = {.high = argument.layout.extent};
    if (!argument.has_data() && writes(declared.mode)) return;
    if (!argument.has_data()) { // an empty gather, since the domain is not empty
        operand.bounds = {.high = {1, 1, 1, 1}};
        operand.source = scratch_.take(machine_[memory_].pool, declared.element_size);
        const std::byte zero{};
        machine_[memory_].device->fill(Transfer(operand.source, operand.source, declared.element_size), {&zero, 1});
        return;
    }

    operand.used = argument;
    if (declared.mode == SPRAT_GATHER && !call_->frame) {
        const Box reach = gather_reach(declared, argument.layout, call_->extent);
        operand.bounds = hull(operand.bounds, reach);
        operand.used.layout = argument.layout.part(call_->variant ? operand.bounds : reach);
    }
    operand.awaits_count = declared.mode == SPRAT_APPEND && is_line(argument);
    if (reads(declared.mode) && !operand.awaits_count && mover_ == Mover::This) storage_.bring(operand.used, memory_);
    storage_.reserve(*argument.stream, memory_);
    argument.stream->host_debt = 0;
    operand.source = argument.stream->locate(memory_, argument.layout).data;
    strides_[index] = argument.layout.stride;
}

bool Operands::endangers(int writer, int reader) const {
    const View &written = operands_[writer].used, &read = operands_[reader].used;
    if (read.stream != written.stream || writes(parameter(reader).mode)) return false;
    if (operands_[reader].remedy != Operand::Remedy::None) return false;
    if (!call_->variant && parameter(reader).mode == SPRAT_IN && spans_domain(parameter(writer).mode) &&
        same_elements(read.layout, written.layout))
        return false;
    return overlap(read.layout, written.layout);
}

void Operands::protect_readers(int writer) {
    long endangered = 0;
    for (int reader = 0; reader < count(); ++reader)
        if (endangers(writer, reader)) endangered += operands_[reader].bounds.volume();
    if (endangered == 0) return;

    Operand &operand = operands_[writer];
    if (swap_pays(writer, endangered)) {
        if (const Footprint footprint = Storage::footprint(operand.used); footprint.exact) {
            operand.written = footprint.box;
            operand.spare = storage_.take_spare(*operand.used.stream, memory_);
            operand.remedy = Operand::Remedy::Swap;
            return;
        }
    }
    for (int reader = 0; reader < count(); ++reader)
        if (endangers(writer, reader)) plan_copy(reader);
}

/// A swap has to carry over the rim, which is all that the call does not write.
bool Operands::swap_pays(int writer, long elements_to_copy) const {
    const View &written = operands_[writer].used;
    if (!spans_domain(parameter(writer).mode) || storage_.is_untidy()) return false;
    if (call_->variant && reads(parameter(writer).mode)) return false; // it has one address for both
    for (int other = 0; other < count(); ++other)
        if (other != writer && writes(parameter(other).mode) && operands_[other].used.stream == written.stream)
            return false;
    return product(written.stream->coherence.grid()) - written.layout.length() < elements_to_copy;
}

void Operands::plan_copy(int reader) {
    Operand &operand = operands_[reader];
    const long size = parameter(reader).element_size;
    std::byte *copy = scratch_.take(machine_[memory_].pool, operand.bounds.volume() * size);
    strides_[reader] = dense_strides(operand.bounds.extent());
    operand.source = copy - dot(operand.bounds.low, strides_[reader]) * size;
    operand.remedy = Operand::Remedy::Copy;
}

void Operands::abandon() {
    for (Operand &operand : operands_)
        if (std::exchange(operand.remedy, Operand::Remedy::None) == Operand::Remedy::Swap)
            storage_.put_back(*operand.used.stream, memory_, operand.spare);
}

Axes Operands::merged_extent() {
    Axes extent = call_->extent;
    if (product(extent) == extent[last_axis]) return extent;
    const auto moves_with_domain = [&](int i) { return spans_domain(parameter(i).mode) && operands_[i].used.stream; };
    merging_.clear();
    for (int i = 0; i < count(); ++i)
        if (moves_with_domain(i)) merging_.push_back(strides_[i]);
    merge_axes(extent, merging_);
    for (int i = 0, next = 0; i < count(); ++i)
        if (moves_with_domain(i)) strides_[i] = merging_[next++];
    return extent;
}

void Operands::commit() {
    for (int i = 0; i < count(); ++i)
        if (operands_[i].remedy == Operand::Remedy::Copy) make_copy(i);
    try {
        for (int i = 0; i < count(); ++i) {
            if (writes(parameter(i).mode) && operands_[i].used.stream) claim(i);
            if (parameter(i).element_size != 0) write_operand(i);
        }
    } catch (const Error &) { // a claim may have to fetch; the call can start again, from the buffers that it found
        abandon();
        storage_.undo_swaps();
        throw;
    }
}

void Operands::make_copy(int reader) {
    const Operand &operand = operands_[reader];
    const Argument &argument = call_->arguments[reader];
    const long size = parameter(reader).element_size;
    const Axes extent = operand.bounds.extent(), stride = dense_strides(extent);
    const Strided copy{operand.source + dot(operand.bounds.low, stride) * size, stride};
    const Strided original = argument.stream->locate(memory_, argument.layout.part(operand.bounds));
    machine_.copy(memory_, memory_, Transfer(copy, original, extent, size));
    machine_.journal().overlap_copy(memory_, parameter(reader).name, product(extent) * size);
}

void Operands::claim(int writer) {
    Operand &operand = operands_[writer];
    Stream &stream = *operand.used.stream;
    if (mover_ == Mover::Caller)
        operand.spare.likeness = {}; // that rests on one claim for each swap
    else if (!operand.awaits_count)
        storage_.claim(operand.used, memory_);
    if (std::exchange(operand.remedy, Operand::Remedy::None) == Operand::Remedy::Swap)
        storage_.swap(stream, memory_, operand.spare, operand.written);
    operand.target = stream.locate(memory_, operand.used.layout).data;
}

void Operands::note_appended(int index, long count) {
    Operand &operand = operands_[index];
    if (!operand.awaits_count) return;
    operand.used.layout = operand.used.layout.part({.high = {1, 1, 1, std::min(count, operand.used.layout.length())}});
    if (count > 0)
        storage_.claim(operand.used, memory_);
    else
        operand.used.stream = nullptr;
}

void Operands::write_operand(int index) {
    const SpratParameter &declared = parameter(index);
    const Operand &operand = operands_[index];
    if (declared.mode == SPRAT_VALUE) {
        call_->launch.at<SpratValue>(declared.offset).source = operand.source;
    } else if (declared.mode == SPRAT_GATHER) {
        write_window(index, call_->launch.at<SpratWindow>(declared.offset));
    } else if (declared.mode == SPRAT_SCATTER) {
        write_scatter(index, call_->launch.at<SpratScatter>(declared.offset));
    } else if (declared.mode == SPRAT_APPEND) {
        auto &append = call_->launch.at<SpratAppend>(declared.offset);
        append.target = operand.target;
        append.extent[0] = operand.bounds.volume();
    } else if (spans_domain(declared.mode)) {
        auto &elements = call_->launch.at<SpratElements>(declared.offset);
        const long skipped =
            call_->frame ? call_->frame->first_row * strides_[index][axes - call_->rank] * declared.element_size : 0;
        elements.target = operand.target - skipped;
        elements.source = (reads(declared.mode) ? operand.source : operand.target) - skipped;
        copy_strides(strides_[index], elements.stride);
    }
}

void Operands::write_scatter(int index, SpratScatter &scatter) const {
    write_window(index, scatter.window);
    scatter.span = call_->arguments[index].layout.span();
}

void Operands::write_window(int index, SpratWindow &window) const {
    const Operand &operand = operands_[index];
    const Frame::Window *framed =
        call_->frame && call_->frame->operands[index].window ? &*call_->frame->operands[index].window : nullptr;
    const Layout &layout = framed ? framed->whole : call_->arguments[index].layout;
    const Box &bounds = framed ? framed->bounds : operand.bounds;
    window.origin = operand.source - (framed ? dot(framed->first, strides_[index]) * parameter(index).element_size : 0);
    copy_strides(strides_[index], window.stride);
    std::ranges::copy(bounds.low, window.low);
    std::ranges::copy(bounds.high, window.high);
    for (int dimension = 0; dimension < SPRAT_MAX_RANK; ++dimension)
        window.extent[dimension] = dimension < layout.rank ? layout.extent[layout.axis_of(dimension)] : 1;
}

} // namespace sprat::runtime
