#include "runtime/streams/access.h"

#include <cstring>

namespace sprat::runtime {
namespace {

// Smaller views are kept on the host when they are written out, so that a second look moves nothing.
constexpr long least_direct_download = 64L << 20;

// What one streamGet or streamSet costs when the host does not own the stream, as bytes of a bulk transfer.
constexpr long device_access_debt = 64L << 10, bookkeeping_debt = 2L << 10;

/// Single accesses go on until they have cost as much as moving the whole stream, so neither way loses by much.
bool worth_moving_after(Stream &stream, long debt) {
    stream.host_debt += debt;
    return !stream.loss && stream.host_debt > std::max(stream.bytes, 8 * device_access_debt);
}

Box element_box(const Stream &stream, long offset) {
    return Box::at(position_of(offset, dense_strides(stream.coherence.grid())), {1, 1, 1, 1});
}

std::byte *element_in(const Stream &stream, int memory, long offset) {
    return stream.copies[memory].buffer.data + offset * stream.element_size;
}

Strided dense_at(const void *data, const Layout &layout) {
    return {static_cast<std::byte *>(const_cast<void *>(data)), dense_strides(layout.extent)};
}

Transfer between(const Strided &to, const Strided &from, const View &view) {
    return {to, from, view.layout.extent, view.stream->element_size};
}

} // namespace

std::optional<int> Access::holder_of(const Stream &stream, const Box &box) const {
    for (int memory = Coherence::zeros; memory < machine_.size(); ++memory)
        if (stream.coherence.holds(memory, box)) return memory;
    return std::nullopt;
}

void Access::read(const View &view, const void *dense, int device) {
    const long earlier_use = storage_.reserve_after(*view.stream, device), revision = view.stream->revision;
    const Strided target = storage_.claim(view, device);
    const bool has_fetched = view.stream->revision != revision + 1;
    machine_.copy(device, host, between(target, dense_at(dense, view.layout), view),
                  has_fetched ? std::nullopt : std::optional(earlier_use));
}

void Access::write(const View &view, void *dense) {
    int source = host;
    if (view.layout.length() * view.stream->element_size >= least_direct_download)
        source = std::max(host, holder_of(*view.stream, Storage::footprint(view).box).value_or(host));
    const long earlier_use = view.stream->copies[source].last_use;
    machine_.copy(host, source, between(dense_at(dense, view.layout), storage_.bring(view, source), view), earlier_use);
}

void Access::get(Stream &stream, long offset, void *value) {
    if (stream.loss) Storage::check_not_lost(stream, element_box(stream, offset));
    const int holder = stream.coherence.holds_all(host) ? host : holder_of(stream, element_box(stream, offset)).value();
    if (holder == Coherence::zeros) {
        std::memset(value, 0, stream.element_size);
    } else if (holder != host && !worth_moving_after(stream, device_access_debt)) {
        machine_.copy(host, holder, Transfer(value, element_in(stream, holder, offset), stream.element_size),
                      stream.copies[holder].last_use);
    } else {
        if (holder != host) storage_.bring(stream, host, stream.coherence.whole());
        std::memcpy(value, element_in(stream, host, offset), stream.element_size);
    }
}

void Access::set(Stream &stream, long offset, const void *value, int device) {
    ++stream.revision;
    if (!stream.coherence.owns_all(host)) {
        const Box element = element_box(stream, offset);
        const int memory = stream.coherence.holds(device, element) ? device : host;
        if (worth_moving_after(stream, memory == host ? bookkeeping_debt : device_access_debt)) {
            storage_.claim(stream, host, {stream.coherence.whole(), false});
        } else {
            storage_.claim(stream, memory, {element, true});
            if (memory != host)
                return machine_.copy(memory, host,
                                     Transfer(element_in(stream, memory, offset), value, stream.element_size));
        }
    }
    std::memcpy(element_in(stream, host, offset), value, stream.element_size);
}

void Access::fill(const View &view, const void *value, int device) {
    const long size = view.stream->element_size;
    const Transfer target(storage_.claim(view, device), view.layout.extent, size);
    machine_[device].device->fill(target, Bytes(static_cast<const std::byte *>(value), size));
}

void Access::copy(const View &to, const View &from, int device) {
    const bool one_stream = to.stream == from.stream;
    if (one_stream && same_elements(to.layout, from.layout)) return;
    Strided source = storage_.bring(from, device);
    if (one_stream && overlap(to.layout, from.layout)) {
        const long bytes = from.layout.length() * from.stream->element_size;
        const Strided before = dense_at(scratch_.take(machine_[device].pool, bytes), from.layout);
        machine_.copy(device, device, between(before, source, from));
        machine_.journal().overlap_copy(device, "from", bytes);
        source = before;
    }
    machine_.copy(device, device, between(storage_.claim(to, device), source, from));
    scratch_.release();
}

} // namespace sprat::runtime
