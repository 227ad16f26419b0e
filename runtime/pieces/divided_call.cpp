#include "runtime/pieces/divided_call.h"

#include "runtime/calls/frame.h"
#include "runtime/calls/irregular.h"
#include "runtime/streams/access.h"

#include <cstring>

#include <utility>

namespace sprat::runtime {

DividedCall::Scope::Scope(DividedCall &divided, Operation &call) : divided_(divided) { divided.begin(call); }

void DividedCall::begin(Operation &call) {
    call_ = &call;
    cutting_ = cutting_of(call);
    rows_run_.assign(machine_.size(), 0);
    without_results_ = runtime::without_results(call);
    if (call.kernel->combine && !call.frame) partials_.plan(without_results_);
}

void DividedCall::end() {
    for (const int gpu : overlapping_) machine_[gpu].device->end_overlap();
    overlapping_.clear();
    pieces_.clear();
    partials_.release();
}

void DividedCall::begin_overlap(int gpu) {
    machine_[gpu].device->begin_overlap();
    overlapping_.push_back(gpu);
}

Piece &DividedCall::add(const Operation &prepared, int device, Rows rows) {
    Piece &piece = pieces_.emplace_back();
    piece.device = device;
    piece.rows = rows;
    piece.call = prepared;
    return piece;
}

void DividedCall::aim(Piece &piece) {
    const SpratKernel &kernel = *call_->kernel;
    Box box = cutting_.part({.high = call_->extent}, piece.rows);
    piece.spread = machine_[piece.device].device->spread(kernel, box.volume());
    if ((kernel.flags & SPRAT_KERNEL_POSITION_BLIND) && !kernel.combine) {
        narrow(piece, box);
        box = {.high = piece.call.extent};
    }
    aim_at_box(piece.call, box, call_->frame ? call_->frame->partials : &partials_,
               {piece.device, machine_[piece.device], piece.spread, piece.scratch, piece.returns});
}

long DividedCall::working_bytes(long rows) const {
    constexpr long slack = 2, least_bytes = 4096, elements_per_chain_entry = 128;
    const long length = product(call_->extent) / cutting_.rows * rows;
    long bytes = 0;
    for (const SpratParameter &parameter : parameters_of(*call_->kernel)) {
        if (parameter.mode == SPRAT_REDUCE)
            bytes += product(stored_shape(partials_.tiling(cutting_, {0, rows}))) * parameter.element_size;
        if (parameter.mode == SPRAT_SCAN || parameter.mode == SPRAT_APPEND)
            bytes += 8 * SPRAT_CHAIN_WORDS(divide_up(length, 8 * elements_per_chain_entry), parameter.element_size);
    }
    return slack * bytes + least_bytes;
}

/// Makes the box a domain of its own, with as few and as long rows as the operands allow.
void DividedCall::narrow(Piece &piece, const Box &box) {
    Operation &call = piece.call;
    std::vector<SpratElements *> operands;
    std::vector<Axes> strides;
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        if (!spans_domain(parameter.mode) || parameter.element_size == 0) continue;
        SpratElements &operand = *operands.emplace_back(&call.operand<SpratElements>(i));
        strides.push_back({operand.stride[0], operand.stride[1], operand.stride[2], 1});
        const long skipped = dot(box.low, strides.back()) * parameter.element_size;
        operand.source = static_cast<const std::byte *>(operand.source) + skipped;
        if (operand.target) operand.target = static_cast<std::byte *>(operand.target) + skipped;
    }
    merge_axes(call.extent = box.extent(), strides);
    for (std::size_t i = 0; i < operands.size(); ++i) std::copy_n(strides[i].begin(), last_axis, operands[i]->stride);
}

void DividedCall::launch(Piece &piece) {
    Device &device = *machine_[piece.device].device;
    const double share = static_cast<double>(piece.rows.count()) / static_cast<double>(cutting_.rows);
    const long length = std::max(static_cast<long>(static_cast<double>(call_->length) * share), 1L);
    const Bill bill({call_->record, length, 1});
    const std::optional<Metered> before = piece.device == host ? std::nullopt : device.metered();

    ledger_.begin_launch(bill, piece.device);
    device.launch(*call_->kernel, piece.call.launch.domain(), piece.spread);
    rows_run_[piece.device] += piece.rows.count();
    ledger_.end_launch(bill, piece.device, *call_->kernel, piece.spread.share);
    piece.mark = device.mark();
    ledger_.collect(piece.device);

    const std::optional<Metered> after = device.metered();
    machine_.journal().piece(*call_->record, piece.device, length,
                             before && after ? std::optional(after->computing - before->computing) : std::nullopt);
}

void DividedCall::collect(Piece &piece) {
    if (piece.device == host) return;
    machine_[piece.device].device->await(piece.mark);
    for (const Transfer &transfer : piece.returns) machine_.download_awaited(piece.device, transfer);
    ledger_.collect(piece.device);
}

long DividedCall::pushed_by(Piece &piece) {
    const long *place = piece.call.operand<SpratAppend>(append_index(*call_->kernel)).count;
    if (piece.device == host) return *place;
    long count = 0;
    machine_.download_awaited(piece.device, Transfer(&count, place, sizeof count));
    return count;
}

void DividedCall::spoil(const char *why, Intact intact) {
    if (std::ranges::max(rows_run_) == 0) return storage_.undo_swaps();
    if (intact != Intact::SwappedStreams) storage_.settle_swaps();
    const Loss loss{text(call_->name, " failed after some of it had run: ", why), SPRAT_DEVICE_FAILED};
    for (int i = 0; i < call_->kernel->parameter_count; ++i)
        if (const Argument &argument = without_results_.arguments[i];
            writes(call_->kernel->parameters[i].mode) && argument.has_data() && !storage_.is_swapped(*argument.stream))
            Storage::spoil(argument, loss);
    storage_.undo_swaps();
}

void DividedCall::store_results() {
    partials_.combine();
    for (int i = 0; i < call_->kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call_->kernel->parameters[i];
        const Argument &argument = call_->arguments[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        if (argument.result) std::memcpy(argument.result, partials_.values_of(i), parameter.element_size);
        if (argument.has_data()) Access(machine_, storage_).read(argument, partials_.values_of(i), host);
    }
}

void DividedCall::finish() {
    if (call_->kernel->combine && !call_->frame) store_results();
    for (int device = 0; device < machine_.size(); ++device) {
        Account &account = call_->record->on[device];
        if (rows_run_[device] > 0) ++account.calls, ++account.lone_calls;
    }
    const auto busiest = static_cast<int>(std::ranges::max_element(rows_run_) - rows_run_.begin());
    machine_.journal().call_in_pieces(*call_, *call_->record, busiest, call_->length);
    call_->done = true;
}

} // namespace sprat::runtime
