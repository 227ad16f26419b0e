// What the policy `auto` makes of splitting a call, and of running one in chunks.

#include "runtime/pieces/rows.h"
#include "runtime/placement/auto_policy.h"
#include "runtime/placement/work.h"

namespace sprat::runtime {
namespace {

constexpr Seconds split_overhead(4e-5); // the processors wait for each other, and exchange halos
constexpr double worthwhile_split = 0.92;

} // namespace

// ---- Prices ----

AutoPolicy::Quote AutoPolicy::costs_of(const Tally &tally, long length) const {
    Quote quote{whole_costs(tally, length)};
    energy::CallCosts &costs = quote.costs;
    if (!costs.gpu) {
        const std::optional<Joules> chunks = chunks_cost(tally, length);
        quote.in_chunks = chunks && *chunks < costs.cpu_beside_gpu;
        if (quote.in_chunks) costs.cpu_beside_gpu = *chunks;
    } else if (const std::optional<Joules> split = split_cost(tally, length);
               split && *split < std::min(*costs.gpu, costs.cpu_beside_gpu) * worthwhile_split) {
        quote.split_saving = *costs.gpu - *split;
        if (split_rule_.is_hopeful()) costs.gpu = split;
    }
    return quote;
}

Watts AutoPolicy::shared_power(const Tally &tally) const { return gpu_power(tally) + cpu_power(tally) - resting_; }

bool AutoPolicy::is_long_enough_to_split(const KernelRecord &record, long length) const {
    return std::ranges::all_of(std::array{host, gpu_}, [&](int device) {
        return record.on[device].model.samples() > 0 && record.on[device].model.predict(length) >= split_overhead;
    });
}

std::optional<Joules> AutoPolicy::split_cost(const Tally &tally, long length) const {
    const Account &on_cpu = tally.record->on[host], &on_gpu = tally.record->on[gpu_];
    if (!tally.may_split || !is_long_enough_to_split(*tally.record, length)) return std::nullopt;
    const energy::SharedCall call{{&on_cpu.model, &on_gpu.model}, length};
    Seconds time = call.time(call.balanced());
    if (on_gpu.calls > on_gpu.lone_calls) { // it runs together with others, and split it would lose what that gains
        if (on_gpu.alone.length == 0) return std::nullopt;
        time = time * std::max(on_gpu.alone.time / on_gpu.model.predict(static_cast<long>(on_gpu.alone.length)), 1.0);
    }
    return tariff_.cost(shared_power(tally), time + split_overhead);
}

std::optional<Joules> AutoPolicy::chunks_cost(const Tally &tally, long length) const {
    if (!tally.gpu_can_run || tally.chunk_bytes == 0) return std::nullopt;
    const energy::TimeModel &model = tally.record->on[gpu_].model;
    const auto elements = static_cast<double>(length);
    const Seconds computing = model.samples() > 0 ? model.predict(length) : Seconds();
    const Joules crossing = planner_.prices().transfer(static_cast<long>(tally.chunk_bytes * elements));
    const Seconds measured = std::ranges::min(tally.chunk_paces) * elements;
    return std::max({tariff_.cost(gpu_power(tally), computing), crossing, tariff_.cost(resting_, measured)});
}

// ---- Splitting ----

Way AutoPolicy::way_for(const Operation &call, int device) {
    if (device != host && !may_fit(call.length)) return Way::Chunks;
    const bool may_yet_fuse = met_proposals_ && call.record->on[device].calls < calls_to_find_fusions;
    if (device != host && split_saving_ > Joules() && !may_yet_fuse) {
        const bool was_hopeful = split_rule_.is_hopeful();
        const energy::SharedCall shared{{&call.record->on[host].model, &call.record->on[gpu_].model}, call.length};
        const Joules move = planner_.prices().transfer(crossing_bytes(call)) * shared.balanced().front();
        if (split_rule_.admits(split_saving_, move)) {
            if (!was_hopeful) update_prices();
            return Way::Split;
        }
    }
    if (is_splitting()) charge_gathering(call, device);
    return Way::Whole;
}

/// A whole call has to fetch the other processor's rows of what split calls wrote.
void AutoPolicy::charge_gathering(const Operation &call, int device) {
    long bytes = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (Stream *stream = call.arguments[i].stream; stream && std::exchange(stream->is_divided, false))
            bytes += lacking_bytes(call, i, device);
    settle_split(Joules() - planner_.prices().transfer(bytes));
}

/// What other calls have not divided, a whole call might have had to fetch as well.
void AutoPolicy::before_split(const Operation &call) {
    const energy::CallCosts costs = whole_costs(tallies_.at(call.record), call.length);
    const auto fetching = [&](int device) {
        long bytes = 0;
        for (int i = 0; i < call.kernel->parameter_count; ++i)
            if (const Stream *stream = call.arguments[i].stream; stream && !stream->is_divided)
                bytes += lacking_bytes(call, i, device);
        return planner_.prices().transfer(bytes);
    };
    whole_cost_ = costs.cpu_beside_gpu + fetching(host);
    if (costs.gpu) whole_cost_ = std::min(whole_cost_, *costs.gpu + fetching(gpu_));
    split_start_ = machine_.now();
}

void AutoPolicy::after_split(const Operation &call) {
    settle_split(whole_cost_ - tariff_.cost(shared_power(tallies_.at(call.record)), machine_.now() - split_start_));
}

void AutoPolicy::settle_split(Joules saved) {
    const bool was_hopeful = split_rule_.is_hopeful();
    split_rule_.settle(saved);
    if (was_hopeful && !split_rule_.is_hopeful()) update_prices();
}

// ---- Chunks ----

void AutoPolicy::note_no_room(const Operation &call) {
    Tally &tally = tallies_.at(call.record);
    tally.too_long = std::min(tally.too_long, call.length);
    tally.chunk_bytes =
        runs_in_chunks(call) ? static_cast<double>(crossing_bytes(call)) / static_cast<double>(call.length) : 0;
    update_prices();
}

bool AutoPolicy::wants_chunks(const Operation &call) const {
    return call.way == Way::Chunks || costs_of(tallies_.at(call.record), call.length).in_chunks;
}

void AutoPolicy::after_chunks(const Operation &call, Seconds taken) {
    std::array<Seconds, 2> &paces = tallies_.at(call.record).chunk_paces;
    paces = {paces[1], taken / static_cast<double>(call.length)};
    update_prices();
}

void AutoPolicy::chunks_failed(const Operation &call) {
    tallies_.at(call.record).chunk_bytes = 0;
    update_prices();
}

} // namespace sprat::runtime
