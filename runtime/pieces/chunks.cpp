#include "runtime/pieces/chunks.h"

#include "runtime/at_scope_end.h"
#include "runtime/calls/irregular.h"

namespace sprat::runtime {
namespace {

constexpr long ample_slot_bytes = 64L << 20; // more would only lengthen the wait for the first and the last

/// The members that say where an operand's elements are.
struct Address {
    const void **source;
    void **target; ///< or null
    long *stride;  ///< or null
};

Address address_of(Operation &call, int index) {
    const SpratMode mode = call.kernel->parameters[index].mode;
    if (mode == SPRAT_VALUE) return {&call.operand<SpratValue>(index).source, nullptr, nullptr};
    if (!spans_domain(mode)) {
        auto &window = call.operand<SpratWindow>(index);
        return {&window.origin, nullptr, window.stride};
    }
    auto &elements = call.operand<SpratElements>(index);
    return {&elements.source, writes(mode) ? &elements.target : nullptr, elements.stride};
}

Strided corner_of(const Box &box, const void *origin, const long *strides, long element_size) {
    const Axes stride = strides ? Axes{strides[0], strides[1], strides[2], 1} : Axes{1, 1, 1, 1};
    return {static_cast<std::byte *>(const_cast<void *>(origin)) + dot(box.low, stride) * element_size, stride};
}

} // namespace

bool Chunks::run(Operation &call, int gpu) {
    gpu_ = gpu;
    pushed_ = 0;
    const AtScopeEnd release([this] { on_gpu_.release(), on_host_.release(); });
    const DividedCall::Scope scope(divided_, call);
    whole_ = divided_.without_results();
    const long least = least_bytes();
    if (least >= hopeless_bytes_) return false;
    for (const Argument &argument : whole_.arguments)
        if (argument.has_data()) storage_.evacuate(*argument.stream, gpu);
    if (!find_room()) return hopeless_bytes_ = least, false;
    try {
        operands_.gather(whole_, host);
        operands_.commit();
    } catch (const Error &) {
        operands_.abandon();
        throw;
    }

    divided_.running(
        [&] {
            run_pieces();
            if (appends(*call.kernel)) operands_.note_appended(append_index(*call.kernel), pushed_);
            divided_.finish();
        },
        DividedCall::Intact::SwappedStreams);
    if (const std::optional<Error> overflow = give_count(call, pushed_)) throw Error(*overflow);
    return true;
}

// ---- Room ----

/// Other streams are sent away only if small chunks do not fit without that.
bool Chunks::find_room() {
    constexpr long least_chunks = 4, most_shrinking = 16;
    const Cutting &cutting = divided_.cutting();
    long unit_bytes = 1;
    for (int i = 0; i < count(); ++i)
        if (follows_rows(whole_, i)) unit_bytes += slot_bytes(i, 2 * cutting.unit) - slot_bytes(i, cutting.unit);
    const long wanted = std::max(std::min(ample_slot_bytes / unit_bytes, cutting.units() / least_chunks), 1L);
    const auto shrink_to = [&](long least) {
        for (units_at_once_ = wanted; units_at_once_ >= least; units_at_once_ /= 2)
            if (reserve(units_at_once_ * cutting.unit)) return true;
        return false;
    };
    if (shrink_to(std::max(wanted / most_shrinking, 1L))) return true;
    recovery_.empty(gpu_);
    return shrink_to(1);
}

/// Takes all that the pieces will need, so that the call cannot run short when it is half done.
bool Chunks::reserve(long rows) {
    Processor &gpu = machine_[gpu_];
    stages_.assign(count(), {});
    chains_.assign(count(), nullptr);
    try {
        for (int i = 0; i < count(); ++i) {
            const SpratParameter &declared = parameter(i);
            if (slot_bytes(i, rows) == 0) continue;
            Stage &stage = stages_[i];
            stage.is_resident = is_resident(i);
            const long bytes = slot_bytes(i, stage.is_resident ? divided_.cutting().rows : rows);
            for (std::byte *&slot : std::span(stage.slots).first(stage.is_resident ? 1 : 2))
                slot = on_gpu_.take(gpu.pool, bytes);
            if (declared.mode == SPRAT_SCAN && whole_.rank == 1)
                chains_[i] = take_zeroed(gpu, on_gpu_, 8 * chain_words(declared, whole_.extent[last_axis]));
        }
        Scratch headroom;
        for (int slot = 0; slot < 2; ++slot) headroom.take(gpu.pool, divided_.working_bytes(rows));
        return true;
    } catch (const OutOfMemory &) {
        on_gpu_.release();
        return false;
    }
}

bool Chunks::is_resident(int index) const {
    const SpratParameter &declared = parameter(index);
    // The CPU takes the ends of a gather that wraps, but it cannot share an irregular kernel's state.
    const bool keeps_wrapped = (whole_.kernel->flags & SPRAT_KERNEL_IRREGULAR) && declared.mode == SPRAT_GATHER &&
                               declared.reach[divided_.cutting().axis].wraps;
    return declared.mode != SPRAT_APPEND &&
           (!follows_rows(whole_, index) || !whole_.arguments[index].has_data() || keeps_wrapped);
}

long Chunks::least_bytes() const {
    const Cutting &cutting = divided_.cutting();
    long bytes = 0;
    for (int i = 0; i < count(); ++i)
        bytes += is_resident(i) ? slot_bytes(i, cutting.rows) : 2 * slot_bytes(i, cutting.unit);
    return bytes;
}

long Chunks::slot_bytes(int index, long rows) const {
    const SpratParameter &declared = parameter(index);
    const Argument &argument = whole_.arguments[index];
    if (declared.mode == SPRAT_APPEND) return std::max(most_pushes(whole_, {0, rows}), 1L) * declared.element_size;
    if (!argument.has_data()) return declared.mode == SPRAT_GATHER ? declared.element_size : 0;

    const Cutting &cutting = divided_.cutting();
    Axes extent = staged_box(index, {0, cutting.rows}).extent();
    const SpratReach &reach = declared.reach[cutting.axis];
    if (follows_rows(whole_, index))
        extent[cutting.axis] = std::min(extent[cutting.axis],
                                        rows + reach.highest - reach.lowest + (whole_.rank == 1 ? 2 * idle_lanes : 0));
    return product(extent) * declared.element_size;
}

/// For a gather it is the rows that are read, in all the columns that the kernel may address.
Box Chunks::staged_box(int index, Rows rows) const {
    const Argument &argument = whole_.arguments[index];
    if (!argument.has_data()) return {.high = {1, 1, 1, 1}};
    const Box used = rows_used(whole_, index, rows).near;
    if (parameter(index).mode != SPRAT_GATHER) return used;
    const Cutting &cutting = divided_.cutting();
    const Box bounds =
        hull({.high = argument.layout.extent}, gather_reach(parameter(index), argument.layout, whole_.extent));
    if (!follows_rows(whole_, index)) return bounds;
    const long margin = whole_.rank == 1 ? idle_lanes : 0;
    return intersection(bounds,
                        cutting.part(bounds, {used.low[cutting.axis] - margin, used.high[cutting.axis] + margin}));
}

bool Chunks::wraps_round(Rows rows) const {
    for (int i = 0; i < count(); ++i)
        if (whole_.arguments[i].has_data() && !stages_[i].is_resident && parameter(i).mode == SPRAT_GATHER &&
            parameter(i).reach[divided_.cutting().axis].wraps) {
            const SpratReach &reach = parameter(i).reach[divided_.cutting().axis];
            if (rows.first + reach.lowest < 0 || rows.last + reach.highest > divided_.cutting().rows) return true;
        }
    return false;
}

// ---- Pieces ----

void Chunks::run_pieces() {
    const Cutting &cutting = divided_.cutting();
    divided_.begin_overlap(gpu_);
    Operation on_gpu = whole_;
    std::vector<Transfer> last_returns;
    for (int i = 0; i < count(); ++i) {
        if (stages_[i].is_resident)
            stage(i, on_gpu, staged_box(i, {0, cutting.rows}), stages_[i].slots[0], last_returns);
        if (chains_[i]) on_gpu.operand<SpratScan>(i).chains = reinterpret_cast<unsigned long long *>(chains_[i]);
    }

    long first = 0, last = cutting.units();
    while (first < last && wraps_round(cutting.between(first, first + 1))) ++first;
    while (first < last && wraps_round(cutting.between(last - 1, last))) --last;
    const std::array ends{cutting.between(0, first), cutting.between(last, cutting.units())};

    for (int slot = 0; first < last; slot = 1 - slot) {
        const long next = std::min(first + units_at_once_, last);
        divided_.launch(begin_piece(on_gpu, cutting.between(std::exchange(first, next), next), slot));
        if (divided_.pieces().size() == 2) end_oldest_piece();
    }
    while (!divided_.pieces().empty()) end_oldest_piece();
    for (const Transfer &transfer : last_returns) machine_.copy(host, gpu_, transfer);

    for (const Rows rows : ends) {
        if (rows.count() <= 0) continue;
        Piece &piece = divided_.add(whole_, host, rows);
        divided_.aim(piece);
        divided_.launch(piece);
    }
}

/// Sends a box of an argument to a slot, and makes its operand lead there.
void Chunks::stage(int index, Operation &launch, const Box &box, std::byte *slot, std::vector<Transfer> &returns) {
    const SpratParameter &declared = parameter(index);
    const long size = declared.element_size;
    const Address from = address_of(whole_, index), to = address_of(launch, index);
    const Strided staged{slot, dense_strides(box.extent())};
    if (reads(declared.mode))
        machine_.copy(gpu_, host,
                      Transfer(staged, corner_of(box, *from.source, from.stride, size), box.extent(), size));
    if (writes(declared.mode))
        returns.emplace_back(corner_of(box, from.target ? *from.target : *from.source, from.stride, size), staged,
                             box.extent(), size);

    std::byte *origin = slot - dot(box.low, staged.stride) * size;
    *to.source = origin;
    if (to.target) *to.target = origin;
    if (to.stride) std::copy_n(staged.stride.begin(), last_axis, to.stride);
    if (declared.mode == SPRAT_SCATTER) launch.operand<SpratScatter>(index).span = box.volume();
}

Piece &Chunks::begin_piece(const Operation &on_gpu, Rows rows, int slot) {
    Piece &piece = divided_.add(on_gpu, gpu_, rows);
    for (int i = 0; i < count(); ++i) {
        std::byte *memory = stages_[i].slots[slot];
        if (!memory || stages_[i].is_resident) continue;
        if (parameter(i).mode == SPRAT_APPEND)
            piece.call.operand<SpratAppend>(i) = {memory, {most_pushes(whole_, rows)}};
        else
            stage(i, piece.call, staged_box(i, rows), memory, piece.returns);
    }
    divided_.aim(piece);
    return piece;
}

void Chunks::end_oldest_piece() {
    Piece &piece = divided_.pieces().front();
    divided_.collect(piece);
    if (appends(*whole_.kernel)) {
        const int index = append_index(*whole_.kernel);
        const SpratAppend &stream = whole_.operand<SpratAppend>(index);
        const long size = parameter(index).element_size, first = pushed_;
        const long last = std::min(pushed_ += divided_.pushed_by(piece), stream.extent[0]);
        if (first < last)
            machine_.download_awaited(gpu_,
                                      Transfer(static_cast<std::byte *>(stream.target) + first * size,
                                               piece.call.operand<SpratAppend>(index).target, (last - first) * size));
    }
    divided_.pieces().pop_front();
}

} // namespace sprat::runtime
