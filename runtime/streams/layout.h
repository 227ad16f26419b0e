#pragma once

#include "runtime/streams/box.h"

#include <span>
#include <string>

namespace sprat::runtime {

using Numbers = std::span<const long>;

/// Which of a stream's elements a handle names, and in what shape.
///
/// Every layout is a box in a dense array, its *base*: the stream as it was made, or the latest reshape.
struct Layout {
    Axes extent{};
    Axes stride{};       ///< the base's, on all four axes
    Axes frame_before{}; ///< where this starts in the frame that gather(halo) sees
    Axes frame_extent{};
    long offset = 0; ///< of the first element in the stream
    long base_offset = 0;
    int rank = 0;
    bool derived = false; ///< by a view, slice or reshape

    long length() const { return product(extent); }
    int axis_of(int dimension) const { return axes - rank + dimension; }
    long last_offset() const {
        return offset + dot({extent[0] - 1, extent[1] - 1, extent[2] - 1, extent[3] - 1}, stride);
    }
    /// From its first element to beyond its last.
    long span() const { return length() == 0 ? 0 : last_offset() - offset + 1; }
    bool contiguous() const { return span() == length(); }
    /// The elements at `box`, whose positions count from this layout's first element.
    Layout part(const Box &box) const;
};

// These throw an Error that names `call`, or the call that they stand for.
Layout dense_layout(const char *call, Numbers extents, long element_size);
Layout view_of(const Layout &parent, Numbers ranges);
Layout slice_of(const Layout &parent, long index);
Layout reshape_of(const Layout &parent, Numbers extents);
long element_offset(const char *call, const Layout &layout, Numbers indices);

/// Overlap as the language defines it, for two layouts of one stream.
bool overlap(const Layout &a, const Layout &b);

/// Whether every position names the same element in both.
bool same_elements(const Layout &a, const Layout &b);

/// A box that holds a layout's elements when its stream is seen as a dense array.
struct Footprint {
    Box box;
    bool exact = false; ///< it holds nothing else
};
Footprint footprint_in(const Axes &grid, const Layout &layout);

/// "(3, 4)", from the last `rank` axes.
std::string shape_text(const Axes &extent, int rank);
inline std::string shape_text(const Layout &layout) { return shape_text(layout.extent, layout.rank); }

} // namespace sprat::runtime
