#include "runtime/placement/auto_policy.h"

#include "runtime/accounts/call_log.h"
#include "runtime/pieces/rows.h"
#include "runtime/placement/work.h"
#include "runtime/text.h"

#include <cmath>

namespace sprat::runtime {

using energy::GpuState;

namespace {

constexpr Seconds least_launch(3e-6); // all that an unmeasured GPU is charged: a gloomier guess is never corrected
constexpr double hold_ratio = 1.25;
constexpr Seconds least_change(5e-4);
constexpr long large_bytes = 1L << 20;
constexpr long calls_between_prices = 1024, calls_priced_singly = 256;
constexpr Seconds small_time(1e-5);
constexpr long small_calls_to_relax = 64;
constexpr double least_share_worth_keeping = 0.25; // of the time to open a GPU

constexpr std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
    return (std::rotl(hash, 23) + word) * 0x9e3779b97f4a7c15;
}

/// Calls that have the same one use the same elements, as nearly as placement cares.
std::uint64_t signature_of(const Operation &call, long length, std::uint64_t kernel) {
    std::uint64_t hash = mixed(kernel, length);
    for (const Argument &argument : call.arguments) {
        if (!argument.stream) continue;
        hash = mixed(mixed(hash, argument.stream->slot), argument.layout.length());
        if (argument.layout.derived) hash = mixed(hash, argument.layout.offset);
    }
    return hash;
}

Key shape_key(const Axes &extent) {
    Key key;
    for (const long side : extent) key.add_word(side);
    return key;
}

const char *plan_text(energy::Plan plan) {
    constexpr energy::ByPlan<const char *> texts{"running every call on the CPU", "running every call on the GPU",
                                                 "running each call where it is cheaper"};
    return texts[plan];
}

std::string cost_text(Joules cost, energy::Objective objective) {
    return objective == energy::Objective::Time ? seconds_text(cost.value()) : rounded_text(cost.value(), 3) + " J";
}

} // namespace

AutoPolicy::AutoPolicy(const Settings &settings, Machine &machine, Ledger &ledger)
    : settings_(settings), machine_(machine), ledger_(ledger), experience_(settings), retired_(machine.size()),
      tariff_(settings.objective) {
    choose_gpu();
}

/// Until they are measured GPUs are taken to be equally fast, so the best is the one that adds least to the draw.
void AutoPolicy::choose_gpu() {
    const auto added = [&](int device) {
        const energy::GpuFigures &gpu = settings_.profile.figures.gpu(energy::gpu_index(device));
        return gpu.busy.value - gpu.idle.value;
    };
    gpu_ = host;
    for (int device = host + 1; device < machine_.size(); ++device)
        if (!retired_[device] && (gpu_ == host || added(device) < added(gpu_))) gpu_ = device;
    known_opening_ = opening_time_ = closing_time_ = std::nullopt;
    update_prices();
}

void AutoPolicy::retire(int device) {
    retired_[device] = true;
    if (device != gpu_) return;
    if (plan() != energy::AllOnCpu) only_plan_.reset();
    planner_.hold(energy::AllOnCpu, Joules());
    change_.reset();
    choose_gpu();
}

void AutoPolicy::update_prices() {
    if (gpu_ == host) return;
    ++prices_revision_;
    figures_revision_ = ledger_.figures_revision();
    prices_due_ = calls_ + calls_between_prices;
    if (settings_.objective == energy::Objective::Edp) {
        const Seconds now = machine_.now();
        tariff_ = energy::Tariff(settings_.objective, ledger_.total_joules(now), now);
        if (calls_ < calls_priced_singly) prices_due_ = calls_ + 1;
    }
    const energy::Figures &figures = ledger_.figures();
    resting_ = figures.base.value + figures.cpu.idle.value;
    for (int device = host + 1; device < machine_.size(); ++device)
        resting_ += draw(figures.gpu(energy::gpu_index(device)),
                         machine_[device].is_open() ? GpuState::Open : GpuState::Closed);

    const energy::GpuFigures &gpu = gpu_figures();
    const bool open = machine_[gpu_].is_open();
    opening_adds_ = open ? Watts() : gpu.open.value - gpu.idle.value;
    const Watts waiting = resting_ + opening_adds_, transferring = waiting - gpu.open.value + gpu.transfer.value;
    planner_.set_prices({tariff_.cost(transferring, link_latency),
                         tariff_.cost(transferring, energy::Bytes(1) / gpu.link.value),
                         open ? Joules() : tariff_.cost(waiting, known_opening_.value_or(gpu.open_time.value)),
                         tariff_.cost(waiting, least_change)});
}

