#pragma once

#include "runtime/streams/box.h"

#include <span>
#include <vector>

namespace sprat::runtime {

/// A set of positions, held as disjoint boxes. Boxes that fit together are joined.
class Region {
public:
    std::span<const Box> boxes() const { return boxes_; }
    bool empty() const { return boxes_.empty(); }
    bool is(const Box &box) const { return boxes_.size() == 1 && boxes_[0] == box; }
    long volume() const;
    long volume_within(const Box &box) const;
    bool meets(const Box &box) const;
    /// The least box that holds the region, which is not empty.
    Box bounds() const;
    Region within(const Box &box) const;

    void clear() { boxes_.clear(); }
    void assign(const Box &box);
    void add(const Box &box);
    void remove(const Box &box);
    void remove(const Region &other);

private:
    void cut_out(const Box &box);
    void insert(Box box);
    void join_if_solid();

    std::vector<Box> boxes_;
};

} // namespace sprat::runtime
