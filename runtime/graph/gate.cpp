#include "runtime/graph/gate.h"

namespace sprat::runtime {
namespace {

using energy::Policy;

constexpr long full_patience = 256;    // in calls that gain, but each wait for the one before
constexpr long longest_interlude = 16; // of calls that do not gain
constexpr double least_width = 1.25, least_capacity = 1.4;
constexpr Seconds least_generated_call(2e-4);

/// On the processor where it is quickest, if it has been measured anywhere.
std::optional<Seconds> measured_time(const Operation &call) {
    std::optional<Seconds> least;
    for (const Account &account : call.record->on)
        if (account.model.samples() > 0)
            least = std::min(account.model.predict(call.length), least.value_or(Seconds(1e9)));
    return least;
}

} // namespace

bool Gate::can_be_put_off(const Operation &operation) {
    if (operation.failure) return false; // its caller waits
    return operation.kind != Operation::Kind::Call ||
           (product(operation.extent) > 0 && !(operation.kernel->flags & SPRAT_KERNEL_SORTS));
}

void Gate::note_added(Operation &operation, bool is_independent) {
    if (operation.kind != Operation::Kind::Call) return;
    if (!gains(operation))
        patience_ -= full_patience / longest_interlude;
    else
        patience_ = is_independent ? full_patience : patience_ - 1;
}

bool Gate::stays_open(Queued queued) {
    if (patience_ <= 0 || !can_be_put_off(queued[0])) return false;
    long calls = 0;
    for (long place = 0; place < queued.size() && calls < longest_interlude; ++place) {
        if (queued[place].kind != Operation::Kind::Call) continue;
        if (gains(queued[place])) return true;
        ++calls;
    }
    return calls < longest_interlude;
}

bool Gate::gains(Operation &call) {
    const Policy policy = shop_.settings.policy;
    if (policy == Policy::Aed || policy == Policy::Split) return false;
    if (shop_.machine.size() == 1 && shop_.machine[host].device->lanes().count == 1) return false;
    if (!call.variants && policy != Policy::Auto && policy != Policy::Heft) return false;
    shop_.calls.item_for(call);
    if (!call.variants && policy == Policy::Auto) return gains_from_more_processors(call);
    if (call.record->on[host].mean_of_variants >= brief_call) return true;
    const std::optional<Seconds> time = measured_time(call);
    return time ? *time >= brief_call : call.variants || call.record->on[host].model.predict(call.length) >= brief_call;
}

/// Generated code fills a processor by itself. So it gains only where the others together are not much slower.
bool Gate::gains_from_more_processors(const Operation &call) const {
    const Account &on_cpu = call.record->on[host];
    const Account *on_gpu = nullptr;
    int gpus = 0;
    for (int gpu = host + 1; gpu < shop_.machine.size(); ++gpu) {
        gpus += !shop_.placement.is_retired(gpu);
        if (!on_gpu && call.record->on[gpu].model.samples() > 0) on_gpu = &call.record->on[gpu];
    }
    if (!on_gpu || on_gpu->model.predict(call.length) < least_generated_call) return false;
    const bool may_fuse = call.kernel->fusion_count > 0 || call.kernel->repeated;
    if (on_gpu->calls > on_gpu->lone_calls || (may_fuse && on_gpu->calls < calls_to_find_fusions)) return false;
    const Seconds there = on_gpu->model.predict(call.length), here = on_cpu.model.predict(call.length);
    const Seconds best = std::min(here, there);
    return best >= least_generated_call && best / here + gpus * (best / there) >= least_capacity;
}

/// Whether the calls that would gain are clearly more than those on the longest path among them.
bool Gate::has_width(Queued queued) {
    if (is_always_wide) {
        patience_ = full_patience;
        return can_be_put_off(queued[0]);
    }
    if (pause_ > 0) {
        --pause_;
        return false;
    }
    std::array<int, Queued::capacity> depths{};
    touches_.resize(Queued::capacity);
    long seen = 0;
    int total = 0, deepest = 0;
    for (; seen < queued.size() && can_be_put_off(queued[seen]); ++seen) {
        Operation &operation = queued[seen];
        list_touches(operation, touches_[seen]);
        const auto conflicts = [&](const Touch &earlier) {
            return std::ranges::any_of(touches_[seen], [&](const Touch &own) { return own.conflicts_with(earlier); });
        };
        for (long earlier = seen - 1; earlier >= 0; --earlier)
            if (depths[earlier] > depths[seen] && std::ranges::any_of(touches_[earlier], conflicts))
                depths[seen] = depths[earlier];
        const bool counts = operation.kind == Operation::Kind::Call && !operation.done && gains(operation);
        total += counts;
        depths[seen] += counts;
        deepest = std::max(deepest, depths[seen]);
    }
    const bool is_wide = total > deepest * least_width;
    if (is_wide)
        patience_ = full_patience;
    else
        pause_ = seen / 2;
    return is_wide;
}

} // namespace sprat::runtime
