#pragma once

#include "runtime/calls/reduction.h"
#include "runtime/pieces/rows.h"

namespace sprat::runtime {

/// The call, with no argument for any result.
Operation without_results(const Operation &call);

/// The reduction of a call that runs in pieces. They keep the whole call's tiles, whose results meet on the host and
/// are combined there, so the bits do not depend on the cuts.
class Partials {
public:
    explicit Partials(Machine &machine) : machine_(machine) {}

    /// `discarding` is the call, with no argument for any result.
    void plan(const Operation &discarding);

    /// The tiles of a piece.
    [[nodiscard]] SpratDomain tiling(const Cutting &cutting, Rows rows) const;
    /// Where on the host their results for one parameter belong.
    [[nodiscard]] Strided place(int parameter, const Cutting &cutting, Rows rows);

    /// Those of the rows before a cut come first there, and take so many bytes.
    [[nodiscard]] long bytes_before(int parameter, const Cutting &cutting, long row) const;
    /// Once all are there.
    void combine() { reduction_.launch_later_passes(*whole_.kernel->combine, *machine_[host].device); }
    [[nodiscard]] const std::byte *values_of(int parameter) const { return reduction_.values_of(parameter); }
    void release() { scratch_.release(); }

private:
    Machine &machine_;
    Operation whole_;
    Reduction reduction_;
    Scratch scratch_;
};

} // namespace sprat::runtime
