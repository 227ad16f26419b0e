#include "runtime/reporting/explanation.h"

#include <cmath>

namespace sprat::runtime {
namespace {

using energy::gpu_index;
using energy::GpuState;

constexpr std::size_t most_reported_spans = 512;

/// What the calls of one kernel were like.
struct Usage {
    const SpratKernel *code = nullptr;
    double shortest = HUGE_VAL, longest = 1;
};

std::map<const KernelRecord *, Usage> usages_of(const CallLog &log) {
    std::map<const KernelRecord *, Usage> usages;
    for (const CallLog::Stretch &stretch : log.stretches()) {
        for (const CallLog::Group &group : stretch.groups) {
            Usage &usage = usages[group.likeness.kernel];
            const double length = group.length / group.calls;
            usage = {group.code, std::min(usage.shortest, length), std::max(usage.longest, length)};
        }
    }
    return usages;
}

/// The curve reaches well past the lengths that ran, so that a crossing nearby shows.
Report::Model model_of(const Retrospect &run, const KernelRecord &kernel, const Usage &usage, int device) {
    constexpr double margin = 1024;
    const auto longest = static_cast<long>(usage.longest);
    const Watts power = run.power(device).resting() + run.working_surplus(kernel, *usage.code, device, longest);
    Report::Model model{run.machine[device].name, power.value()};
    const auto &samples = run.history.samples;
    for (auto at = samples.lower_bound({&kernel, device, 0}); at != samples.lower_bound({&kernel, device + 1, 0}); ++at)
        for (const auto &[length, seconds] : at->second.latest)
            if (seconds > 0) model.samples.push_back({static_cast<double>(length), seconds});
    const double first = std::exp2(std::floor(std::log2(std::max(1.0, usage.shortest / margin))));
    for (auto length = static_cast<long>(first);; length *= 2) {
        const auto at = static_cast<double>(length);
        model.fitted.push_back({at, kernel.on[device].model.predict(length).value()});
        if (at >= std::clamp(usage.longest * 16, 0x1p20, 0x1p60)) return model;
    }
}

void add_models(Report &report, const Retrospect &run) {
    const auto usages = usages_of(run.history.calls);
    auto reported = report.kernels.begin();
    for (const KernelRecord &kernel : run.ledger.records()) {
        std::vector<Report::Model> &models = (reported++)->models;
        const auto usage = usages.find(&kernel);
        if (usage == usages.end()) continue;
        for (int device = 0; device < run.machine.size(); ++device)
            if (run.can_run(kernel, *usage->second.code, device))
                models.push_back(model_of(run, kernel, usage->second, device));
    }
}

void add_measured_powers(Report &report, const Retrospect &run) {
    for (int device = 0; device < run.machine.size(); ++device) {
        if (const std::optional<Joules> metered = run.ledger.metered_joules(device, Seconds(report.seconds)))
            report.devices[device].metered_joules = metered->value();
        auto reported = report.kernels.begin();
        for (const KernelRecord &kernel : run.ledger.records()) {
            Report::Kernel::Use &use = (reported++)->uses[device];
            if (kernel.on[device].power.known()) use.watts = kernel.on[device].power.watts.value();
        }
    }
}

void add_movements(Report &report, const Retrospect &run) {
    constexpr std::array causes{"host", "kernel", "overlap", "exit", "host_on_cpu"};
    for (const History::Movement &moved : run.history.movements) {
        const bool crosses = moved.cause != History::Cause::Overlap && moved.device != host;
        const double seconds =
            crosses ? run.link_time(moved.device, moved.bytes, static_cast<double>(moved.count)).value() : 0;
        report.movements.push_back({causes[static_cast<int>(moved.cause)], run.machine[moved.device].name, moved.call,
                                    moved.parameter, moved.file, moved.line, moved.count, moved.bytes, seconds});
    }
    std::ranges::stable_sort(report.movements, std::greater(), &Report::Movement::bytes);
}

void add_differences(Report &report, const Retrospect &run) {
    for (int device = 0; device < run.machine.size(); ++device) {
        Report::Difference difference{run.machine[device].name};
        for (const History::Difference &point : run.history.devices[device].differences.items())
            difference.points.push_back({point.end, point.accumulated, point.threshold});
        if (!difference.points.empty()) report.differences.push_back(std::move(difference));
    }
}

/// A switch takes effect with the next call that changes processor.
void date_switches(Report &report, const History &history) {
    for (Report::Switch &move : report.switches) {
        const auto found = std::ranges::lower_bound(history.arrivals, move.call, {}, &std::pair<long, double>::first);
        move.seconds = found != history.arrivals.end() ? found->second : history.calls.time_near(move.call);
    }
}

/// What the models say that a device's work added to its idle draw.
std::vector<Report::Share> work_of(const Report &report, const Retrospect &run, int device) {
    std::map<const KernelRecord *, std::pair<Joules, Seconds>> predicted;
    for (const CallLog::Stretch &stretch : run.history.calls.stretches()) {
        for (const CallLog::Group &group : stretch.groups) {
            if (group.likeness.device != device) continue;
            const KernelRecord &kernel = *group.likeness.kernel;
            const long length = std::lround(group.length / group.calls);
            const Seconds time = kernel.on[device].model.predict(length) * group.calls;
            predicted[&kernel].first += run.working_surplus(kernel, *group.code, device, length) * time;
            predicted[&kernel].second += time;
        }
    }
    const Processor &processor = run.machine[device];
    std::vector<Report::Share> shares;
    for (const KernelRecord &kernel : run.ledger.records())
        if (const auto [joules, time] = predicted[&kernel]; time > Seconds(0))
            shares.push_back({"kernel", processor.name, kernel.name, (joules / time * kernel.on[device].time).value()});
    if (device == host || !processor.opened_at) return shares;

    const energy::GpuFigures &gpu = run.ledger.figures().gpu(gpu_index(device));
    Seconds transferring;
    for (const Report::Movement &moved : report.movements)
        if (moved.device == processor.name) transferring += Seconds(moved.seconds);
    const Watts open = draw(gpu, GpuState::Open);
    const Seconds held = processor.closed_at.value_or(Seconds(report.seconds)) - *processor.opened_at;
    shares.push_back(
        {"transfers", processor.name, "", ((draw(gpu, GpuState::Transferring) - open) * transferring).value()});
    shares.push_back({"open", processor.name, "", ((open - draw(gpu, GpuState::Closed)) * held).value()});
    return shares;
}

/// A meter gives only a device's total, so all that it drew beyond idling is shared out as the models suggest.
void add_shares(Report &report, const Retrospect &run) {
    const energy::Figures &figures = run.ledger.figures();
    double rest = report.joules;
    for (int device = 0; device < run.machine.size(); ++device) {
        std::vector<Report::Share> shares = work_of(report, run, device);
        std::erase_if(shares, [](const Report::Share &share) { return !(share.joules > 0); });
        double modelled = 0;
        for (const Report::Share &share : shares) modelled += share.joules;

        const double total = report.devices[device].joules;
        const Watts idle =
            device == host ? draw(figures.cpu, 0) : draw(figures.gpu(gpu_index(device)), GpuState::Closed);
        const double above_idle = total - idle.value() * report.seconds;
        const double working = shares.empty() ? 0 : above_idle > 0 ? above_idle : std::min(modelled, total);
        for (Report::Share &share : shares) share.joules *= working / modelled;
        shares.push_back({"idle", run.machine[device].name, "", total - working});
        report.shares.insert(report.shares.end(), shares.begin(), shares.end());
        rest -= total;
    }
    report.shares.push_back({"base", "", "", std::max(rest, 0.0)});
}

} // namespace

energy::MachinePower Retrospect::power(int device) const {
    energy::MachinePower power(ledger.figures(), machine.size() - 1);
    if (device != host) power.set_open(gpu_index(device), true);
    return power;
}

Watts Retrospect::working_surplus(const KernelRecord &kernel, const SpratKernel &code, int device, long length) const {
    const Account &account = kernel.on[device];
    const double share = device != host            ? 1
                         : kernel.variants.empty() ? machine[host].device->spread(code, length).share
                                                   : account.share;
    return ledger.kernel_power(account, device, share) - ledger.kernel_power(account, device, 0);
}

Seconds Retrospect::link_time(int device, double bytes, double crossings) const {
    return link_latency * crossings + energy::Bytes(bytes) / ledger.figures().gpu(gpu_index(device)).link.value;
}

bool Retrospect::can_run(const KernelRecord &kernel, const SpratKernel &code, int device) const {
    if (device == host || kernel.on[device].calls > 0) return true;
    return !(code.flags & (SPRAT_KERNEL_PRINTS | SPRAT_KERNEL_TASK)) && !kernel.on[device].refusal_noted &&
           machine[device].device->refusal(code).empty();
}

void explain(Report &report, const Retrospect &run) {
    add_measured_powers(report, run);
    add_models(report, run);
    add_movements(report, run);
    add_differences(report, run);
    date_switches(report, run.history);
    add_shares(report, run);
    report.hindsight = hindsight_of(report, run);
    report.timeline = timeline_of(report, run, most_reported_spans);
    if (!run.settings.trace_path.empty()) report.fine_timeline = timeline_of(report, run, History::most_spans);
}

} // namespace sprat::runtime
