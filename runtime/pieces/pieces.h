#pragma once

#include "runtime/pieces/chunks.h"
#include "runtime/pieces/split.h"
#include "runtime/placement/placement.h"

namespace sprat::runtime {

/// The three ways to run a call in pieces. Each returns false, with nothing changed, if the call must run whole.
class Pieces {
public:
    Pieces(Machine &machine, Storage &storage, Recovery &recovery, Ledger &ledger, Placement &placement)
        : machine_(machine), ledger_(ledger), placement_(placement), divided_(machine, storage, ledger),
          split_(machine, storage, recovery, divided_), chunks_(machine, storage, recovery, divided_) {}

    bool split(Operation &call);
    bool run_in_chunks(Operation &call, int gpu);
    /// Only if there is much to upload, and the kernel is long enough to hide some of that.
    bool run_while_uploading(Operation &call, int gpu) {
        constexpr long least_length = 1L << 12;
        return call.length >= least_length && try_overlap(call, gpu);
    }

    /// For the report.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    bool try_overlap(Operation &call, int gpu);

    Machine &machine_;
    Ledger &ledger_;
    Placement &placement_;
    DividedCall divided_;
    Split split_;
    Chunks chunks_;
};

} // namespace sprat::runtime
