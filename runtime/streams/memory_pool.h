#pragma once

#include "runtime/device.h"

#include <limits>
#include <vector>

namespace sprat::runtime {

/// The other buffer of a stream that is gathered and written in one call.
struct Spare {
    /// Outside `written`, the spare equals this revision of this stream.
    struct Likeness {
        const void *stream = nullptr;
        long revision = 0;
        Box written;
        bool operator==(const Likeness &) const = default;
    };

    Buffer buffer;
    Likeness likeness;
};

/// Keeps a device's freed buffers for reuse, without raising the program's peak memory by much.
///
/// It holds up to the device's `cache_bytes`. Beyond that it holds one spare of each size, and buffers of the sizes
/// that a loop frees and asks for again; the latter go as soon as something else needs memory.
class MemoryPool {
public:
    MemoryPool(Device &device, std::string name) : device_(device), name_(std::move(name)) {}
    MemoryPool(const MemoryPool &) = delete;
    MemoryPool &operator=(const MemoryPool &) = delete;
    ~MemoryPool() { trim(); }

    /// The most that may be taken from the device at once.
    void set_limit(long bytes) { limit_ = bytes; }

    /// Throws OutOfMemory.
    Buffer take(long bytes);
    void give(Buffer buffer, long last_use = std::numeric_limits<long>::max());

    Spare take_spare(long bytes);
    void give_spare(const Spare &spare);
    void drop_spare(long bytes);

    /// The most that it has had of the device at once.
    [[nodiscard]] long peak_bytes() const { return peak_; }
    /// Frees all that it holds.
    void trim();

private:
    Buffer allocate(long bytes);
    Buffer obtain(long bytes);
    void free(const Buffer &buffer);
    void shed(bool recurring_too);
    void drop(const Buffer &buffer);

    Device &device_;
    std::string name_;
    long obtained_ = 0, peak_ = 0, limit_ = std::numeric_limits<long>::max();
    std::vector<Buffer> cached_; // oldest first
    std::vector<Spare> spares_;
    std::array<long, 8> dropped_sizes_{};
    std::size_t drops_ = 0;
};

/// Device memory that lasts for one call.
class Scratch {
public:
    Scratch() = default;
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;
    ~Scratch() { release(); } // a call that failed leaves its memory for the next to release

    std::byte *take(MemoryPool &pool, long bytes);
    /// A device works in order, so this may come as soon as the work that uses the memory has been given to it.
    void release();

private:
    std::vector<std::pair<MemoryPool *, Buffer>> taken_;
};

} // namespace sprat::runtime
