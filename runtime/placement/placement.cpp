#include "runtime/placement/placement.h"

#include "runtime/error.h"
#include "runtime/pieces/rows.h"
#include "runtime/placement/work.h"

#include <cstdio>
#include <utility>

namespace sprat::runtime {

using energy::gpu_index;
using energy::Policy;

Placement::Placement(const Settings &settings, Machine &machine, Ledger &ledger, Variants &variants)
    : settings_(settings), machine_(machine), ledger_(ledger), variants_(variants),
      power_(settings.profile.figures, machine.size() - 1), rule_(machine.size()), candidates_(machine.size()) {
    for (int gpu = host + 1; gpu < machine.size(); ++gpu) candidates_[gpu].retired = machine[gpu].is_other_ranks;
    follow_policy();
}

void Placement::follow_policy() {
    current_ = settings_.policy == Policy::Gpu ? open_any_gpu() : host;
    restart_rule();
    auto_.reset();
    if (settings_.policy == Policy::Auto && machine_.size() > 1) auto_.emplace(settings_, machine_, ledger_);
    for (int device = host + 1; device < machine_.size(); ++device)
        if (auto_ && candidates_[device].retired) auto_->retire(device);
    for (int device = host + 1; device < machine_.size() && opens_every_gpu(settings_.policy); ++device)
        if (!candidates_[device].retired) try_open(device);
    share_among_open_gpus();
    if (calls_ > 0 && notes_.size() < most_notes)
        notes_.push_back(text("from call ", calls_, " the policy was ", name(settings_.policy), ", and the objective ",
                              name(settings_.objective)));
}

void Placement::share_among_open_gpus() {
    std::vector devices{host};
    for (int gpu = host + 1; gpu < machine_.size(); ++gpu)
        if (machine_[gpu].is_open() && !candidates_[gpu].retired && (!auto_ || auto_->gpu() == gpu))
            devices.push_back(gpu);
    sharing_.set_devices(std::move(devices));
}

int Placement::open_any_gpu() {
    std::string why = machine_.why_no_gpu();
    for (int device = host + 1; device < machine_.size(); ++device) {
        if (machine_[device].is_other_ranks) continue;
        const std::optional<std::string> problem =
            candidates_[device].retired ? machine_[device].name + " has failed, or was closed" : try_open(device);
        if (!problem) return device;
        if (why.empty()) why = *problem;
    }
    throw Error("SPRAT_POLICY is gpu, but there is no GPU to use: " + why, {}, SPRAT_DEVICE_FAILED);
}

std::optional<std::string> Placement::try_open(int device) {
    try {
        machine_.open(device);
    } catch (const Error &error) {
        candidates_[device].retired = true;
        return notes_.emplace_back(text(machine_[device].name, " failed to open: ", error.what()));
    }
    if (device != host) power_.set_open(gpu_index(device), true);
    return std::nullopt;
}

bool Placement::open(int gpu) {
    if (machine_[gpu].is_open()) return true;
    const Seconds start = machine_.now();
    if (try_open(gpu)) {
        if (auto_) auto_->retire(gpu);
        return false;
    }
    if (auto_ && auto_->gpu() == gpu) auto_->note_opened(machine_.now() - start);
    share_among_open_gpus();
    return true;
}

/// A task that only a CUDA variant applies to goes to a GPU under every policy.
int Placement::place_off_host(const Operation &call) {
    if (current_ != host && can_run(current_, call)) return current_;
    std::string_view why = "no GPU can be used";
    for (int gpu = host + 1; gpu < machine_.size(); ++gpu) {
        if (is_retired(gpu) || !open(gpu)) continue;
        if (can_run(gpu, call)) return gpu;
        why = variants_.obstacle(call, gpu);
    }
    throw Error(text("only CUDA variants apply to this call of the task, but ", why), {}, SPRAT_DEVICE_FAILED);
}

int Placement::place_automatically(Operation &call, long length) {
    const bool may_leave = can_run(auto_->gpu(), call);
    const int device = auto_->place(call, length, may_leave);
    if (device == host && current_ == host) return host;
    if (!may_leave || (device == host && !auto_->may_fit(length)) || !open(device)) return host;
    if (device != current_) note_automatic_switch(device, call.name);
    if (!can_run(device, call)) return host; // once open, a GPU may know of more reasons
    call.way = auto_->way_for(call, device);
    return device;
}

int Placement::place_split(Operation &call) {
    if (!sharing_.has_gpu()) return host;
    std::string_view why = why_unsplit(call);
    for (const int device : sharing_.devices())
        if (!can_run(device, call) && why.empty()) why = "a GPU cannot run it";
    if (why.empty()) {
        call.way = Way::Split;
        return sharing_.devices().back();
    }
    call.record->division.why_whole = why;
    return place_unsplit(call);
}

/// Under `split` and `heft` it goes where it costs least with what it has to fetch, until fetching would have paid.
int Placement::place_unsplit(Operation &call) {
    call.way = Way::Whole;
    if (automatic()) return auto_->gpu();
    if (!sharing_.has_gpu()) return host;
    struct Choice {
        int device;
        Joules running, fetching;
    };
    const auto choice = [&](int device) {
        const int link = gpu_index(device == host ? sharing_.devices().back() : device);
        const energy::Bytes lacking(static_cast<double>(lacking_bytes(call, device)));
        return Choice{device, call_cost(device, call, *call.record, call.length, tariff()),
                      power_.transfer_cost(link, lacking, tariff())};
    };
    Choice nearest = choice(host), cheapest = nearest;
    for (const int gpu : sharing_.devices().subspan(1)) {
        if (!can_run(gpu, call)) continue;
        const Choice there = choice(gpu);
        if (there.running + there.fetching < nearest.running + nearest.fetching) nearest = there;
        if (there.running < cheapest.running) cheapest = there;
    }
    Joules &passed_up = call.record->division.passed_up;
    passed_up += nearest.running - cheapest.running;
    if (passed_up < cheapest.fetching - nearest.fetching) return nearest.device;
    passed_up = {};
    return cheapest.device;
}

bool Placement::divides(const Operation &fill_or_copy) const {
    constexpr long least_bytes = 1L << 20;
    const View &to = fill_or_copy.arguments.front(), &from = fill_or_copy.arguments.back();
    if (to.layout.length() * to.stream->element_size < least_bytes || !sharing_.has_gpu()) return false;
    if (automatic() ? !auto_->is_splitting() || !from.stream->is_divided : settings_.policy != Policy::Split)
        return false;
    return (&to == &from || (to.stream != from.stream && to.layout.extent == from.layout.extent)) && lines_up(to);
}

void Placement::before_split(const Operation &call) {
    if (automatic()) auto_->before_split(call);
}

void Placement::after_split(const Operation &call) {
    if (automatic()) auto_->after_split(call);
}

void Placement::note_no_room(const Operation &call) {
    if (automatic()) auto_->note_no_room(call);
}

bool Placement::wants_chunks(const Operation &call) const {
    return settings_.policy != Policy::Aed && runs_in_chunks(call) && (!automatic() || auto_->wants_chunks(call));
}

void Placement::after_chunks(const Operation &call, Seconds taken) {
    if (automatic()) return auto_->after_chunks(call, taken);
    // Finding again that it does not fit would cost an upload, so that is done only now and then.
    constexpr long calls_between_tries = 64;
    KernelRecord::Division &division = call.record->division;
    division.cramped_length =
        division.chunked % calls_between_tries == 0 ? std::numeric_limits<long>::max() : call.length;
}

void Placement::chunks_failed(const Operation &call) {
    call.record->division.cramped_length = std::numeric_limits<long>::max();
    if (automatic()) auto_->chunks_failed(call);
}

void Placement::note_automatic_switch(int device, const char *kernel) {
    if (std::optional<AutoPolicy::Change> change = auto_->take_change())
        return apply({current_, device, change->figures.accumulated, change->figures.threshold}, calls_, kernel,
                     std::move(change->reason));
    apply({current_, device, auto_->call_saving()}, calls_, kernel, "this call is cheaper there");
}

int Placement::place_copy(const Operation &fill_or_copy) {
    if (!automatic()) return current_;
    const int device = auto_->place_copy(fill_or_copy);
    return open(device) ? device : host;
}

int Placement::place_store(const View &view) {
    if (!automatic()) return current_;
    const int device = auto_->place_store(view);
    return open(device) ? device : host;
}

int Placement::place(Operation &call, KernelRecord &record, long length) {
    const SpratKernel &kernel = *call.kernel;
    call.way = Way::Whole;
    if (call.variants && variants_.usable(call, host).empty()) return ++calls_, place_off_host(call);
    if (settings_.policy == Policy::Heft && length > 0) return ++calls_, current_ = place_unsplit(call);
    if ((automatic() || settings_.policy == Policy::Split) && length > 0) {
        const int device = automatic() ? place_automatically(call, length) : place_split(call);
        ++calls_;
        return device;
    }
    if (const std::optional<energy::Switch> decision = std::exchange(pending_, std::nullopt)) {
        if (try_open(decision->to)) {
            rule_.move_to(current_);
        } else {
            apply(*decision, calls_, kernel.name, {});
        }
    }
    ++calls_;
    if (length >= record.division.cramped_length) call.way = Way::Chunks;
    return can_run(current_, call) ? current_ : host;
}

void Placement::apply(const energy::Switch &decision, long call, const char *kernel, std::string reason) {
    current_ = decision.to;
    ++switch_count_;
    if (switches_.size() < most_recorded_switches) switches_.push_back({call, kernel, decision, std::move(reason)});
}

bool Placement::can_run(int device, const Operation &call) {
    if (call.variants ? !variants_.usable(call, device).empty() : device == host) return true;
    if (device == host) return false;
    // What the program itself rules out is worth a note, but no warning.
    std::string_view intended = call.kernel->flags & SPRAT_KERNEL_PRINTS ? "it prints" : "", why = intended;
    if (why.empty())
        why = is_task(*call.kernel) ? variants_.obstacle(call, device) : machine_[device].device->refusal(*call.kernel);
    if (why.empty() && !call.variants) return true;
    if (why.empty()) why = intended = "no CUDA variant applies";
    if (!std::exchange(call.record->on[device].refusal_noted, true)) {
        notes_.push_back(text("kernel ", call.record->name, " cannot run on ", machine_[device].name, ": ", why));
        if (settings_.policy == Policy::Gpu && intended.empty())
            std::fprintf(stderr, "SPRAT_POLICY: warning: %s; it runs on the CPU\n", notes_.back().c_str());
    }
    return false;
}

void Placement::after_call(const Operation &call, KernelRecord &record, int device, long length,
                           std::span<const Operand> operands) {
    if (settings_.policy != Policy::Aed || machine_.size() == 1 || device != current_ || pending_) return;
    if (figures_revision_ != ledger_.figures_revision()) power_.set_figures(ledger_.figures());
    figures_revision_ = ledger_.figures_revision();
    const energy::Tariff prices = tariff();
    const auto cost_there = [&](int other) -> std::optional<Joules> {
        if (candidates_[other].retired || !can_run(other, call)) return std::nullopt;
        return call_cost(other, call, record, length, prices);
    };
    const auto cost_of_move = [&](int other, Joules tau) {
        note_use(other, operands);
        const Joules threshold = move_cost(other, tau, prices);
        machine_.journal().difference(other, tau, threshold);
        return threshold;
    };
    pending_ = rule_.after_call(call_cost(device, call, record, length, prices), cost_there, cost_of_move);
    if (pending_)
        for (Stream *stream : candidates_[pending_->to].streams)
            stream->copies[pending_->to].awaited = stream->copies[pending_->to].changed;
    for (int other = 0; other < machine_.size(); ++other)
        if (rule_.at_zero(other)) forget_uses(other);
}

Joules Placement::call_cost(int device, const Operation &call, const KernelRecord &record, long length,
                            const energy::Tariff &tariff) {
    const Account &account = record.on[device];
    const energy::TimeModel *model = &account.model;
    double share = 1;
    if (device == host) {
        share = current_ == host || call.variants
                    ? account.share
                    : machine_[host].device->spread(*call.kernel, product(call.extent)).share;
    } else if (model->samples() == 0) {
        // Were it priced by the estimate, each twin of a GPU that proved slow would be opened in turn.
        for (int twin = host + 1; twin < machine_.size(); ++twin)
            if (record.on[twin].model.samples() > model->samples()) model = &record.on[twin].model;
    }
    return tariff.cost(power_.with(device, ledger_.kernel_power(account, device, share)), model->predict(length));
}

Joules Placement::move_cost(int to, Joules tau, const energy::Tariff &tariff) {
    Candidate &candidate = candidates_[to];
    candidate.highest_tau = std::max(candidate.highest_tau, tau);
    Joules cost = to == host ? Joules() : power_.opening_cost(gpu_index(to), tariff);
    const bool in_full = machine_.journal().kept();
    for (auto next = candidate.streams.begin(); next != candidate.streams.end() && (in_full || cost < tau); ++next) {
        const Stream &stream = **next;
        const auto lacking_in = [&](int memory) {
            // What was being changed when the program came here will soon be stale elsewhere. Until then going back
            // would look free: LU would return before each large call, never to run one.
            const Region &used = stream.copies[to].used;
            const long elements =
                stream.copies[current_].awaited ? used.volume() : stream.coherence.transfers_for(memory, used);
            return energy::Bytes(static_cast<double>(elements * stream.element_size));
        };
        // From one GPU to another, data crosses both links.
        if (to != host) cost += power_.transfer_cost(gpu_index(to), lacking_in(to), tariff);
        if (current_ != host) cost += power_.transfer_cost(gpu_index(current_), lacking_in(host), tariff);
    }
    return cost;
}

void Placement::note_use(int device, std::span<const Operand> operands) {
    constexpr std::size_t most_boxes = 16;
    for (const Operand &operand : operands) {
        Stream *stream = operand.used.stream;
        if (!stream) continue;
        Region &used = stream->copies[device].used;
        stream->copies[device].changed = operand.target || (stream->copies[device].changed && !used.empty());
        if (used.is(stream->coherence.whole())) continue;
        if (used.empty()) candidates_[device].streams.push_back(stream);
        used.add(footprint_in(stream->coherence.grid(), operand.used.layout).box);
        if (used.boxes().size() > most_boxes) used.assign(used.bounds());
    }
}

void Placement::forget_uses(int device) {
    for (Stream *stream : candidates_[device].streams) stream->copies[device].used.clear();
    candidates_[device].streams.clear();
}

void Placement::forget(Stream &stream) {
    if (auto_) auto_->forget(stream);
    for (int device = 0; device < machine_.size(); ++device) {
        stream.copies[device].awaited = false;
        if (stream.copies[device].used.empty()) continue;
        stream.copies[device].used.clear();
        std::erase(candidates_[device].streams, &stream);
    }
}

void Placement::out_of_memory(int device, const char *call, const std::string &why) {
    if (candidates_[device].turned_away.insert(call).second && notes_.size() < most_notes)
        notes_.push_back(text(call, " ran on the CPU instead: ", why));
}

void Placement::device_failed(int device, const std::string &note) {
    notes_.push_back(note);
    power_.set_open(gpu_index(device), false);
    retire(device);
    if (auto_) auto_->retire(device);
    share_among_open_gpus();
}

void Placement::note_closed(int device, Seconds taken) {
    if (auto_ && auto_->gpu() == device) auto_->note_closed(taken);
}

void Placement::remember() {
    if (auto_) auto_->remember();
}

void Placement::retire(int device) {
    candidates_[device].retired = true;
    if (current_ == device) current_ = host;
    share_among_open_gpus();
    restart_rule();
}

void Placement::restart_rule() {
    pending_.reset();
    rule_.move_to(current_);
    for (int other = 0; other < machine_.size(); ++other) forget_uses(other);
}

std::string Placement::why_not_opened(int device) const {
    if (settings_.policy == Policy::Gpu) return "the policy is gpu, and no independent tasks needed another";
    if (!energy::switches(settings_.policy)) return text("the policy is ", name(settings_.policy));
    if (auto_ && auto_->gpu() != device)
        return "the policy auto uses one GPU, the one that draws least, until independent calls would repay another";
    if (auto_ && auto_->remembers_cpu()) return "earlier runs of this input show that the CPU alone is cheapest";
    const Joules saving = auto_ ? auto_->highest_saving() : candidates_[device].highest_tau;
    const Joules opening = auto_ ? auto_->opening_cost() : power_.opening_cost(gpu_index(device), tariff());
    const char *unit = settings_.objective == energy::Objective::Time ? " s" : " J";
    return text("it would have saved at most ", rounded_text(saving.value()), unit, ", and a move costs ",
                rounded_text(opening.value()), unit, " plus transfers");
}

std::vector<std::string> Placement::notes() const {
    std::vector<std::string> notes = notes_;
    if (machine_.size() == 1) notes.push_back("everything ran on the CPU: " + machine_.why_no_gpu());
    for (int device = host + 1; device < machine_.size(); ++device) {
        const Processor &processor = machine_[device];
        const auto failed = [&](const std::string &note) { return note.starts_with(processor.name + " "); };
        if (processor.opened_at || processor.is_other_ranks || std::ranges::any_of(notes_, failed)) continue;
        notes.push_back(processor.name + " was not opened: " + why_not_opened(device));
    }
    return notes;
}

} // namespace sprat::runtime
