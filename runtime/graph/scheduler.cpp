#include "runtime/graph/scheduler.h"

#include "runtime/at_scope_end.h"
#include "runtime/placement/work.h"

namespace sprat::runtime {
namespace {

using namespace std::chrono_literals;

constexpr long adds_between_steps = 16;
constexpr std::size_t crowd_of_boxes = 2048; // of a stream's regions, each of which slows every call on it

// A GPU's lanes must be polled. The CPU's ring, but the window may have news.
constexpr auto polling_spin = 1ms, listening_sleep = 1ms;
constexpr auto polling_sleep = 50us;

bool is_crowded(const Argument &argument) {
    return argument.has_data() && argument.stream->coherence.boxes() > crowd_of_boxes;
}

void move_all(std::vector<Node *> &from, std::vector<Node *> &to) {
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
}

} // namespace

Scheduler::Scheduler(const Workshop &workshop, std::function<void(Operation &)> run_in_order, Blame blame)
    : shop_(workshop), run_in_order_(std::move(run_in_order)), blame_(std::move(blame)) {}

// ---- Taking operations ----

bool Scheduler::takes_while_busy(Queued queued) {
    if (gate_.stays_open(queued)) return add(queued[0]);
    advance({});
    return has_failed_; // nothing runs after a failure
}

bool Scheduler::add(Operation &operation) {
    while (std::ssize(crews_) < shop_.machine.size())
        crews_.emplace_back(shop_, static_cast<int>(crews_.size()), bell_);
    if (graph_.size() >= TaskGraph::capacity)
        advance([this] { return graph_.size() < TaskGraph::capacity - adds_between_steps; });
    if (has_failed_) return true;
    if (operation.kind == Operation::Kind::Call) shop_.calls.item_for(operation);
    if (!untidy_) untidy_.emplace(shop_.storage);
    gate_.note_added(operation, graph_.add(operation));
    ++unranked_;
    if (++added_ % adds_between_steps == 0) advance([] { return true; });
    return true;
}

// ---- The loop ----

bool Scheduler::advance(const std::function<bool()> &stop) {
    try {
        while (is_busy()) {
            const std::uint32_t rings = bell_;
            bool has_moved = false;
            shop_.recovery.surviving(
                [&] { has_moved = step(); },
                [this](int device, const std::string &note) { shop_.placement.device_failed(device, note); });
            if (has_failed_) dismiss();
            if (stop && stop()) break;
            if (!has_moved && is_busy()) await_job(rings);
        }
    } catch (const std::exception &) { // the scheduler's own, such as a lack of memory
        for (Crew &crew : crews_) crew.dismiss(held_);
        for (const Node &node : graph_.nodes()) has_failed_ = !blame_(node.operation);
        dismiss();
    }
    if (is_busy()) return true;
    untidy_.reset();
    assigner_.forget_sizes();
    return false;
}

void Scheduler::dismiss() {
    for (Crew &crew : crews_) crew.dismiss(held_);
    graph_.clear();
    failures_.clear();
    held_.clear();
    exclusive_.clear();
    assigning_.clear();
}

/// Returns whether anything has happened. After a GPU's fault it is called again, and finds that GPU closed.
bool Scheduler::step() {
    for (int gpu = host + 1; gpu < shop_.machine.size(); ++gpu)
        if (!shop_.machine[gpu].is_open()) crews_[gpu].dismiss(graph_.ready);
    bool has_moved = collect();
    if (blame_first_failure()) return true;
    reconsider_if_due();
    has_moved = has_moved || !graph_.ready.empty();
    assign_ready();
    if (!exclusive_.empty()) return run_exclusive() || has_moved;
    return start_jobs() || prefetch() || has_moved;
}

bool Scheduler::collect() {
    bool has_any = false;
    for (Crew &crew : crews_) {
        for (Crew::Ended ended; (ended = crew.collect()).node; has_any = true) {
            if (!ended.failure || attempt(*ended.node, [&] { std::rethrow_exception(ended.failure); }))
                finish(*ended.node);
            is_stale_ = is_stale_ || ended.surprised || crew.has_room();
            ++ended_since_review_;
        }
    }
    if (has_any || running() == 0) move_all(held_, graph_.ready);
    return has_any;
}

/// Ranking and assigning anew take time in proportion to the graph and the queues, so each waits for that many events.
void Scheduler::reconsider_if_due() {
    constexpr long rarity = 4;
    long queued = 0;
    for (const Crew &crew : crews_) queued += crew.queued();
    const bool ranks =
        unranked_ * rarity > graph_.size() || (is_stale_ && ended_since_ranking_ * rarity > graph_.size());
    if (!ranks && !(is_stale_ && ended_since_review_ * rarity > queued)) return;
    recall_queues();
    is_stale_ = false;
    ended_since_review_ = 0;
    if (!ranks) return;
    graph_.rank([this](Node &node) {
        return node.operation.kind == Operation::Kind::Call ? assigner_.weight_of(node.operation) : Seconds();
    });
    unranked_ = ended_since_ranking_ = 0;
}

void Scheduler::assign_ready() {
    if (graph_.ready.empty() && assigning_.empty()) return;
    assigner_.look_around();
    move_all(graph_.ready, assigning_);
    std::ranges::sort(assigning_, [](const Node *a, const Node *b) { return a->yields_to(*b); });
    while (!assigning_.empty()) {
        Node &node = *assigning_.back();
        assigning_.pop_back();
        assign(node, std::ssize(assigning_) + 1);
    }
}

/// What is brief is done at once.
void Scheduler::assign(Node &node, long ready) {
    Operation &operation = node.operation;
    if (!failures_.empty() && node.order > failures_.begin()->first) return held_.push_back(&node);
    if (operation.kind == Operation::Kind::Release) {
        graph_.finish(node); // first, since the stream's slot may be reused at once
        return run_in_order_(operation);
    }
    if (std::ranges::any_of(operation.arguments, is_crowded)) return exclusive_.push_back(&node);
    if (operation.kind != Operation::Kind::Call) {
        if (attempt(node, [&] { fill_or_copy(operation); })) finish(node);
        return;
    }
    if (!assigner_.can_place(operation)) return exclusive_.push_back(&node);
    const std::optional<Assignment> assignment = assigner_.assign(operation, ready, graph_.size());
    if (!assignment) return held_.push_back(&node);
    if (assignment->device != node.assignment.device) node.is_prefetched = false;
    node.assignment = *assignment;
    const Seconds time = std::max(assignment->time.value_or(brief_call), operation.record->on[host].mean_of_variants);
    if (assignment->device != host || time >= brief_call) return crews_[assignment->device].enqueue(node);
    shop_.machine.journal().begin(operation);
    if (attempt(node, [&] { shop_.calls.run_whole(operation, host); })) finish(node);
}

bool Scheduler::start_jobs() {
    bool has_any = false;
    for (bool has_more = true; has_more && exclusive_.empty(); has_any = has_any || has_more) {
        has_more = false; // one for each in turn, since moving a call's data keeps the others waiting
        for (Crew &crew : crews_) {
            if (!crew.can_start_next()) continue;
            attempt(*crew.next(), [&] { crew.start_next(); });
            has_more = true;
        }
    }
    most_running_ = std::max(most_running_, running());
    return has_any;
}

/// One call's inputs at a time, since a lane may have come free meanwhile.
bool Scheduler::prefetch() {
    for (int device = 0; device < shop_.machine.size(); ++device) {
        Node *node = crews_[device].next();
        if (!node || std::exchange(node->is_prefetched, true)) continue;
        const Operation &call = node->operation;
        shop_.machine.journal().resume(call);
        try {
            for (int i = 0; i < call.kernel->parameter_count; ++i)
                if (lacking_bytes(call, i, device) > 0 && call.kernel->parameters[i].element_size > 0)
                    shop_.storage.bring({call.arguments[i].stream, used_layout(call, i)}, device);
        } catch (const DeviceFault &) {
            throw;
        } catch (const Error &) { // NOLINT(bugprone-empty-catch): the call meets it again when it starts
        }
        return true;
    }
    return false;
}

/// Making room on a GPU, running in chunks and simplifying all move the data of other calls.
bool Scheduler::run_exclusive() {
    if (running() > 0) return false;
    Node &node = *exclusive_.back();
    exclusive_.pop_back();
    recall_queues(); // they may have been made for a GPU that this finds unfit
    untidy_.reset();
    const AtScopeEnd resume([this] { untidy_.emplace(shop_.storage); });
    Operation &operation = node.operation;
    const auto calls_on_cpu = [&] {
        return operation.kind == Operation::Kind::Call ? operation.record->on[host].calls : 0;
    };
    const long before = calls_on_cpu();
    try {
        run_in_order_(operation);
        if (node.lacked_room && calls_on_cpu() > before) assigner_.note_too_large(operation);
        calls_ += operation.kind == Operation::Kind::Call;
        graph_.finish(node);
    } catch (const Error &) {
        note_failure(node);
    }
    shop_.storage.settle_swaps();
    for (const Argument &argument : operation.arguments)
        if (is_crowded(argument)) shop_.storage.simplify(*argument.stream, host);
    return true;
}

void Scheduler::await_job(std::uint32_t rings) {
    Lane *first = nullptr;
    bool must_poll = false;
    for (const Crew &crew : crews_) {
        if (Lane *lane = crew.first_due(); lane && (!first || lane->due() < first->due())) first = lane;
        must_poll = must_poll || (crew.running() > 0 && !crew.lanes().rings);
    }
    if (first) return first->pass_time();
    if (!must_poll) return void(bell_.sleep_while(rings, listening_sleep));
    const bool has_spare_core = crews_[host].running() < crews_[host].lanes().count - 1 || crews_[host].running() == 0;
    if (!has_spare_core || std::chrono::steady_clock::now() - latest_end_ > polling_spin)
        bell_.sleep_while(rings, polling_sleep);
}

// ---- Single operations ----

/// Where what it reads, or else what it replaces, is now.
void Scheduler::fill_or_copy(Operation &operation) {
    const View &to = operation.arguments.front(), &from = operation.arguments.back();
    if (!to.has_data()) return;
    const Box box = Storage::footprint(from).box;
    int device = shop_.settings.policy == energy::Policy::Gpu ? shop_.placement.current() : host;
    for (int gpu = host + 1; gpu < shop_.machine.size(); ++gpu)
        if (!from.stream->coherence.holds(device, box) && from.stream->coherence.holds(gpu, box)) device = gpu;
    shop_.machine.journal().begin(operation);
    Access access(shop_.machine, shop_.storage);
    operation.kind == Operation::Kind::Copy ? access.copy(to, from, device)
                                            : access.fill(to, operation.launch.data(), device);
}

/// Returns whether `work()` returned. If not, the node has been seen to.
bool Scheduler::attempt(Node &node, const auto &work) {
    try {
        work();
        return true;
    } catch (const DeviceFault &) {
        graph_.ready.push_back(&node);
        throw;
    } catch (const OutOfMemory &) {
        node.lacked_room = node.assignment.device != host;
        exclusive_.push_back(&node);
    } catch (const LaunchRefused &) {
        exclusive_.push_back(&node);
    } catch (const std::exception &) {
        note_failure(node);
    }
    return false;
}

/// Inside a handler.
void Scheduler::note_failure(Node &node) {
    failures_.emplace(node.order, Failure{&node, std::current_exception()});
    recall_queues();
    move_all(exclusive_, graph_.ready);
}

bool Scheduler::blame_first_failure() {
    if (failures_.empty() || failures_.begin()->second.node != &graph_.nodes().front()) return false;
    const Failure failure = failures_.extract(failures_.begin()).mapped();
    try {
        std::rethrow_exception(failure.error);
    } catch (const std::exception &) {
        has_failed_ = !blame_(failure.node->operation);
    }
    finish(*failure.node);
    move_all(held_, graph_.ready);
    return true;
}

void Scheduler::recall_queues() {
    for (Crew &crew : crews_) crew.recall(graph_.ready);
}

void Scheduler::finish(Node &node) {
    if (node.operation.kind == Operation::Kind::Call) {
        ++calls_;
        shop_.placement.note_call_in_graph();
    }
    graph_.finish(node);
    ++ended_since_ranking_;
    latest_end_ = std::chrono::steady_clock::now();
}

int Scheduler::running() const {
    int count = 0;
    for (const Crew &crew : crews_) count += crew.running();
    return count;
}

std::vector<std::string> Scheduler::notes() const {
    if (calls_ == 0) return {};
    return {text(counted(calls_, "call was", "calls were"), " scheduled as a graph, up to ", std::max(most_running_, 1),
                 " at once; predictions are for one call at a time")};
}

} // namespace sprat::runtime
