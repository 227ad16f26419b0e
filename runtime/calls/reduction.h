#pragma once

#include "runtime/calls/operands.h"

namespace sprat::runtime {

/// The passes of one reduce call: the kernel itself, then its `combine` on the tiles' results until each result has
/// one tile left.
class Reduction {
public:
    /// Finds all the memory that the passes need. `extent` is the call's domain, perhaps with axes merged.
    /// An `ordered` kernel has that tiling, and stores a contribution for each element.
    void plan(const Operation &call, const Axes &extent, const std::optional<SpratDomain> &ordered,
              const Spread &spread, Processor &processor, Scratch &scratch);

    [[nodiscard]] const SpratDomain &first_domain() const { return passes_.front().domain; }

    /// The call's launch is complete but for its results' operands.
    void launch(Operation &call, const Operands &operands, Device &device);

    /// What that launches, one pass at a time and in order.
    [[nodiscard]] long passes() const { return std::ssize(passes_); }
    const SpratDomain &aim_pass(long index, Operation &call, const Operands &operands);
    // The parts of `launch`, for a call with no streams for results, whose first pass runs in pieces.
    void aim_first_pass(Operation &call);
    void launch_later_passes(const SpratKernel &combine, Device &device);
    [[nodiscard]] const std::byte *values_of(int parameter) const;

    /// Waits for the results that the host asked for by pointer, if any, and stores them. Returns their size.
    long deliver(const Operation &call, Device &device) const;

private:
    struct Pass {
        SpratDomain domain;
        Spread spread;
        CombineShape shape; ///< its origins are the call's own axes
        Axes stored;
    };

    struct Result {
        int parameter;
        long size;
        Strided place;    ///< of the final values
        Strided partials; ///< of the pass being launched
    };

    void plan_passes(const Operation &call, const Axes &extent, const std::optional<SpratDomain> &ordered,
                     const Spread &spread, Device &device);
    void place_results(const Operation &call, Processor &processor, Scratch &scratch);
    const SpratDomain &aim_later_pass(const SpratKernel &combine, const Pass &pass);
    void aim(Result &result, const Pass &pass, SpratElements &operand);

    std::vector<Pass> passes_;
    std::vector<Result> results_;
    std::byte *free_partials_ = nullptr;
    long host_bytes_ = 0;
    LaunchBlock combine_launch_;
};

} // namespace sprat::runtime
