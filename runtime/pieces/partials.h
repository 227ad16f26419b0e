#pragma once

#include "runtime/calls/reduction.h"
#include "runtime/pieces/rows.h"

namespace sprat::runtime {

/// The reduction of a call that runs in pieces. They keep the whole call's tiles, whose results meet on the host and
/// are combined there, so the bits do not depend on the cuts.
class Partials {
public:
    Partials(Machine &machine, Storage &storage) : machine_(machine), storage_(storage) {}

    /// `discarding` is the call, with no argument for any result.
    void plan(const Operation &discarding);

    /// The tiles of a piece.
    [[nodiscard]] SpratDomain tiling(const Cutting &cutting, Rows rows) const;
    /// Where on the host their results for one parameter belong.
    [[nodiscard]] Strided place(int parameter, const Cutting &cutting, Rows rows);

    /// Once all are there: combines them, and stores the results where the call asked.
    void finish(const Operation &call);
    void release() { scratch_.release(); }

private:
    Machine &machine_;
    Storage &storage_;
    Operation whole_;
    Reduction reduction_;
    Scratch scratch_;
};

} // namespace sprat::runtime
