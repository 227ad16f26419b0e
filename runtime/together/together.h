#pragma once

#include "runtime/calls/call_runner.h"
#include "runtime/together/fusing.h"
#include "runtime/together/fusion_log.h"
#include "runtime/together/passes.h"

#include <map>

namespace sprat::runtime {

/// Runs consecutive calls in fewer passes over memory, in one of three ways: as a fused kernel, as a pass of sweeps
/// on a GPU, or as a chain on the CPU. Each call is still placed on its own, and only those placed alike are joined.
class Together {
public:
    Together(const Settings &settings, Machine &machine, CallRunner &runner, Ledger &ledger)
        : settings_(settings), machine_(machine), runner_(runner), ledger_(ledger) {}

    /// Runs the first of the queued operations, which is a call, and marks any others that ran with it as done.
    /// Returns false if it is to run alone.
    bool run(Queued queued) {
        const Operation &call = queued[0];
        const bool has_proposals = call.kernel->fusion_count > 0 || call.kernel->repeated;
        return queued.size() > 1 && !call.variants && (has_proposals || may_chain(call)) &&
               try_to_run(RunOfCalls(queued));
    }

    /// For the report.
    [[nodiscard]] std::vector<Report::Fusion> outcomes();

private:
    /// What has been learned of the calls that begin with one kernel, on one device and in one band of lengths.
    struct Record {
        energy::Contest depths;
        long pause = 0, patience = 16; ///< after a lack of room: the tries to skip now, and the next time

        bool is_pausing() { return pause > 0 && pause-- > 0; }
    };

    /// How many calls to take together. `trial` is set if they are to be timed.
    struct Depth {
        int calls;
        Bill::Trial trial;
    };

    [[nodiscard]] bool always() const { return settings_.fusion == Fusion::Always; }
    [[nodiscard]] bool may_sweep() const {
        return always() || (settings_.fusion == Fusion::Auto && !settings_.profile.simulation);
    }
    [[nodiscard]] bool may_chain(const Operation &call) const {
        constexpr long least_length = 1L << 14; // anything smaller stays in one core's cache
        constexpr unsigned unfit = SPRAT_KERNEL_PRINTS | SPRAT_KERNEL_UNEVEN | SPRAT_KERNEL_IRREGULAR;
        constexpr long least_row = 16; // a chain may not join short rows into long ones
        const bool is_large = product(call.extent) >= least_length && call.extent[last_axis] >= least_row;
        return (is_large || always()) && may_sweep() && !call.kernel->combine && !(call.kernel->flags & unfit) &&
               call.kernel->check_count == 0;
    }

    bool try_to_run(const RunOfCalls &run);
    bool run_fused(const RunOfCalls &run, const FusionMatch &match, int device);
    bool run_pass(const RunOfCalls &run, int device);
    bool run_chain(const RunOfCalls &run, int length);
    [[nodiscard]] int chain_length(const RunOfCalls &run) const;

    Record &record_for(const SpratKernel &kernel, const RunOfCalls &run, int device, int entrants);
    Depth choose_depth(Record &record, std::span<const int> depths) const;
    int placed_alike(const RunOfCalls &run, int most, int device);
    Bill bill_for(const RunOfCalls &run, int calls, Bill::Trial trial = {}) const;
    bool launch(Operation &joined, const RunOfCalls &run, int calls, const Bill &bill, int device, Record &record);
    void note_done(const RunOfCalls &run, int calls, int device);
    bool refuse(const RunOfCalls &run, const SpratKernel &proposed, const char *reason);

    const Settings &settings_;
    Machine &machine_;
    CallRunner &runner_;
    Ledger &ledger_;
    Operation joined_;
    std::map<std::tuple<const SpratKernel *, int, int>, Record> records_;
    FusionLog log_;
};

} // namespace sprat::runtime
