#include "runtime/accounts/ledger.h"

#include "energy/processor.h"

#include <utility>

namespace sprat::runtime {
namespace {

Seconds unpriced_time(const Account &account) {
    const energy::Line &line = account.model.line();
    return line.fixed * static_cast<double>(account.unpriced_calls) + line.per_element * account.unpriced_length;
}

} // namespace

Ledger::Ledger(Machine &machine, const energy::Figures &figures, bool sampling)
    : machine_(machine), given_(figures), figures_(figures), busy_(machine.size()), awaited_(machine.size()) {
    const energy::CpuFigures &cpu = figures.cpu;
    powers_.emplace_back(PowerAccount::Powers{cpu.idle, cpu.busy, cpu.idle}, figures.prefer_meters);
    for (int device = host + 1; device < machine.size(); ++device) {
        const energy::GpuFigures &gpu = figures.gpu(energy::gpu_index(device));
        powers_.emplace_back(PowerAccount::Powers{gpu.open, gpu.busy, gpu.transfer}, figures.prefer_meters);
    }
    if (sampling) start_sampling();
}

void Ledger::start_sampling() {
    if (!std::exchange(sampling_, true)) machine_.use_meters();
}

KernelRecord &Ledger::record_of(const SpratKernel &kernel) {
    KernelRecord *&record = index_[&kernel];
    if (record) return *record;
    const char *file = kernel.site.sprat_file;
    record = &records_.emplace_back(KernelRecord{kernel.name, file ? file : "", kernel.site.sprat_line, &kernel});
    open_accounts(*record, !(kernel.flags & SPRAT_KERNEL_TASK));
    return *record;
}

KernelRecord &Ledger::add_variant(KernelRecord &kernel, std::string name) {
    KernelRecord &record =
        variant_records_.emplace_back(KernelRecord{std::move(name), kernel.file, kernel.line, kernel.code});
    open_accounts(record, record.name.empty());
    for (int device = 0; device < machine_.size(); ++device) {
        record.on[device].kernel = &kernel.on[device];
        record.on[device].is_cold = device != host;
    }
    record.place = kernel.variants.size();
    kernel.variants.push_back(&record);
    return record;
}

/// Nothing is known of a variant's work, so it is guessed to stream its data, and any timing of it is believed.
void Ledger::open_accounts(KernelRecord &record, bool is_estimated) {
    const SpratKernel &kernel = *record.code;
    const energy::KernelWork work = is_estimated
                                        ? energy::KernelWork{kernel.operations, kernel.bytes, kernel.vectorised != 0}
                                        : energy::KernelWork{.bytes = sizeof(double)};
    for (int device = 0; device < machine_.size(); ++device) {
        const energy::Estimate estimate = machine_[device].device->estimate(work);
        const energy::Estimate trusting{estimate.line, std::numeric_limits<double>::infinity()};
        record.on.push_back({energy::TimeModel(is_estimated ? estimate : trusting), energy::TimeModel(trusting)});
    }
}

void Ledger::for_each_record(const auto &visit) {
    for (KernelRecord &record : records_) visit(record);
    for (KernelRecord &record : variant_records_) visit(record);
}

void Ledger::begin_launch(const Bill &bill, int device) {
    timing_ = bill.trial.contest != nullptr || bill.turn.is_trial;
    if (!sampling_ && !timing_) return;
    Device &driven = *machine_[device].device;
    before_call_ = driven.metered();
    for (const Bill::Item &item : bill.items())
        timing_ = (sampling_ && item.record->on[device].model.wants_sample(item.length)) || timing_;
    timing_ = timing_ && driven.start_timing();
    if (!timing_) bill.trial.abandon();
}

/// Calls `take(item, part)` with each item's part of `time`, in proportion to what the models expect of them.
void Ledger::share_out(const Bill &bill, int device, Seconds time, const auto &take) const {
    if (bill.items().size() == 1) return take(bill.items().front(), time);
    const auto expected = [&](const Bill::Item &item) {
        return item.record->on[device].model.predict(item.length) * static_cast<double>(item.calls);
    };
    Seconds total;
    for (const Bill::Item &item : bill.items()) total += expected(item);
    for (const Bill::Item &item : bill.items()) take(item, time * (expected(item) / total));
}

void Ledger::end_launch(const Bill &bill, int device, const SpratKernel &kernel, double share) {
    if (!sampling_ && !timing_) return;
    Device &driven = *machine_[device].device;
    if (timing_) {
        driven.stop_timing(kernel, bill.items().front().length);
        awaited_[device].bills.push_back(bill);
    }
    const std::optional<Metered> after = driven.metered();
    for (const Bill::Item &item : bill.items()) {
        Account &account = item.record->on[device];
        account.share = share;
        if (account.kernel) account.kernel->share = share;
        if (timing_ || after) continue;
        account.unpriced_calls += item.calls;
        account.unpriced_length += static_cast<double>(item.length) * item.calls;
    }
    if (after && before_call_)
        share_out(bill, device, after->computing - before_call_->computing,
                  [&](const Bill::Item &item, Seconds part) { charge(item.record->on[device], device, part); });
}

void Ledger::learn(const Bill &bill, int device, Seconds time) {
    if (bill.trial.contest) bill.trial.contest->record(bill.trial.entrant, time.value() / bill.trial.work);
    const bool is_metered = machine_[device].device->metered().has_value();
    share_out(bill, device, time, [&](const Bill::Item &item, Seconds part) {
        Account &account = item.record->on[device];
        const Seconds each = part / static_cast<double>(item.calls);
        teach(*item.record, device, Company::Alone, item.length, each, bill.turn);
        const energy::Sample sample{static_cast<double>(item.length), each};
        if (bill.items().size() == 1 && item.calls == 1 &&
            (sample.length != account.alone.length || each < account.alone.time))
            account.alone = sample;
        if (is_metered) return;
        charge(account, device, part);
        if (account.model.samples() > 2) price(account, device);
    });
}

void Ledger::teach(KernelRecord &record, int device, Company company, long length, Seconds time,
                   const energy::Tryouts::Turn &turn) {
    Account &account = record.on[device];
    if (std::exchange(account.is_cold, false)) return;
    (company == Company::Alone ? account.model : account.lane_model).record(length, time);
    if (Account *kernel = account.kernel; kernel && !turn.to_beat)
        kernel->mean_of_variants += (time - kernel->mean_of_variants) / 8;
    const bool speaks_for_kernel = company == Company::Alone || (account.kernel && account.model.samples() == 0);
    if (!speaks_for_kernel) return;
    if (Account *kernel = account.kernel) {
        if (turn.is_early) return; // or else a slow variant that is listed first would drive the program away
        time = std::min(time, turn.to_beat.value_or(time));
        kernel->model.record(length, time);
    }
    machine_.journal().sample(account.kernel ? record_of(*record.code) : record, device, length, time);
}

void Ledger::note_job(const Bill &bill, int device, Company company, Seconds time, double share) {
    const Bill::Item &item = bill.items().front();
    Account &account = item.record->on[device];
    teach(*item.record, device, company, item.length, time, bill.turn);
    const double usual = std::exchange(account.share, share);
    charge(account, device, time);
    if (company == Company::OnLane) account.share = usual;
    if (machine_[device].meter.poll()) learn_powers(device);
}

Watts Ledger::resting_power() const {
    Watts power = figures_.base.value;
    for (int device = 0; device < machine_.size(); ++device)
        power += machine_[device].is_open() ? powers_[device].resting().value : closed_power(device).value;
    return power;
}

energy::Tariff Ledger::tariff(energy::Objective objective) const {
    if (objective != energy::Objective::Edp) return energy::Tariff(objective);
    const Seconds now = machine_.now();
    return energy::Tariff(objective, total_joules(now), now);
}

void Ledger::collect(int device) {
    auto &[bills, first] = awaited_[device];
    if (first == bills.size()) return;
    const std::size_t before = first;
    for (; first < bills.size(); ++first) {
        const std::optional<Timing> timing = machine_[device].device->take_timing();
        if (!timing) break;
        learn(bills[first], device, timing->time);
    }
    if (first != before && machine_[device].meter.poll()) learn_powers(device);
    if (2 * first >= bills.size())
        bills.erase(bills.begin(), bills.begin() + static_cast<long>(std::exchange(first, 0)));
}

void Ledger::settle() {
    for_each_record([&](KernelRecord &record) {
        for (int device = 0; device < machine_.size(); ++device) price(record.on[device], device);
    });
    for (int device = 0; device < machine_.size(); ++device) machine_[device].meter.refresh();
}

void Ledger::charge(Account &account, int device, Seconds time) {
    if (!(time >= Seconds(0) && time <= Seconds(1e9))) return; // a broken timing
    account.time += time;
    if (account.kernel) account.kernel->time += time;
    account.busy += time * account.share;
    busy_[device] += time * account.share;
}

void Ledger::price(Account &account, int device) {
    charge(account, device, unpriced_time(account));
    account.unpriced_calls = 0;
    account.unpriced_length = 0;
}

void Ledger::learn_powers(int device) {
    const auto busy = [](const Account &account) { return account.busy + unpriced_time(account) * account.share; };
    std::vector<PowerAccount::Work> work;
    for_each_record([&](KernelRecord &record) {
        Account &account = record.on[device];
        work.push_back({&account.power, std::max(busy(account) - account.busy_before_window, Seconds())});
    });
    PowerAccount &powers = powers_[device];
    if (!powers.close_window(machine_[device].meter.tally(), transfer_time(device), work)) return;
    for_each_record([&](KernelRecord &record) { record.on[device].busy_before_window = busy(record.on[device]); });

    ++figures_revision_;
    if (device == host) {
        figures_.cpu.idle = powers.resting();
        return;
    }
    const int index = energy::gpu_index(device);
    energy::GpuFigures &gpu = figures_.particular_gpus[index] = given_.gpu(index);
    gpu.idle = closed_power(device);
    gpu.open = powers.resting();
    gpu.transfer = powers.transferring();
}

Seconds Ledger::transfer_time(int device) const {
    const Processor &processor = machine_[device];
    if (device == host) return {};
    if (const std::optional<Metered> metered = processor.device->metered()) return metered->transferring;
    const energy::Bytes moved(static_cast<double>(processor.bytes_in + processor.bytes_out));
    return moved / given_.gpu(energy::gpu_index(device)).link.value;
}

Ledger::Times Ledger::times(int device, Seconds now) const {
    const Processor &processor = machine_[device];
    const Seconds open = device == host        ? now
                         : processor.opened_at ? processor.closed_at.value_or(now) - *processor.opened_at
                                               : Seconds();
    // Estimates must fit in the time that there was.
    const Seconds busy = std::min(busy_[device], open), transferring = std::min(transfer_time(device), open - busy);
    return {now - open, open, {open - busy - transferring, busy, transferring}};
}

energy::Figure<Watts> Ledger::closed_power(int device) const {
    const energy::Figure<Watts> &given = device == host ? given_.cpu.idle : given_.gpu(energy::gpu_index(device)).idle;
    const std::optional<Watts> measured = machine_[device].meter.tally().before;
    return measured && !powers_[device].stands(given) ? energy::Figure<Watts>{*measured, energy::Source::Measured}
                                                      : given;
}

/// Until its meter has started, a GPU is only loading its driver. Other gaps are filled at the mean power.
std::optional<Joules> Ledger::metered_while_open(int device, Seconds open) const {
    const Processor &processor = machine_[device];
    const Tally &tally = processor.meter.tally();
    if (!tally.started || !processor.opened_at) return std::nullopt;
    const Seconds starting = std::min(*tally.started - *processor.opened_at, open), rest = open - starting;
    if (tally.covered <= rest / 2) return std::nullopt;
    return tally.before.value_or(closed_power(device).value) * starting + tally.energy * (rest / tally.covered);
}

Joules Ledger::joules(int device, Seconds now) const {
    const Times spent = times(device, now);
    return closed_power(device).value * spent.closed +
           powers_[device].joules(spent.in, metered_while_open(device, spent.open));
}

std::optional<Joules> Ledger::metered_joules(int device, Seconds now) const {
    const Times spent = times(device, now);
    const std::optional<Joules> while_open = metered_while_open(device, spent.open);
    if (!while_open) return std::nullopt;
    return *while_open + machine_[device].meter.tally().before.value_or(closed_power(device).value) * spent.closed;
}

std::string_view Ledger::energy_source(int device) const {
    const Processor &processor = machine_[device];
    const energy::Source given =
        device == host ? given_.cpu.power_source()
                       : given_.gpu(energy::gpu_index(device)).power_source(processor.opened_at.has_value());
    const bool metered =
        (given != energy::Source::Profile || given_.prefer_meters) && metered_joules(device, machine_.now());
    return metered ? processor.meter.source() : name(given);
}

Joules Ledger::total_joules(Seconds now) const {
    Joules total = figures_.base.value * now;
    for (int device = 0; device < machine_.size(); ++device) total += joules(device, now);
    return total;
}

} // namespace sprat::runtime
