#pragma once

#include "runtime/streams/layout.h"
#include "runtime/streams/region.h"

#include <optional>

namespace sprat::runtime {

/// Devices, and their memories, are numbered from the host.
constexpr int host = 0;

/// Which parts of one stream are valid in which memory. It decides what must move, and moves nothing.
///
/// What was never written is valid in an imaginary memory of zeros, so zero-filling is just another lazy transfer.
/// Boxes are positions in the *grid*, a dense shape of the stream's length.
class Coherence {
public:
    static constexpr int zeros = -1;

    struct Move {
        int source;
        Box box;
    };

    /// Starts afresh, with everything valid in `holder` alone.
    void reset(const Axes &grid, int memories, int holder);

    const Axes &grid() const { return grid_; }
    Box whole() const { return {.high = grid_}; }
    bool holds_all(int memory) const { return stale(memory).empty(); }
    /// Whether no other memory holds anything, so that a write changes nothing here.
    bool owns_all(int memory) const { return owner_ == memory; }
    bool holds(int memory, const Box &box) const { return !stale(memory).meets(box); }

    /// Adopts the shape of a reshaped layout as the grid, if it divides the stream and no memory holds a mere part.
    bool regrid_for(const Layout &layout);

    /// What `memory` lacks of `box` and where to get it: from zeros, else the host, else another device.
    std::vector<Move> moves_for(int memory, const Box &box) const;
    /// How many elements of `region` would have to be transferred to `memory`.
    long transfers_for(int memory, const Region &region) const;

    void note_copied(int memory, const Box &box);
    void note_written(int memory, const Box &box);
    /// `memory`, which held nothing, was given a buffer of zeros.
    void note_zeroed(int memory);
    /// `memory` is gone. What it alone held is valid nowhere, until it is written again.
    void forget(int memory);
    void note_lost(const Box &box);
    /// Whether `memory` holds anything that no other does.
    bool holds_only_copy(int memory) const;
    /// Whether some of `box` is valid nowhere.
    bool lost(const Box &box) const;

    /// The bounds of a region that has too many boxes, if any has. Bring them to one memory and note them as
    /// written there: that bounds the cost of every later call, whatever the pattern of accesses.
    std::optional<Box> crowded() const;
    /// The most that any region has.
    std::size_t boxes() const;

private:
    Region missing_from_all(const Box &box, std::optional<int> except) const;
    Region &stale(int memory) { return stale_[memory - zeros]; }
    const Region &stale(int memory) const { return stale_[memory - zeros]; }
    int memories() const { return static_cast<int>(stale_.size()) + zeros; }

    Axes grid_{};
    std::vector<Region> stale_;
    std::optional<int> owner_;
};

} // namespace sprat::runtime
