#pragma once

#include "runtime/machine.h"
#include "runtime/streams/stream.h"

namespace sprat::runtime {

/// Gives streams their buffers, and makes the moves that their coherence asks for.
/// Views here have data. Whatever throws OutOfMemory leaves every stream intact.
class Storage {
public:
    explicit Storage(Machine &machine) : machine_(machine) {}

    /// Makes sure that the stream has a buffer in `memory`.
    void reserve(Stream &stream, int memory) {
        if (!stream.copies[memory].buffer.data) allocate(stream, memory);
        stream.copies[memory].last_use = ++uses_;
    }

    /// Likewise, and returns the use of that buffer before this one.
    long reserve_after(Stream &stream, int memory);
    [[nodiscard]] long latest_use() const { return uses_; }
    /// Makes the view valid in `memory`, to be read.
    Strided bring(const View &view, int memory) {
        if (!view.stream->coherence.holds_all(memory)) bring(*view.stream, memory, footprint(view).box);
        view.stream->copies[memory].last_use = ++uses_;
        return view.stream->locate(memory, view.layout);
    }
    void bring(Stream &stream, int memory, const Box &box);

    /// Makes the view valid in `memory` alone. The caller must write all of it there before anything else reads it.
    Strided claim(const View &view, int memory) {
        if (!view.stream->coherence.owns_all(memory)) claim(*view.stream, memory, footprint(view));
        ++view.stream->revision;
        view.stream->copies[memory].last_use = ++uses_;
        return view.stream->locate(memory, view.layout);
    }
    void claim(Stream &stream, int memory, const Footprint &written);

    /// The same for a view that is a box of the grid, while other memories are written too. It moves nothing, so the
    /// stream needs `simplify` once all have been.
    static void claim_beside_others(const View &view, int memory);
    /// Bounds the number of boxes that say where the stream is valid, by moving some of it to `memory`.
    void simplify(Stream &stream, int memory);

    /// While it lives nothing is simplified or swapped, since that would move data that launches may be using.
    class [[nodiscard]] Untidy {
    public:
        explicit Untidy(Storage &storage) : storage_(storage) { ++storage_.untidy_; }
        Untidy(const Untidy &) = delete;
        Untidy &operator=(const Untidy &) = delete;
        ~Untidy() { --storage_.untidy_; }

    private:
        Storage &storage_;
    };

    [[nodiscard]] bool is_untidy() const { return untidy_ > 0; }

    /// The view as a box of its stream's grid, which may change to suit it.
    static Footprint footprint(const View &view);
    /// Gives the grid the view's shape, if that is possible now.
    static bool regrid(const View &view);

    /// A second buffer for the stream, to be passed to `swap` or else to `put_back`.
    Spare take_spare(Stream &stream, int memory);
    void put_back(Stream &stream, int memory, const Spare &spare);
    /// After one claim of `written`: makes the spare the stream's buffer, with all but `written` carried over.
    /// The old buffer stays readable for the next launch.
    void swap(Stream &stream, int memory, const Spare &spare, const Box &written);
    /// Once that launch has been made: lets the old buffers be used again.
    void settle_swaps() {
        for (const Swap &swap : swaps_) put_back(*swap.stream, swap.memory, swap.old);
        swaps_.clear();
    }
    /// If it could not be made: gives the streams their old buffers back.
    void undo_swaps();
    /// Whether that would bring back all that the stream held before the call.
    [[nodiscard]] bool is_swapped(const Stream &stream) const {
        return std::ranges::count(swaps_, &stream, &Swap::stream) > 0;
    }

    /// Puts a wrapped stream's values in the memory that it borrowed.
    void write_back(Stream &stream);
    /// Moves to the host whatever it lacks of the stream, and gives up the buffer in `memory`.
    void evacuate(Stream &stream, int memory);
    /// Gives up the buffer in a `memory` that has failed, and returns whether that held the only copy of anything.
    bool lose(Stream &stream, int memory, const std::string &failure);
    /// Makes the view valid nowhere, since the call that was to write it has failed.
    static void spoil(const View &view, const Loss &loss);
    /// Throws DataLost if some of `box` was lost in either way.
    static void check_not_lost(const Stream &stream, const Box &box);
    void release(Stream &stream);
    void release(Stream &stream, int memory);

private:
    struct Swap {
        Stream *stream;
        int memory;
        Spare old;
    };

    void allocate(Stream &stream, int memory);
    void fetch(Stream &stream, int memory, const Box &box);

    Machine &machine_;
    std::vector<std::byte> zero_element_;
    std::vector<Swap> swaps_; ///< the pool might free their old buffers before the launch has read them
    long uses_ = 0;
    int untidy_ = 0;
};

} // namespace sprat::runtime
