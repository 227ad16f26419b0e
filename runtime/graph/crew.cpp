#include "runtime/graph/crew.h"

namespace sprat::runtime {
namespace {

constexpr double surprising_ratio = 2;

bool yields(const Node *a, const Node *b) { return a->yields_to(*b); }
bool takes_all(const Node &node) { return node.assignment.company == Company::Alone; }

} // namespace

Seconds Crew::backlog() const {
    const Seconds now = shop_.machine.now();
    Seconds done, all_running;
    for (const Seat &seat : seats_) {
        if (!seat.node) continue;
        const auto &[device, company, time] = seat.node->assignment;
        done += std::min(now - seat.started, time.value_or(Seconds())) * part_for(company);
        all_running += time.value_or(Seconds());
    }
    if (!lanes_.are_apart) done = std::min(now - busy_since_, all_running);
    return running_ + queued() == 0 ? Seconds() : std::max(given_ - done, Seconds(1e-9));
}

void Crew::count(const Node &node, int change) {
    const auto &[device, company, time] = node.assignment;
    given_ += time.value_or(Seconds()) * (part_for(company) * change);
    wide_calls_ += takes_all(node) ? change : 0;
    unknown_calls_ += time ? 0 : change;
}

void Crew::enqueue(Node &node) {
    queue_.push_back(&node);
    std::ranges::push_heap(queue_, yields);
    count(node, 1);
}

void Crew::recall(std::vector<Node *> &nodes) {
    for (const Node *node : queue_) count(*node, -1);
    nodes.insert(nodes.end(), queue_.begin(), queue_.end());
    queue_.clear();
}

void Crew::dismiss(std::vector<Node *> &nodes) {
    recall(nodes);
    for (const Seat &seat : seats_) {
        if (!seat.node) continue;
        count(*seat.node, -1);
        nodes.push_back(seat.node);
    }
    seats_.clear();
    running_ = 0;
}

bool Crew::can_start_next() const {
    return next() && (running_ == 0 || (!runs_wide_ && !takes_all(*next()) && running_ < lanes_.count));
}

Crew::Seat &Crew::free_seat(bool wide) {
    const auto found =
        std::ranges::find_if(seats_, [&](const Seat &seat) { return !seat.node && seat.is_wide == wide; });
    if (found != seats_.end()) return *found;
    return seats_.emplace_back(shop_.machine[device_].device->make_lane(wide, bell_), shop_, wide);
}

void Crew::start_next() {
    std::ranges::pop_heap(queue_, yields);
    Node &node = *queue_.back();
    queue_.pop_back();
    count(node, -1);

    Operation &call = node.operation;
    Seat &seat = free_seat(takes_all(node));
    seat.bill = shop_.calls.choose_and_bill(call, device_, node.assignment.company);
    shop_.machine.journal().resume(call);
    seat.launcher.prepare(call, device_);
    if (seat.is_wide) seat.launcher.measure_share();
    seat.started = shop_.machine.now();
    seat.lane->start([&launcher = seat.launcher](Device &device) { launcher.launch(device); });

    seat.node = &node;
    count(node, 1);
    if (running_ == 0) busy_since_ = seat.started;
    seat.running_at_start = ++running_;
    runs_wide_ = seat.is_wide;
}

Crew::Ended Crew::collect() {
    for (int lane = 0; lane < std::ssize(seats_); ++lane) {
        Seat &seat = seats_[lane];
        if (!seat.node) continue;
        Ended ended{seat.node};
        try {
            const std::optional<Seconds> taken = seat.lane->poll();
            if (!taken) continue;
            seat.launcher.finish();
            ended.surprised = account_for(seat, lane, *taken);
        } catch (const DeviceFault &) {
            throw;
        } catch (const std::exception &) {
            ended.failure = std::current_exception();
        }
        count(*std::exchange(seat.node, nullptr), -1);
        --running_;
        busy_since_ = shop_.machine.now();
        return ended;
    }
    return {};
}

bool Crew::account_for(Seat &seat, int lane, Seconds taken) {
    Operation &call = seat.node->operation;
    const auto &[device, company, expected] = seat.node->assignment;
    const Seconds own = lanes_.stretch ? taken * 2 / (seat.running_at_start + running_) : taken;
    shop_.ledger.note_job(*seat.bill, device_, company, own,
                          seat.is_wide ? seat.launcher.spread().share : lanes_.share);
    CallRunner::count_whole(call, *seat.bill, device_);

    const Seconds end = lanes_.are_apart ? seat.started + taken : seat.lane->due().value_or(shop_.machine.now());
    shop_.machine.journal().begin(call);
    shop_.machine.journal().job(call, device_, lane, std::max(end - taken, seat.started),
                                std::min(end, shop_.machine.now()));
    return !expected || own > *expected * surprising_ratio || own * surprising_ratio < *expected;
}

Lane *Crew::first_due() const {
    Lane *first = nullptr;
    for (const Seat &seat : seats_)
        if (seat.node && seat.lane->due() && (!first || seat.lane->due() < first->due())) first = seat.lane.get();
    return first;
}

} // namespace sprat::runtime