void AutoPolicy::note_opened(Seconds taken) {
    opening_time_ = taken;
    update_prices();
}

void AutoPolicy::begin(const Key &beginning) {
    begun_ = true;
    if (gpu_figures().open_time.source != energy::Source::Profile) known_opening_ = experience_.recall_opening(gpu_);
    update_prices();
    memory_ = experience_.recall_plans(beginning);
    const auto advice = memory_.advice();
    if (!advice) return;
    if (advice->plan != energy::AllOnCpu) split_rule_.recall_loss(experience_.recall_split_loss());
    planner_.hold(advice->plan, advice->forecast * hold_ratio);
    advised_ = only_plan_ = advice->plan;
    if (advice->plan == energy::AllOnCpu) return;
    change_ = {{energy::AllOnCpu, advice->plan, advice->saving + opening_cost(), opening_cost()},
               text("earlier runs of this input show that ", plan_text(advice->plan),
                    advice->saving > Joules() ? " saves about " + cost_text(advice->saving, settings_.objective)
                                              : std::string(" is close enough to try"))};
}

/// A small stream says little about the input, and is cheap to move later.
void AutoPolicy::begin_if_large(const View &view) {
    if (!begun_ && view.layout.length() * view.stream->element_size >= large_bytes)
        begin(shape_key(view.layout.extent));
}

void AutoPolicy::turn_to(const Operation &call, KernelRecord &record, long length) {
    if (!begun_) begin(shape_key(call.extent).add_word(length).add_word(call.kernel->fingerprint));
    Tally *next = tally_ ? tally_->successor : nullptr;
    if (!next || next->record != &record) next = &tallies_[&record];
    if (tally_) tally_->successor = next;
    tally_ = next;
    if (!tally_->record) {
        *tally_ = {&record, Key().add(record.name).add_word(call.kernel->fingerprint).value()};
        met_proposals_ = met_proposals_ || call.kernel->fusion_count > 0 || call.kernel->repeated;
        bool known = false;
        for (int device = 0; device < machine_.size(); ++device) {
            Account &account = record.on[device];
            const std::optional<int> unused_runs = experience_.recall(tally_->fingerprint, device, account);
            tally_->recalled.push_back({account.model.samples(), unused_runs.value_or(0)});
            known = known || unused_runs;
        }
        if (!known) planner_.release(); // the plan was made for other code
    }
}

/// What the whole machine draws while the kernel runs on the CPU.
Watts AutoPolicy::cpu_power(const Tally &tally) const {
    return resting_ - ledger_.figures().cpu.idle.value +
           ledger_.kernel_power(tally.record->on[host], host, tally.cpu_share);
}

Watts AutoPolicy::gpu_power(const Tally &tally) const {
    return resting_ + opening_adds_ - gpu_figures().open.value + ledger_.kernel_power(tally.record->on[gpu_], gpu_, 1);
}

energy::CallCosts AutoPolicy::whole_costs(const Tally &tally, long length) const {
    const Account &on_gpu = tally.record->on[gpu_];
    const Seconds cpu_time = tally.record->on[host].model.predict(length);
    energy::CallCosts costs{tariff_.cost(cpu_power(tally), cpu_time),
                            tariff_.cost(cpu_power(tally) + opening_adds_, cpu_time)};
    if (!tally.gpu_can_run || length >= tally.too_long) return costs;
    costs.gpu =
        tariff_.cost(gpu_power(tally), on_gpu.model.samples() > 0 ? on_gpu.model.predict(length) : least_launch);
    return costs;
}

AutoPolicy::Quote AutoPolicy::quote(const Operation &call, long length, bool gpu_can_run) {
    Tally &tally = *tally_;
    const Tally::Basis basis{length, samples(), prices_revision_, gpu_can_run};
    if (basis != tally.basis) {
        tally.basis = basis;
        tally.gpu_can_run = gpu_can_run;
        tally.cpu_share = call.variants ? tally.record->on[host].share
                                        : machine_[host].device->spread(*call.kernel, product(call.extent)).share;
        tally.may_split = is_long_enough_to_split(*tally.record, length) && why_unsplit(call).empty();
        tally.quote = costs_of(tally, length);
    }
    return tally.quote;
}

