#pragma once

#include "runtime/calls/call_runner.h"

#include <deque>

namespace sprat::runtime {

/// Whether a kernel's calls can be launched together. Their results must then go to streams.
inline bool runs_abreast(const SpratKernel &kernel) {
    return kernel.check_count == 0 && !(kernel.variants && *kernel.variants) &&
           !(kernel.flags & (SPRAT_KERNEL_PRINTS | SPRAT_KERNEL_IRREGULAR | SPRAT_KERNEL_TASK));
}

/// Runs independent calls of one kernel, on domains of one shape, as one launch, or one for each pass of a reduction.
class Abreast {
public:
    Abreast(Machine &machine, Storage &storage, CallRunner &runner, Ledger &ledger, Placement &placement)
        : machine_(machine), storage_(storage), runner_(runner), ledger_(ledger), placement_(placement) {}

    /// The calls may run in any order. Runs the first with any others that can join it, and marks them as done.
    /// Returns false if it is to run alone.
    bool run(std::span<Operation> calls);

private:
    void gather(std::span<Operation> calls, int device);
    void prepare(int device);
    void launch(int device);

    Machine &machine_;
    Storage &storage_;
    CallRunner &runner_;
    Ledger &ledger_;
    Placement &placement_;
    std::vector<Operation *> group_;
    std::deque<Launcher> launchers_;
};

} // namespace sprat::runtime
