#include "runtime/devices/opencl/memory.h"

#include <bit>

namespace sprat::runtime::opencl {
namespace {

constexpr int range_bits = 44;
constexpr std::uintptr_t first_range = 16, most_ranges = 1 << 19; // above all the host's addresses
constexpr const char *move_bytes = "copy data to or from the device";

std::uintptr_t start_of(std::size_t index) { return (2 * (first_range + index) + 1) << (range_bits - 1); }
std::size_t index_of(const void *address) {
    return (reinterpret_cast<std::uintptr_t>(address) >> range_bits) - first_range;
}

using Triple = std::array<std::size_t, 3>;
constexpr Triple corner{};

Triple triple(long first, long second, long third) {
    return {static_cast<std::size_t>(first), static_cast<std::size_t>(second), static_cast<std::size_t>(third)};
}

} // namespace

Memory::Memory(Session &session, Program &support)
    : session_(session), support_(support),
      room_(static_cast<long>(session.ask<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE) / 16 * 15)),
      largest_(static_cast<long>(session.ask<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE))) {}

Buffer Memory::allocate(long bytes) {
    if (bytes > std::min(room_, largest_) || (vacant_.empty() && first_range + buffers_.size() == most_ranges))
        return {};
    Owned<cl_mem> buffer = session_.make_buffer(bytes);
    if (!buffer) return {};
    if (vacant_.empty()) vacant_.push_back(buffers_.size()), buffers_.emplace_back();
    const std::size_t index = vacant_.back();
    vacant_.pop_back();
    buffers_[index] = std::move(buffer);
    room_ -= bytes;
    return {reinterpret_cast<std::byte *>(start_of(index)), bytes}; // NOLINT(performance-no-int-to-ptr)
}

void Memory::free(const Buffer &buffer) {
    buffers_[vacant_.emplace_back(index_of(buffer.data))].reset(); // the driver keeps it for the work that is queued
    room_ += buffer.bytes;
}

Memory::Place Memory::find(const void *address) const {
    const auto number = reinterpret_cast<std::uintptr_t>(address);
    if (const std::uintptr_t offset = number - reinterpret_cast<std::uintptr_t>(results_.data());
        offset < results_.size())
        return {results_on_device_.get(), static_cast<long>(offset)};
    const std::size_t index = index_of(address);
    if (index >= buffers_.size() || !buffers_[index]) return {};
    return {buffers_[index].get(), static_cast<long>(number - start_of(index))};
}

void Memory::upload(const Transfer &from_host) {
    for (long index = 0; index < from_host.planes(); ++index) {
        const Plane plane = from_host.plane(index);
        const auto [buffer, offset] = find(plane.to);
        const Api &api = session_.api;
        check(plane.rows == 1 ? api.clEnqueueWriteBuffer(session_.queue(), buffer, CL_TRUE, offset, plane.row_bytes,
                                                         plane.from, 0, nullptr, nullptr)
                              : api.clEnqueueWriteBufferRect(
                                    session_.queue(), buffer, CL_TRUE,
                                    triple(offset % plane.to_pitch, offset / plane.to_pitch, 0).data(), corner.data(),
                                    triple(plane.row_bytes, plane.rows, 1).data(), plane.to_pitch, 0, plane.from_pitch,
                                    0, plane.from, 0, nullptr, nullptr),
              move_bytes);
    }
}

void Memory::download(const Transfer &to_host) {
    for (long index = 0; index < to_host.planes(); ++index) {
        const Plane plane = to_host.plane(index);
        const auto [buffer, offset] = find(plane.from);
        const Api &api = session_.api;
        check(plane.rows == 1
                  ? api.clEnqueueReadBuffer(session_.queue(), buffer, CL_TRUE, offset, plane.row_bytes, plane.to, 0,
                                            nullptr, nullptr)
                  : api.clEnqueueReadBufferRect(session_.queue(), buffer, CL_TRUE,
                                                triple(offset % plane.from_pitch, offset / plane.from_pitch, 0).data(),
                                                corner.data(), triple(plane.row_bytes, plane.rows, 1).data(),
                                                plane.from_pitch, 0, plane.to_pitch, 0, plane.to, 0, nullptr, nullptr),
              move_bytes);
    }
}

void Memory::copy(const Transfer &within) {
    for (long index = 0; index < within.planes(); ++index) {
        const Plane plane = within.plane(index);
        const Place to = find(plane.to), from = find(plane.from);
        if (plane.rows > 1)
            copy_rows(plane, from, 0);
        else
            check(session_.api.clEnqueueCopyBuffer(session_.queue(), from.buffer, to.buffer, from.offset, to.offset,
                                                   plane.row_bytes, 0, nullptr, nullptr),
                  "copy data on the device");
    }
}

void Memory::fill(const Transfer &target, Bytes element) {
    constexpr long longest_pattern = 128;
    const long size = std::ssize(element);
    Owned<cl_mem> pattern;
    for (long index = 0; index < target.planes(); ++index) {
        const Plane plane = target.plane(index);
        const auto [buffer, offset] = find(plane.to);
        if (plane.rows == 1 && size <= longest_pattern && std::has_single_bit(element.size()) && offset % size == 0) {
            check(session_.api.clEnqueueFillBuffer(session_.queue(), buffer, element.data(), size, offset,
                                                   plane.row_bytes, 0, nullptr, nullptr),
                  "fill the device's memory");
            continue;
        }
        if (!pattern && !(pattern = session_.make_buffer(size, element.data())))
            fail("the device has no room for one element");
        copy_rows(plane, {pattern.get(), 0}, size);
    }
}

void Memory::copy_rows(const Plane &plane, Place from, long period) {
    const Place to = find(plane.to);
    const long word =
        (to.offset | plane.to_pitch | from.offset | plane.from_pitch | period | plane.row_bytes) % 4 == 0 ? 4 : 1;
    session_.run(support_["copy_rows"], plane.bytes() / word, to.buffer, to.offset, plane.to_pitch, from.buffer,
                 from.offset, plane.from_pitch, period, plane.row_bytes, plane.rows, word);
}

std::byte *Memory::result_area(long bytes) {
    if (bytes <= std::ssize(results_)) return results_.data();
    Owned<cl_mem> larger = session_.make_buffer(bytes);
    if (!larger) return nullptr;
    results_.resize(bytes);
    results_on_device_ = std::move(larger);
    return results_.data();
}

void Memory::fetch_results() { download(Transfer(results_.data(), results_.data(), std::ssize(results_))); }

} // namespace sprat::runtime::opencl