/// Most calls follow a precedent. Deep in a series of calls that are too small for a GPU, any call of the same kernel
/// and about the same length will do for one, whatever its streams.
int AutoPolicy::place(const Operation &call, long length, bool gpu_can_run) {
    if (++calls_ >= prices_due_ || figures_revision_ != ledger_.figures_revision()) update_prices();
    const bool relaxed = small_calls_ >= small_calls_to_relax && plan() == energy::AllOnCpu;
    const std::uint64_t kernel = tally_->fingerprint + gpu_can_run;
    const std::uint64_t signature = relaxed ? mixed(~kernel, size_class(length)) : signature_of(call, length, kernel);
    const auto era = [&] { return relaxed ? prices_revision_ : planner_.era(); };

    Precedent &precedent = precedents_[signature >> (64 - std::bit_width(precedents_.size() - 1))];
    if (precedent.signature == signature && precedent.era == era() && precedent.tally == tally_ &&
        precedent.samples == samples() && (precedent.small || !relaxed) && planner_.repeat(precedent.costs)) {
        call_saving_ = precedent.saving;
    } else {
        precedent = decide(call, length, gpu_can_run);
        precedent.signature = signature;
        precedent.era = era();
    }
    split_saving_ = precedent.split_saving;
    precedent.calls->add(length, precedent.awaited);
    small_calls_ = precedent.small ? small_calls_ + 1 : 0;
    return precedent.device;
}

AutoPolicy::Precedent AutoPolicy::decide(const Operation &call, long length, bool gpu_can_run) {
    highest_saving_ = highest_saving();
    auto [costs, split_saving, in_chunks] = quote(call, length, gpu_can_run);
    const bool awaited = returns_to_host(call);
    if (awaited && costs.gpu) *costs.gpu += planner_.prices().per_transfer;
    call_saving_ = Joules(std::abs((costs.cpu_beside_gpu - costs.gpu.value_or(costs.cpu_beside_gpu)).value()));

    planner_.note_traffic(machine_[gpu_].bytes_in + machine_[gpu_].bytes_out);
    list_uses(call, uses_);
    const energy::Planner::Decision decision = planner_.before_call(costs, uses_);
    if (decision.change) {
        note_change(*decision.change);
    } else if (machine_.journal().kept()) {
        const energy::Plan rival = plan() == energy::AllOnCpu ? energy::AllOnGpu : energy::AllOnCpu;
        machine_.journal().difference(rival == energy::AllOnCpu ? host : gpu_, planner_.accumulated(rival),
                                      planner_.threshold(rival));
    }
    return {.samples = samples(),
            .tally = tally_,
            .costs = decision.costs,
            .calls = &tally_->bands[energy::band_of(length)][decision.cheaper][decision.side],
            .saving = call_saving_,
            .split_saving = split_saving,
            .device = in_chunks && plan() != energy::AllOnCpu ? gpu_ : device_at(decision.side),
            .awaited = awaited,
            .small = decision.side == energy::HostSide && decision.cheaper == energy::HostSide &&
                     tally_->record->on[host].model.predict(length) < small_time};
}

void AutoPolicy::note_change(const energy::Planner::Change &change) {
    machine_.journal().difference(change.to == energy::AllOnCpu ? host : gpu_, change.accumulated, change.threshold);
    only_plan_ = calls_ == 1 ? std::optional(change.to) : std::nullopt;
    const bool opens = change.to != energy::AllOnCpu && opening_cost() > Joules();
    change_ = {change,
               text(plan_text(change.to), " would have saved ", cost_text(change.accumulated, settings_.objective),
                    ", more than the ", cost_text(change.threshold, settings_.objective), " asked for ",
                    opens ? "opening the GPU and " : "", "moving the data there and back")};
}

int AutoPolicy::place_copy(const Operation &fill_or_copy) {
    begin_if_large(fill_or_copy.arguments[0]);
    uses_.clear();
    for (const Argument &argument : fill_or_copy.arguments)
        uses_.push_back(use_of(*argument.stream, argument.layout, !uses_.empty(), uses_.empty()));
    return device_at(planner_.before_copy(uses_));
}

int AutoPolicy::place_store(const View &view) {
    begin_if_large(view);
    return device_at(planner_.before_store(use_of(*view.stream, view.layout, false, true)));
}

void AutoPolicy::host_access(const Stream &stream, long offset, long elements, bool writes) {
    energy::Use use = use_of(stream, offset, offset + elements - 1, elements, !writes, writes);
    use.one_element = elements == 1 && !writes;
    planner_.host_access(use);
}

