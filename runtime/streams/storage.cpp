#include "runtime/streams/storage.h"

#include "runtime/error.h"

#include <utility>

namespace sprat::runtime {

void Storage::allocate(Stream &stream, int memory) {
    const Buffer &buffer = stream.copies[memory].buffer = machine_[memory].pool.take(stream.bytes);
    if (buffer.zeroed) stream.coherence.note_zeroed(memory);
}

long Storage::reserve_after(Stream &stream, int memory) {
    Stream::Copy &copy = stream.copies[memory];
    const bool is_new = !copy.buffer.data;
    const long own = copy.last_use;
    reserve(stream, memory);
    return is_new ? copy.buffer.last_use : own;
}

Footprint Storage::footprint(const View &view) {
    const Coherence &coherence = view.stream->coherence;
    const Footprint found = footprint_in(coherence.grid(), view.layout);
    return found.exact || !regrid(view) ? found : footprint_in(coherence.grid(), view.layout);
}

bool Storage::regrid(const View &view) {
    Coherence &coherence = view.stream->coherence;
    if (view.stream->grid_users > 0 || !coherence.regrid_for(view.layout)) return false;
    ++view.stream->revision; // boxes of the old grid mean nothing now
    for (Stream::Copy &copy : view.stream->copies)
        if (!copy.used.empty()) copy.used.assign(coherence.whole());
    return true;
}

void Storage::bring(Stream &stream, int memory, const Box &box) {
    if (stream.coherence.holds(memory, box)) return reserve(stream, memory);
    fetch(stream, memory, box);
    simplify(stream, memory);
}

void Storage::fetch(Stream &stream, int memory, const Box &box) {
    const long earlier_use = reserve_after(stream, memory);
    check_not_lost(stream, box);
    for (auto [source, piece] : stream.coherence.moves_for(memory, box)) {
        const Strided to = stream.locate(stream.copies[memory].buffer, piece);
        if (source == Coherence::zeros) {
            zero_element_.resize(stream.element_size);
            machine_[memory].device->fill(Transfer(to, piece.extent(), stream.element_size), zero_element_);
            continue;
        }
        if (source != host && memory != host && !machine_.are_peers(memory, source)) {
            fetch(stream, host, piece);
            source = host;
        }
        const Strided from = stream.locate(stream.copies[source].buffer, piece);
        machine_.copy(memory, source, Transfer(to, from, piece.extent(), stream.element_size),
                      memory == host ? stream.copies[source].last_use : earlier_use);
    }
    stream.coherence.note_copied(memory, box);
    ++stream.revision;
}

void Storage::claim(Stream &stream, int memory, const Footprint &written) {
    reserve(stream, memory);
    if (!written.exact && !stream.coherence.holds(memory, written.box)) fetch(stream, memory, written.box);
    stream.coherence.note_written(memory, written.box);
    simplify(stream, memory);
}

void Storage::claim_beside_others(const View &view, int memory) {
    Coherence &coherence = view.stream->coherence;
    coherence.note_written(memory, footprint_in(coherence.grid(), view.layout).box);
    ++view.stream->revision;
}

void Storage::simplify(Stream &stream, int memory) {
    if (untidy_ > 0) return;
    // The bounds only grow, so this ends, at the latest when `memory` owns the whole stream.
    std::optional<Box> taken;
    while (const std::optional<Box> crowded = stream.coherence.crowded()) {
        if (stream.origin == Origin::WrappedToRead) return fetch(stream, memory, stream.coherence.whole());
        taken = hull(*crowded, taken.value_or(*crowded));
        if (stream.loss && stream.coherence.lost(*taken)) return; // nobody has asked for that part
        fetch(stream, memory, *taken);
        stream.coherence.note_written(memory, *taken);
    }
}

Spare Storage::take_spare(Stream &stream, int memory) {
    settle_swaps();
    if (memory == host && stream.borrowed && stream.copies[host].buffer.data != stream.borrowed)
        return {{stream.borrowed, stream.bytes}};
    return machine_[memory].pool.take_spare(stream.bytes);
}

void Storage::put_back(Stream &stream, int memory, const Spare &spare) {
    stream.copies[memory].swapped = true;
    if (spare.buffer.data != stream.borrowed) machine_[memory].pool.give_spare(spare);
}

void Storage::swap(Stream &stream, int memory, const Spare &spare, const Box &written) {
    const Buffer old = std::exchange(stream.copies[memory].buffer, spare.buffer);
    swaps_.push_back({&stream, memory, {old, {&stream, stream.revision, written}}});
    // Sweep after sweep of one inner view leaves the same rim in both buffers.
    if (spare.likeness != Spare::Likeness{&stream, stream.revision - 1, written}) {
        for_each_around(stream.coherence.whole(), written, [&](const Box &rim) {
            machine_[memory].device->copy(
                Transfer(stream.locate(spare.buffer, rim), stream.locate(old, rim), rim.extent(), stream.element_size));
        });
    }
}

void Storage::undo_swaps() {
    for (Swap &swap : swaps_) {
        swap.old = {std::exchange(swap.stream->copies[swap.memory].buffer, swap.old.buffer)};
        ++swap.stream->revision;
    }
    settle_swaps();
}

void Storage::write_back(Stream &stream) {
    if (stream.bytes == 0) return;
    bring(stream, host, stream.coherence.whole());
    if (const std::byte *data = stream.copies[host].buffer.data; data != stream.borrowed)
        machine_.copy(host, host, Transfer(stream.borrowed, data, stream.bytes));
}

void Storage::evacuate(Stream &stream, int memory) {
    if (!stream.copies[memory].buffer.data) return;
    Coherence &coherence = stream.coherence;
    if (Buffer &own = stream.copies[host].buffer;
        own.data && own.data == stream.borrowed && !coherence.holds_all(host)) {
        // Borrowed memory may be in a function that has returned, so only streamFree writes there.
        own = machine_[host].pool.take(stream.bytes);
        machine_.copy(host, host, Transfer(own.data, stream.borrowed, stream.bytes));
    }
    if (!stream.loss) bring(stream, host, coherence.whole());
    for (const auto &[source, surviving] : coherence.moves_for(host, coherence.whole())) fetch(stream, host, surviving);
    coherence.forget(memory);
    release(stream, memory);
}

bool Storage::lose(Stream &stream, int memory, const std::string &failure) {
    if (!stream.copies[memory].buffer.data) return false;
    const bool damaged = stream.coherence.holds_only_copy(memory);
    if (damaged) stream.loss = {failure + "; SPRAT_POLICY=cpu avoids the GPU", SPRAT_DEVICE_FAILED};
    stream.coherence.forget(memory);
    release(stream, memory);
    ++stream.revision;
    return damaged;
}

void Storage::spoil(const View &view, const Loss &loss) {
    view.stream->coherence.note_lost(footprint(view).box);
    view.stream->loss = loss;
    ++view.stream->revision;
}

void Storage::check_not_lost(const Stream &stream, const Box &box) {
    if (!stream.loss || !stream.coherence.lost(box)) return;
    const std::string made = stream.site.sprat_line > 0 ? "the stream made at " + site_text(stream.site) : "a stream";
    throw DataLost(text("the only copy of data in ", made, " was lost when ", stream.loss->cause), *stream.loss);
}

void Storage::release(Stream &stream) {
    for (int memory = 0; memory < machine_.size(); ++memory) release(stream, memory);
    stream.loss.reset();
    stream.is_divided = false;
    ++stream.revision;
}

void Storage::release(Stream &stream, int memory) {
    settle_swaps();
    Stream::Copy &copy = stream.copies[memory];
    if (std::exchange(copy.swapped, false)) machine_[memory].pool.drop_spare(stream.bytes);
    const Buffer buffer = std::exchange(copy.buffer, {});
    if (buffer.data && buffer.data != stream.borrowed) machine_[memory].pool.give(buffer, copy.last_use);
}

} // namespace sprat::runtime
