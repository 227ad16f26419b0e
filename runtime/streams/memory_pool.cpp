#include "runtime/streams/memory_pool.h"

#include "runtime/error.h"

#include <bit>

namespace sprat::runtime {
namespace {

constexpr std::size_t most_cached = 64;

auto spare_of(std::vector<Spare> &spares, long bytes) {
    return std::ranges::find(spares, bytes, [](const Spare &spare) { return spare.buffer.bytes; });
}

} // namespace

Buffer MemoryPool::take(long bytes) {
    const auto found = std::ranges::find(cached_.rbegin(), cached_.rend(), bytes, &Buffer::bytes);
    if (found == cached_.rend()) return allocate(bytes);
    const Buffer buffer = *found;
    cached_.erase(std::next(found).base());
    return buffer;
}

Buffer MemoryPool::allocate(long bytes) {
    const bool recurring = std::ranges::count(dropped_sizes_, bytes) > 0;
    if (bytes > device_.cache_bytes() / 16) shed(true);
    Buffer buffer = obtain(bytes);
    if (!buffer.data) {
        trim();
        buffer = obtain(bytes);
    }
    if (!buffer.data)
        throw OutOfMemory(text("out of memory: ", name_, " has no room for ", bytes, " bytes (",
                               bytes_text(static_cast<double>(bytes)), ")"),
                          bytes);
    buffer.recurring = recurring;
    return buffer;
}

Buffer MemoryPool::obtain(long bytes) {
    const Buffer buffer = bytes <= limit_ - obtained_ ? device_.allocate(bytes) : Buffer{};
    if (buffer.data) peak_ = std::max(peak_, obtained_ += buffer.bytes);
    return buffer;
}

void MemoryPool::free(const Buffer &buffer) {
    obtained_ -= buffer.bytes;
    device_.free(buffer);
}

void MemoryPool::give(Buffer buffer, long last_use) {
    buffer.last_use = last_use;
    buffer.zeroed = false;
    if (buffer.bytes > device_.cache_bytes() && !buffer.recurring) return drop(buffer);
    cached_.push_back(buffer);
    if (cached_.size() > most_cached) {
        drop(cached_.front());
        cached_.erase(cached_.begin());
    }
    shed(false);
}

/// Drops the oldest buffers that do not fit in the device's allowance.
void MemoryPool::shed(bool recurring_too) {
    long room = device_.cache_bytes();
    for (auto buffer = cached_.end(); buffer != cached_.begin();) {
        --buffer;
        if (buffer->recurring && !recurring_too) continue;
        if (buffer->bytes <= room) {
            room -= buffer->bytes;
        } else {
            drop(*buffer);
            buffer = cached_.erase(buffer);
        }
    }
}

void MemoryPool::drop(const Buffer &buffer) {
    dropped_sizes_[drops_++ % dropped_sizes_.size()] = buffer.bytes;
    free(buffer);
}

Spare MemoryPool::take_spare(long bytes) {
    const auto found = spare_of(spares_, bytes);
    if (found == spares_.end()) return {take(bytes)};
    const Spare spare = *found;
    spares_.erase(found);
    return spare;
}

void MemoryPool::give_spare(const Spare &spare) {
    if (spare_of(spares_, spare.buffer.bytes) != spares_.end()) return give(spare.buffer);
    spares_.push_back(spare);
}

void MemoryPool::drop_spare(long bytes) {
    if (spare_of(spares_, bytes) != spares_.end()) give(take_spare(bytes).buffer);
}

void MemoryPool::trim() {
    for (const Buffer &buffer : cached_) free(buffer);
    for (const Spare &spare : spares_) free(spare.buffer);
    cached_.clear();
    spares_.clear();
}

std::byte *Scratch::take(MemoryPool &pool, long bytes) {
    // Few distinct sizes let a shrinking view find its last buffer again.
    const auto octave = static_cast<long>(std::bit_floor(static_cast<unsigned long>(bytes)));
    return taken_.emplace_back(&pool, pool.take(round_up(bytes, std::clamp(octave / 4, 256L, 4L << 20)))).second.data;
}

void Scratch::release() {
    for (const auto &[pool, buffer] : taken_) pool->give(buffer);
    taken_.clear();
}

} // namespace sprat::runtime
