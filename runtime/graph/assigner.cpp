#include "runtime/graph/assigner.h"

#include "runtime/placement/work.h"

namespace sprat::runtime {
namespace {

using energy::Policy;

constexpr Seconds unknown_weight(1e-3);
constexpr double usual_wait = 0.5;       // of a backlog, since a call overtakes those of lower rank
constexpr double backlog_to_try_cpu = 4; // in calls: the CPU may be far slower, and others will wait for this one

} // namespace

void Assigner::look_around() {
    outlook_.tariff = shop_.ledger.tariff(shop_.settings.objective);
    outlook_.resting = shop_.ledger.resting_power();
}

bool Assigner::is_allowed(const Operation &call, int device) {
    Placement &placement = shop_.placement;
    if (!shop_.machine[device].is_open() || placement.is_retired(device)) return false;
    if (shop_.settings.policy == Policy::Cpu && device != host) return false;
    if (shop_.settings.policy == Policy::Gpu && device == host && placement.current() != host && may_fit(call) &&
        placement.can_run(placement.current(), call))
        return false;
    return (device == host || may_fit(call)) && placement.can_run(device, call);
}

bool Assigner::may_fit(const Operation &call) const {
    return !too_large_ || distinct_bytes(call.arguments) < *too_large_;
}

void Assigner::note_too_large(const Operation &call) {
    if (may_fit(call)) too_large_ = distinct_bytes(call.arguments);
}

bool Assigner::can_place(const Operation &call) {
    for (int device = 0; device < shop_.machine.size(); ++device)
        if (is_allowed(call, device)) return true;
    return false;
}

// ---- Times ----

std::optional<Seconds> Assigner::time_of(const Account &account, int device, Company company, long length) const {
    const auto known = [&](const energy::TimeModel &model) {
        return model.samples() >= (device == host ? 1 : 2) ? std::optional(model.predict(length)) : std::nullopt;
    };
    const std::optional<Seconds> alone = known(account.model), on_lane = known(account.lane_model);
    const LaneTraits &lanes = crews_[device].lanes();
    if (const auto &own = company == Company::Alone ? alone : on_lane; own || (!alone && !on_lane)) return own;
    if (!lanes.has_wide) return alone ? alone : on_lane;
    if (alone) return *alone * std::max(account.share / lanes.share, 1.0);
    return *on_lane / (account.kernel ? 2 : std::max(lanes.count / 2, 2)); // a hope, so that it is measured
}

std::optional<Assigner::Forecast> Assigner::forecast(const Operation &call, int device, Company company) {
    std::optional<Forecast> best;
    const auto consider = [&](const Account &account) {
        const std::optional<Seconds> time = time_of(account, device, company, call.length);
        if (time && (!best || *time < best->time)) best = {*time, &account};
    };
    if (call.variants)
        for (const Implementation *one : shop_.variants.usable(call, device)) consider(one->record->on[device]);
    else
        consider(call.record->on[device]);
    return best;
}

Seconds Assigner::weight_of(const Operation &call) {
    std::optional<Seconds> least;
    for (int device = 0; device < shop_.machine.size(); ++device)
        if (const auto found = shop_.machine[device].is_open() ? forecast(call, device, Company::OnLane) : std::nullopt)
            least = std::min(found->time, least.value_or(found->time));
    return least.value_or(unknown_weight);
}

/// One thread each for as many calls as there are, or all threads for one after another, whichever ends sooner.
Company Assigner::company_on_cpu(const Operation &call, long ready) {
    const Crew &crew = crews_[host];
    if (!crew.lanes().has_wide) return Company::OnLane;
    const long calls = ready + crew.running() + crew.queued();
    const auto narrow = forecast(call, host, Company::OnLane), wide = forecast(call, host, Company::Alone);
    if (!narrow || !wide) return calls < (call.variants ? 2 : crew.lanes().count) ? Company::Alone : Company::OnLane;
    constexpr double clear_gain = 1.1;
    const auto rounds = static_cast<double>(divide_up(calls, crew.lanes().count));
    return wide->time * static_cast<double>(calls) * clear_gain < narrow->time * rounds ? Company::Alone
                                                                                        : Company::OnLane;
}

// ---- The choice ----

energy::Offer Assigner::offer(const Operation &call, int device, Company company, const Forecast &forecast) const {
    const Crew &crew = crews_[device];
    const bool starts_at_once = crew.lanes().are_apart && company == Company::OnLane && crew.has_room();
    const double share = company == Company::OnLane ? crew.lanes().share : forecast.account->share;
    energy::Offer made{.processor = device,
                       .free_at = starts_at_once ? Seconds() : crew.backlog() * usual_wait,
                       .running = forecast.time,
                       .running_adds = shop_.ledger.added_power(*forecast.account, device, share),
                       .share = crew.part_for(company)};
    if (const long bytes = shop_.machine.size() > 1 ? lacking_bytes(call, device) : 0; bytes > 0) {
        const int gpu = std::max(device, host + 1);
        const energy::GpuFigures &figures = shop_.ledger.figures().gpu(energy::gpu_index(gpu));
        made.fetching = link_latency + link_time(shop_.ledger, gpu, bytes);
        made.fetching_adds = figures.transfer.value - figures.open.value;
    }
    return made;
}

std::optional<Assignment> Assigner::assign(const Operation &call, long ready, long pending) {
    const Company on_cpu = company_on_cpu(call, ready);
    const auto company = [&](int device) { return device == host ? on_cpu : Company::OnLane; };
    bool is_unknown_on_cpu = false;
    offers_.clear();
    outlook_.horizon = {};
    for (int device = 0; device < shop_.machine.size(); ++device) {
        outlook_.horizon = std::max(outlook_.horizon, crews_[device].backlog() * usual_wait);
        if (!is_allowed(call, device)) continue;
        if (const std::optional<Forecast> known = forecast(call, device, company(device)))
            offers_.push_back(offer(call, device, company(device), *known));
        else if (device == host)
            is_unknown_on_cpu = crews_[host].has_room();
        else if (crews_[device].has_room())
            return Assignment{device};
    }
    if (offers_.empty()) return is_unknown_on_cpu ? std::optional(Assignment{host, on_cpu}) : std::nullopt;

    const energy::Offer chosen = heft_.choose(offers_, outlook_);
    if (is_unknown_on_cpu && !crews_[host].is_learning() && chosen.finish() > chosen.running * backlog_to_try_cpu)
        return Assignment{host, Company::OnLane};
    if (shop_.settings.policy != Policy::Cpu) consider_opening(call, chosen, pending);
    return Assignment{chosen.processor, company(chosen.processor), chosen.running};
}

/// A closed GPU is taken to be like one that has been measured, or else to take no time at all.
void Assigner::consider_opening(const Operation &call, const energy::Offer &chosen, long pending) {
    int closed = host, open = 0;
    std::optional<Forecast> twin;
    for (int gpu = shop_.machine.size() - 1; gpu > host; --gpu) {
        const Account &account = call.record->on[gpu];
        if (account.model.samples() > 0) twin = {account.model.predict(call.length), &account};
        open += shop_.machine[gpu].is_open();
        if (!shop_.machine[gpu].opened_at && !shop_.placement.is_retired(gpu)) closed = gpu;
    }
    if (closed == host || !may_fit(call) || !shop_.placement.can_run(closed, call)) return;
    energy::Offer there = offer(call, closed, Company::OnLane, twin.value_or(Forecast{{}, &call.record->on[closed]}));
    there.fetching = {}; // data that has moved stays there
    const energy::GpuFigures &figures = shop_.ledger.figures().gpu(energy::gpu_index(closed));
    const Joules opening =
        outlook_.tariff.cost(outlook_.resting + figures.open.value - figures.idle.value, figures.open_time.value);
    if (heft_.opens(chosen, there, outlook_, open, pending, opening) && shop_.placement.open(closed)) look_around();
}

} // namespace sprat::runtime
