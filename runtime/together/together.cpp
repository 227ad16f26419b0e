#include "runtime/together/together.h"

namespace sprat::runtime {
namespace {

static_assert(RunOfCalls::longest <= Bill::most_kernels);

constexpr int launches_before_trials = 2;
constexpr std::array chain_depths{8, 16, 4, 1}; // the first is used until another proves quicker

constexpr const char *measured_slower = "one sweep at a time measured faster";

/// Whether one of the first `calls` reads what an earlier one writes: through a gather, if `only_gathers`.
bool has_flow(const RunOfCalls &run, int calls, bool only_gathers) {
    const auto is_written_before = [&](int reader, const Stream *stream) {
        for (int call = 0; call < reader; ++call)
            for (int i = 0; i < run[call].kernel->parameter_count; ++i)
                if (run[call].arguments[i].stream == stream && writes(run[call].kernel->parameters[i].mode))
                    return true;
        return false;
    };
    for (int call = 1; call < calls; ++call) {
        for (int i = 0; i < run[call].kernel->parameter_count; ++i) {
            const SpratMode mode = run[call].kernel->parameters[i].mode;
            const Stream *stream = run[call].arguments[i].stream;
            if (stream && (only_gathers ? mode == SPRAT_GATHER : reads(mode)) && is_written_before(call, stream))
                return true;
        }
    }
    return false;
}

} // namespace

bool Together::try_to_run(const RunOfCalls &run) {
    if (settings_.fusion == Fusion::Off || product(run[0].extent) == 0) return false;
    const FusionMatch fusion = match_fusion(run);
    if (fusion.refused) refuse(run, *fusion.refused, fusion.reason);
    if (run.size() < 2) return false;

    const int parts = fusion.kernel ? fusion.kernel->part_count : 1;
    bool wants_probe = false;
    for (int part = 0; part < parts; ++part) wants_probe = runner_.wants_probe(run[part]) || wants_probe;
    if (wants_probe && fusion.kernel) build_fused_call(fusion, run, joined_);
    if (wants_probe) runner_.probe(fusion.kernel ? joined_ : run[0], bill_for(run, parts));
    const int device = runner_.place(run[0]);
    if (run[0].way != Way::Whole) return fusion.kernel && refuse(run, *fusion.kernel, "the first ran in pieces");

    if (device == host && fusion.unstored == 0) {
        // A fused kernel saves less than a chain of sweeps that is much longer.
        const int length = chain_length(run);
        if (length >= 2 * parts && has_flow(run, length, parts > 1) && run_chain(run, length)) return true;
    }
    if (fusion.kernel && run_fused(run, fusion, device)) return true;
    return device != host && run[0].kernel->repeated && run[1].kernel == run[0].kernel && may_sweep() &&
           run_pass(run, device);
}

// ---- The three ways ----

bool Together::run_fused(const RunOfCalls &run, const FusionMatch &match, int device) {
    const SpratKernel &fused = *match.kernel;
    // The policy must know each kernel's own speed. Where apart they would need more memory, they belong together.
    if (!always() && match.unstored == 0 && energy::switches(settings_.policy) && machine_.size() > 1)
        for (int part = 0; part < fused.part_count; ++part)
            if (runner_.item_for(run[part]).record->on[device].lone_calls < launches_before_trials)
                return refuse(run, fused, "each kernel was first measured alone");
    if (placed_alike(run, fused.part_count, device) < fused.part_count)
        return refuse(run, fused, "they were placed on different processors");
    if (!machine_[device].device->refusal(fused).empty()) return refuse(run, fused, "the GPU cannot run them together");

    Record &record = record_for(fused, run, device, 1);
    build_fused_call(match, run, joined_);
    if (record.is_pausing() || !launch(joined_, run, fused.part_count, bill_for(run, fused.part_count), device, record))
        return refuse(run, fused, "there was no room for all their streams at once");
    if (settings_.explains()) log_.ran(FusionLog::Outcome::Fused, run, fused.part_count, device, match.unstored);
    return true;
}

bool Together::run_pass(const RunOfCalls &run, int device) {
    const SpratKernel &pass = *run[0].kernel->repeated;
    const PassMatch match = match_pass(run);
    if (match.sweeps < 2) return refuse(run, pass, match.reason);
    if (!machine_[device].device->refusal(pass).empty())
        return refuse(run, pass, "the GPU cannot run a pass of several");

    const int most = pass.pass->most_sweeps;
    const std::array depths{most, 1, (most + 1) / 2};
    Record &record = record_for(pass, run, device, most > 2 ? 3 : 2);
    constexpr const char *no_room = "there was no room for another buffer";
    if (record.is_pausing()) return refuse(run, pass, no_room);
    const Depth depth = choose_depth(record, depths);
    if (depth.calls == 1 && !depth.trial.contest) return refuse(run, pass, measured_slower);

    const bool strands_one = depth.calls > 2 && match.sweeps == depth.calls + 1;
    const int sweeps = placed_alike(run, strands_one ? depth.calls - 1 : std::min(depth.calls, match.sweeps), device);
    if (sweeps > 1) build_pass_call(match, sweeps, run, joined_);
    if (!launch(sweeps > 1 ? joined_ : run[0], run, sweeps, bill_for(run, sweeps, depth.trial), device, record))
        return refuse(run, pass, no_room);
    if (sweeps > 1 && settings_.explains()) log_.ran(FusionLog::Outcome::Sweeps, run, sweeps, device);
    return true;
}

/// It ends where a stream does, since going on would take more memory. It also ends before a fusion that spares a
/// temporary, or that it would cut in two.
int Together::chain_length(const RunOfCalls &run) const {
    int length = 0;
    for (const int most = run.unbroken_size(); length < most && may_chain(run[length]);) ++length;
    for (int call = 1; call < length; ++call) {
        if (run[call].kernel->fusion_count == 0) continue;
        const FusionMatch fusion = match_fusion(run.from(call));
        if (fusion.unstored > 0 || (fusion.kernel && call + fusion.kernel->part_count > length)) return call;
    }
    return length;
}

bool Together::run_chain(const RunOfCalls &run, int length) {
    const Depth depth = choose_depth(record_for(*run[0].kernel, run, host, chain_depths.size()), chain_depths);
    if (depth.calls == 1 && !depth.trial.contest) return refuse(run, *run[0].kernel, measured_slower);

    // Trials must time like work: any number of calls of one kernel, or else all the calls.
    int alike = 1;
    while (alike < length && run[alike].kernel == run[0].kernel) ++alike;
    if (alike == length) length = std::min(length, depth.calls);
    for (int call = alike; call < length; ++call)
        if (runner_.wants_probe(run[call]) && run[call].length >= 1L << 22) length = call;
    length = placed_alike(run, length, host);

    Device &cpu = *machine_[host].device;
    const Bill bill = bill_for(run, length, depth.trial);
    cpu.begin_chain(depth.calls, always());
    ledger_.begin_launch(bill, host);
    int added = 0;
    try {
        for (; added < length; ++added) {
            runner_.add_to_chain(run[added]);
            runner_.review(run[added], host);
        }
    } catch (const Error &) { // the call at fault meets it again, under its own name
    }
    const double share = cpu.end_chain();
    if (added == 0) return bill.trial.abandon(), false;
    const Bill paid = added == length ? bill : bill_for(run, added, depth.trial);
    ledger_.end_launch(paid, host, *run[0].kernel, share);
    runner_.collect(paid, host);
    note_done(run, added, host);
    if (settings_.explains() && depth.calls > 1 && added > 1) log_.ran(FusionLog::Outcome::Sweeps, run, added, host);
    return true;
}

// ---- What they share ----

Together::Record &Together::record_for(const SpratKernel &kernel, const RunOfCalls &run, int device, int entrants) {
    const std::tuple key(&kernel, device, energy::band_of(product(run[0].extent)));
    return records_.try_emplace(key, Record{{entrants, launches_before_trials}}).first->second;
}

Together::Depth Together::choose_depth(Record &record, std::span<const int> depths) const {
    if (always()) return {depths.front()};
    const energy::Contest::Turn turn = record.depths.next();
    return {depths[turn.entrant], turn.measured ? Bill::Trial{&record.depths, turn.entrant} : Bill::Trial{}};
}

/// How many of the first `most` calls the policy puts whole on `device`, where it has put the first.
int Together::placed_alike(const RunOfCalls &run, int most, int device) {
    int calls = 1;
    while (calls < most && runner_.place(run[calls]) == device && run[calls].way == Way::Whole) ++calls;
    return calls;
}

Bill Together::bill_for(const RunOfCalls &run, int calls, Bill::Trial trial) const {
    Bill bill(runner_.item_for(run[0]));
    bill.trial = trial;
    for (int call = 0; call < calls; ++call) {
        if (call > 0) bill.add(runner_.item_for(run[call]));
        bill.trial.work += std::max(run[call].kernel->bytes, 1.0) * static_cast<double>(run[call].length);
    }
    return bill;
}

bool Together::launch(Operation &joined, const RunOfCalls &run, int calls, const Bill &bill, int device,
                      Record &record) {
    if (!runner_.try_launch(joined, bill, device)) {
        bill.trial.abandon();
        record.pause = record.patience;
        record.patience *= 2;
        return false;
    }
    runner_.collect(bill, device);
    note_done(run, calls, device);
    for (int call = 0; call < calls; ++call) runner_.review(run[call], device);
    return true;
}

void Together::note_done(const RunOfCalls &run, int calls, int device) {
    for (int call = 0; call < calls; ++call) {
        if (call > 0) machine_.journal().begin(run[call]);
        runner_.note_done(run[call], device);
    }
}

bool Together::refuse(const RunOfCalls &run, const SpratKernel &proposed, const char *reason) {
    if (settings_.explains()) log_.refused(proposed, run[0].site.sprat_line, reason);
    return false;
}

std::vector<Report::Fusion> Together::outcomes() {
    for (const KernelRecord &record : ledger_.records()) log_.called(*record.code);
    return log_.entries();
}

} // namespace sprat::runtime
