#pragma once

#include "runtime/ranks/ownership.h"

namespace sprat::runtime {

/// Which rows of a call each rank runs, and what of each argument those use. It follows from shapes, so every rank
/// works out the same.
class Division {
public:
    /// An argument that has data.
    struct Operand {
        /// What the call may address of it. For a gather that is `bounds`, which count from its first element.
        View view;
        Box bounds;
        Ownership ownership;
        bool follows_rows = false; ///< or else every rank needs all of it
        long row_length = 0;
        long reach = 0; ///< in rows, either way
    };
    /// Elements of an operand's view.
    struct Need {
        Range near, far; ///< the second is at the other end, where a gather wraps
    };

    /// The call's domain is not empty. `ownership_of` gives that of an argument's stream.
    Division(const Operation &call, const std::function<Ownership(const Stream &)> &ownership_of);

    [[nodiscard]] const Cutting &cutting() const { return cutting_; }
    [[nodiscard]] long cut(int rank) const;
    [[nodiscard]] Rows rows_of(int rank) const { return {cut(rank), cut(rank + 1)}; }
    [[nodiscard]] Range ranks_with(Rows rows) const;
    [[nodiscard]] const std::optional<Operand> &operand(int index) const { return operands_[index]; }

    // These are for an operand that follows the rows.
    [[nodiscard]] Need need(int index, Rows rows) const;
    /// In order, the ranks that may need some of what this one owns.
    [[nodiscard]] std::vector<int> neighbours(int index, int rank) const;
    [[nodiscard]] bool is_local(int index, Rows rows, int rank) const;

    /// The rows of a rank that use nothing of another's, in any operand that follows the rows.
    [[nodiscard]] Rows interior(int rank) const;

private:
    [[nodiscard]] Rows rows_held(const Operand &operand, int rank, bool wholly) const;

    const Operation &call_;
    Cutting cutting_;
    std::vector<std::optional<Operand>> operands_;
    Layout anchor_; ///< a rank runs the rows that it owns of this
    Ownership anchors_ownership_;
};

/// Of a gather's argument: the box that the kernel may address.
Box addressed(const Operation &call, int index);

} // namespace sprat::runtime
