// Turns the call log into the problem that energy/hindsight.h solves.

#include "runtime/reporting/explanation.h"

#include <cmath>

namespace sprat::runtime {
namespace {

using energy::GpuState;
using energy::Itinerary;
using energy::Outlay;
using energy::Route;

/// The call log's groups in order, each of which is a step.
class Steps {
public:
    explicit Steps(const CallLog &log) : log_(log) {
        for (const CallLog::Stretch &stretch : log.stretches()) {
            firsts_.push_back(groups.size());
            for (const CallLog::Group &group : stretch.groups) {
                groups.push_back(&group);
                calls += group.calls;
            }
        }
    }

    [[nodiscard]] std::size_t at(const CallLog::Place &place) const {
        const std::size_t stretch = log_.stretch_of(place.call);
        const std::vector<CallLog::Group> &among = log_.stretches()[stretch].groups;
        return firsts_[stretch] + (std::ranges::find(among, place.likeness, &CallLog::Group::likeness) - among.begin());
    }

    std::vector<const CallLog::Group *> groups;
    double calls = 0;

private:
    const CallLog &log_;
    std::vector<std::size_t> firsts_;
};

/// What it took to open and close a device in this run.
double opening_seconds(const History::Device &device) {
    double seconds = 0;
    for (const auto activity : {History::Activity::Opening, History::Activity::Closing})
        for (const History::Span &span : device.tracks[static_cast<int>(activity)].items()) seconds += span.busy;
    return seconds;
}

/// The time that no placement changes: the program's own code, and the runtime's.
Seconds host_time(const Report &report, const Retrospect &run) {
    if (report.simulated) return Seconds(0);
    double seconds = report.seconds;
    for (const Report::Kernel &kernel : report.kernels)
        for (const Report::Kernel::Use &use : kernel.uses) seconds -= use.seconds;
    for (const Report::Movement &moved : report.movements) seconds -= moved.seconds;
    for (const History::Device &device : run.history.devices) seconds -= opening_seconds(device);
    return Seconds(std::max(seconds, 0.0));
}

enum class HostTransfers { Counted, Free };

/// With `gpu` as the host, for a machine that has no other choice.
Itinerary itinerary_of(const Retrospect &run, const Steps &steps, int gpu, Seconds hosts_time,
                       HostTransfers hosts = HostTransfers::Counted) {
    const energy::Watts closed = run.power(host).resting(), open = run.power(gpu).resting();
    const auto work = [&](const CallLog::Group &group, int device) {
        const KernelRecord &kernel = *group.likeness.kernel;
        const long length = std::lround(group.length / group.calls);
        const energy::Watts resting = device == host ? closed : open;
        Outlay outlay = Outlay::of(resting + run.working_surplus(kernel, *group.code, device, length),
                                   kernel.on[device].model.predict(length) * group.calls);
        outlay += Outlay::of(resting, hosts_time * (group.calls / steps.calls));
        return outlay;
    };
    Itinerary itinerary{.open_surplus = open - closed};
    for (const CallLog::Group *group : steps.groups) itinerary.steps.push_back({work(*group, host)});
    if (steps.groups.empty()) itinerary.steps.push_back({Outlay::of(closed, hosts_time)});
    if (gpu == host) return itinerary;

    const energy::Watts transferring = run.power(gpu).with_gpu(energy::gpu_index(gpu), GpuState::Transferring);
    const auto transfer = [&](const CallLog::Traffic &traffic) {
        return Outlay::of(transferring, run.link_time(gpu, traffic.bytes, traffic.crossings));
    };
    const Seconds expected = run.ledger.figures().gpu(energy::gpu_index(gpu)).open_time.value;
    const Seconds taken(opening_seconds(run.history.devices[gpu]));
    itinerary.opening = Outlay::of(open, run.machine[gpu].closed_at ? taken : expected);
    for (std::size_t index = 0; index < steps.groups.size(); ++index) {
        const CallLog::Group &group = *steps.groups[index];
        Itinerary::Step &step = itinerary.steps[index];
        for (const CallLog::Flow &flow : group.flows)
            step.flows.push_back({steps.at(flow.from), transfer(flow.traffic)});
        if (!run.can_run(*group.likeness.kernel, *group.code, gpu)) continue;
        step.on_gpu = work(group, gpu);
        if (hosts == HostTransfers::Counted) *step.on_gpu += transfer(group.with_host);
    }
    return itinerary;
}

/// Nothing unless the run used this GPU and no other.
std::optional<Route> route_taken(const Steps &steps, int gpu) {
    Route taken;
    for (const CallLog::Group *group : steps.groups) {
        if (group->likeness.device != gpu && group->likeness.device != host) return std::nullopt;
        taken.push_back(group->likeness.device == gpu);
    }
    return std::count(taken.begin(), taken.end(), true) > 0 ? std::optional(taken) : std::nullopt;
}

/// A mere estimate of one GPU would be held against the timings of another.
bool passed_over(const Report &report, int gpu) {
    return !report.devices[gpu].opened && std::ranges::count(report.devices, true, &Report::Device::opened) > 1;
}

bool failed_to_open(const Report &report, int gpu) {
    const Report::Device &device = report.devices[gpu];
    return !device.opened && std::ranges::any_of(report.notes, [&](const std::string &note) {
        return note.starts_with(device.name + " failed to open");
    });
}

} // namespace

Report::Hindsight hindsight_of(const Report &report, const Retrospect &run) {
    const energy::Tariff tariff(run.settings.objective, Joules(report.joules), Seconds(report.seconds));
    const Steps steps(run.history.calls);
    const Seconds hosts_time = host_time(report, run);

    Report::Hindsight found;
    std::optional<Joules> least, least_ideal;
    const auto consider = [&](const Itinerary &itinerary, const Route &route, int gpu, std::string name) {
        const Outlay outlay = outlay_of(itinerary, route);
        if (!name.empty()) found.others.push_back({std::move(name), outlay.time.value(), outlay.energy.value()});
        if (least && outlay.cost(tariff) >= *least) return;
        least = outlay.cost(tariff);
        found.seconds = outlay.time.value();
        found.joules = outlay.energy.value();
        found.calls.clear();
        for (const Report::Device &device : report.devices) found.calls.emplace_back(device.name, 0);
        for (std::size_t index = 0; index < steps.groups.size(); ++index)
            found.calls[route[index] ? gpu : host].second += std::lround(steps.groups[index]->calls);
    };

    const Itinerary alone = itinerary_of(run, steps, host, hosts_time);
    consider(alone, Route(alone.steps.size()), host, "cpu");
    for (int gpu = host + 1; gpu < run.machine.size() && !steps.groups.empty(); ++gpu) {
        if (failed_to_open(report, gpu) || passed_over(report, gpu)) continue;
        const Itinerary itinerary = itinerary_of(run, steps, gpu, hosts_time);
        if (const Route all = gpu_route(itinerary); std::count(all.begin(), all.end(), true) > 0)
            consider(itinerary, all, gpu, run.machine[gpu].name);
        consider(itinerary, energy::hindsight(itinerary, tariff), gpu, "");

        const Itinerary undisturbed = itinerary_of(run, steps, gpu, hosts_time, HostTransfers::Free);
        const Outlay ideal = outlay_of(undisturbed, energy::hindsight(undisturbed, tariff));
        if (!least_ideal || ideal.cost(tariff) < *least_ideal) {
            least_ideal = ideal.cost(tariff);
            found.undisturbed = {"", ideal.time.value(), ideal.energy.value()};
        }
        if (const std::optional<Route> taken = route_taken(steps, gpu)) consider(itinerary, *taken, gpu, "run");
    }
    return found;
}

} // namespace sprat::runtime
