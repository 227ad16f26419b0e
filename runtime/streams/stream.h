#pragma once

#include "runtime/device.h"
#include "runtime/error.h"
#include "runtime/streams/coherence.h"
#include "runtime/streams/element_type.h"

#include <atomic>
#include <cstdint>

namespace sprat::runtime {

enum class Origin {
    Declared = SPRAT_DECLARED,
    Allocated = SPRAT_ALLOCATED,
    Wrapped = SPRAT_WRAPPED,
    WrappedUntilFreed = SPRAT_WRAPPED_UNTIL_FREED,
    WrappedToRead, ///< likewise, and nothing may write to its memory
};

constexpr bool is_borrowed(Origin origin) { return origin >= Origin::Wrapped; }

constexpr const char *maker_name(Origin origin) {
    return is_borrowed(origin) ? "streamWrap" : origin == Origin::Allocated ? "streamAlloc" : "stream declaration";
}

/// A stream's data, wherever it is. It lives in a slot of the StreamTable, which later streams use again.
struct Stream {
    /// Its presence in one memory.
    struct Copy {
        Buffer buffer;        ///< for the whole stream, once any of it is needed there
        bool swapped = false; ///< a spare of its size is kept for its sake
        Region used;          ///< since this processor's tau was last 0
        bool changed = false; ///< some of `used` was written
        bool awaited = false; ///< the program has moved here, and the stream follows when it is next used
        long last_use = 0;    ///< higher is more recent
    };

    std::atomic<std::uint32_t> generation = 0; ///< odd while the program may use it
    std::uint32_t slot = 0;

    Origin origin = Origin::Declared;
    SpratSite site{};
    SpratKind element_kind = SPRAT_KIND_VOID;
    long element_size = 0;
    long bytes = 0;
    Axes extent{}; ///< as it was made
    int rank = 0;
    std::byte *borrowed = nullptr; ///< streamWrap's memory

    Coherence coherence;
    std::vector<Copy> copies;
    long revision = 0;       ///< rises whenever any of its buffers changes
    long host_debt = 0;      ///< the cost of streamGet and streamSet since a kernel used it, as bytes of transfer
    bool is_divided = false; ///< a split call wrote it, and no whole call has used it since
    int grid_users = 0;      ///< boxes of its grid that the task graph holds, which keep the grid from changing
    std::optional<Loss> loss;

    /// Makes it a new stream, of zeros or of what `memory` holds.
    void begin(Origin how, SpratSite where, ElementType type, const Layout &layout, std::byte *memory, int memories) {
        origin = how;
        site = where;
        element_kind = type.kind;
        element_size = type.size;
        bytes = layout.length() * element_size;
        extent = layout.extent;
        rank = layout.rank;
        borrowed = memory;
        host_debt = 0;
        coherence.reset(extent, memories, borrowed ? host : Coherence::zeros);
        copies.resize(memories);
        if (borrowed) copies[host].buffer = {borrowed, bytes};
    }

    [[nodiscard]] ElementType element_type() const { return {element_size, element_kind}; }

    /// Where a layout's elements are in the buffer that `memory` has.
    [[nodiscard]] Strided locate(int memory, const Layout &layout) const {
        return {copies[memory].buffer.data + layout.offset * element_size, layout.stride};
    }

    /// Likewise for a box of the coherence grid, in any of its buffers.
    [[nodiscard]] Strided locate(const Buffer &buffer, const Box &box) const {
        const Axes stride = dense_strides(coherence.grid());
        return {buffer.data + dot(box.low, stride) * element_size, stride};
    }
};

/// Some elements of a live stream.
struct View {
    Stream *stream = nullptr;
    Layout layout;

    /// Whether it has any bytes.
    [[nodiscard]] bool has_data() const { return stream && stream->element_size > 0 && layout.length() > 0; }
};

} // namespace sprat::runtime