void AutoPolicy::host_reads(const View &view) { planner_.host_access(use_of(*view.stream, view.layout, true, false)); }

/// A simulated GPU is still open when the program ends.
Seconds AutoPolicy::closing_time() const { return closing_time_.value_or(opening_time_.value_or(Seconds()) / 2); }

/// Where none was measured, it hopes for a quick one, so that a run tries the GPU if the choice is close.
Seconds AutoPolicy::whole_opening_time() const {
    const energy::Figure<Seconds> &figure = gpu_figures().open_time;
    if (figure.source == energy::Source::Profile) return figure.value;
    return opening_time_ ? *opening_time_ + closing_time() : known_opening_.value_or(figure.value / 2);
}

void AutoPolicy::price_again(const Tally &tally, const Calls &calls, energy::Side cheaper, energy::Side used,
                             energy::RunSummary &run) const {
    if (calls.count == 0) return;
    const auto length = static_cast<long>(calls.length / calls.count);
    const energy::CallCosts costs = costs_of(tally, length).costs;
    const Watts closed = cpu_power(tally) + opening_adds_ - gpu_figures().open.value + gpu_figures().idle.value;
    const Joules alone = tariff_.cost(closed, tally.record->on[host].model.predict(length)) * calls.count;
    std::array on{costs.cpu_beside_gpu * calls.count, costs.cpu_beside_gpu * calls.count};
    if (costs.gpu) on[energy::GpuSide] = *costs.gpu * calls.count + planner_.prices().per_transfer * calls.awaited;
    run.work += calls.length;
    run.forecasts[energy::AllOnCpu] += alone;
    run.forecasts[energy::AllOnGpu] += on[energy::GpuSide];
    run.forecasts[energy::EachWhereCheaper] += on[cheaper];
    run.modelled += used == energy::HostSide && only_plan_ != energy::EachWhereCheaper ? alone : on[used];
}

energy::RunSummary AutoPolicy::summary() const {
    const Watts waiting = resting_ + opening_adds_;
    const Joules opening = tariff_.cost(waiting, whole_opening_time());
    energy::RunSummary run{.modelled = planner_.actual_transfers() + (opening_time_ ? opening : Joules()),
                           .plan = advised_ ? advised_ : only_plan_,
                           .tried_gpu = opening_time_.has_value()};
    for (const energy::Plan plan : {energy::AllOnGpu, energy::EachWhereCheaper})
        run.forecasts[plan] = opening + planner_.transfers(plan);
    constexpr std::array sides{energy::HostSide, energy::GpuSide};
    for (const auto &[record, tally] : tallies_)
        for (const auto &[index, band] : tally.bands)
            for (const energy::Side cheaper : sides)
                for (const energy::Side used : sides) price_again(tally, band[cheaper][used], cheaper, used, run);

    const Seconds now = machine_.now();
    run.measured = run.modelled; // a product of energy and time is priced differently in each run
    if (settings_.objective == energy::Objective::Edp || now == Seconds()) return run;
    run.measured = tariff_.cost(ledger_.total_joules(now) / now, now);
    if (opening_time_ && !closing_time_)
        run.measured += tariff_.cost(waiting, std::max(whole_opening_time() - *opening_time_, Seconds()));
    return run;
}

void AutoPolicy::remember() {
    if (std::exchange(remembered_, true) || !experience_.enabled() || tallies_.empty() || gpu_ == host) return;
    // No GPU could have helped so short a run, and writing would be felt.
    if (!opening_time_ && machine_.now() < whole_opening_time() * least_share_worth_keeping) return;
    ledger_.settle();
    if (!is_distrusted_) {
        memory_.learn(summary());
        experience_.keep_plans(memory_);
        if (split_rule_.saved() != Joules()) experience_.keep_split_loss(Joules() - split_rule_.saved());
    }
    if (opening_time_) experience_.keep_opening(gpu_, *opening_time_ + closing_time());
    for (const auto &[record, tally] : tallies_) {
        for (int device = 0; device < machine_.size(); ++device) {
            const Account &account = record->on[device];
            const auto [samples, unused_runs] = tally.recalled[device];
            if (account.model.samples() == 0) continue;
            experience_.keep(tally.fingerprint, device, account,
                             account.model.samples() > samples ? 0 : unused_runs + 1);
        }
    }
    experience_.finish();
}

} // namespace sprat::runtime
