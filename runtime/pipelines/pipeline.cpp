#include "runtime/pipelines/pipeline.h"

#include "runtime/at_scope_end.h"
#include "runtime/pipelines/held_results.h"
#include "runtime/process.h"

#include <cstring>
#include <unistd.h>

namespace sprat::runtime {
namespace {

constexpr long most_pipeline_workers = 1024;
constexpr Seconds worth_a_thread(1e-5);
constexpr std::chrono::milliseconds onlookers_wait{1};

using Steady = std::chrono::steady_clock;

Seconds time_between(Steady::time_point start, Steady::time_point end) {
    return Seconds(std::chrono::duration<double>(end - start).count());
}

/// However `exit` is reached, it first destroys its thread's own objects.
struct LastWord {
    ~LastWord() { Pipeline::finish_earlier_items(); }
};

} // namespace

/// Holds the pipeline's lock, and says so to a signal handler that exits.
class Pipeline::Worker::Visit {
public:
    explicit Visit(Worker &worker) : lock(worker.pipeline_.mutex_, std::defer_lock) {
        is_under_way = true;
        lock.lock();
    }
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;
    ~Visit() {
        lock.unlock();
        is_under_way = false;
    }

    static inline thread_local constinit bool is_under_way = false;
    KeepErrno kept_errno;
    Lock lock;
};

Pipeline::Pipeline(Runtime &runtime, SpratSite site, std::span<const SpratStage> stages)
    : runtime_(runtime), usual_item_(worth_a_thread), tally_{site.sprat_file, site.sprat_line} {
    const bool is_serial = runtime.settings().ranks > 1; // their calls must come in one order
    for (const auto &[line, picks, replicate, batch] : stages) {
        if (replicate < 1 || batch < 1)
            throw Error(text("stage: '", replicate < 1 ? "replicate" : "batch", "' must be at least 1, but is ",
                             replicate < 1 ? replicate : batch),
                        {site.sprat_file, line});
        const auto within_limit = [](long count) { return std::min(count, most_pipeline_workers / 2); };
        Gate &gate = gates_.emplace_back();
        if (is_serial) {
            tally_.stages.push_back({line});
            continue;
        }
        gate.width = within_limit(within_limit(picks ? runtime.settings().threads : replicate) * within_limit(batch));
        if (batch > 1) gate.convoy = std::make_unique<Convoy>(runtime, within_limit(batch));
        has_batches_ = has_batches_ || batch > 1;
        most_workers_ += gate.width == 1 ? 1 : 2 * gate.width; // those that overtake need room to wait
        tally_.stages.push_back({line, gate.width});
    }
    most_workers_ = std::min(most_workers_, most_pipeline_workers);
}

void Pipeline::run(const std::function<void()> &serve) {
    const InRuntime in_outer_pipeline;
    serve_ = &serve;
    pthread_sigmask(SIG_SETMASK, nullptr, &signals_);
    start_ = Steady::now();
    if (runtime_.settings().explains()) start_in_run_ = runtime_.real_time();
    Worker &first = workers_.emplace_back(*this);
    first.is_first_ = true;
    first.item_ = 0;
    first.gate_ = 0;
    first.entered_ = start_;
    gates_[0].inside = 1;
    work(first);
    for (Worker &worker : workers_) worker.thread_.join(); // none starts once the source has closed

    const KeepErrno restore{source_errno_};
    add_to_report();
}

void Pipeline::add_to_report() {
    if (!runtime_.settings().explains() || std::exchange(is_reported_, true)) return;
    tally_.time = time_between(start_, Steady::now());
    for (std::size_t i = 0; i < gates_.size(); ++i)
        if (gates_[i].convoy) gates_[i].convoy->count(tally_.stages[i]);
    runtime_.pipelines().add(tally_);
}

void Pipeline::work(Worker &worker) {
    [[maybe_unused]] static thread_local const LastWord last_word;
    const AtScopeEnd restore([outer = std::exchange(current_, &worker)] { current_ = outer; });
    (*serve_)();
}

void Pipeline::finish_earlier_items() {
    if (Worker::Visit::is_under_way || process::InCall::active || InVariant::active || process::is_forked_child())
        return;
    for (Worker *worker = current_; worker; worker = worker->pipeline_.outer_)
        while (!worker->fail()) pause(); // an earlier item ends the process
}

// ---- With the lock ----

void Pipeline::leave_gate(Worker &worker, Time now) {
    if (!worker.gate_) return;
    worker.load_.end();
    const std::size_t index = *std::exchange(worker.gate_, std::nullopt);
    const Seconds busy = time_between(worker.entered_, now) - std::exchange(worker.held_, {});
    tally_.stages[index].busy += busy;
    worker.busy_ = index == 0 ? Seconds() : worker.busy_ + busy;
    Gate &gate = gates_[index];
    if (start_in_run_) {
        const auto in_run = [&](Time time) { return (*start_in_run_ + time_between(start_, time)).value(); };
        const Time from = std::max(worker.entered_, gate.drawn_until);
        gate.drawn_until = std::max(from, now);
        tally_.stages[index].spans.add(
            {in_run(from), in_run(gate.drawn_until), busy.value() / static_cast<double>(gate.width)});
    }
    --gate.inside;
    ++gate.passed;
    admit(gate);
}

void Pipeline::admit(Gate &gate) {
    if (gate.waiting.empty() || gate.inside == gate.width) return;
    const auto first = std::ranges::min_element(gate.waiting, {}, &Worker::item_);
    Worker &worker = **first;
    if (worker.item_ > failed_item_ || (gate.width == 1 && worker.item_ != gate.passed)) return;
    gate.waiting.erase(first);
    ++gate.inside;
    worker.is_called_ = true;
    worker.call_.notify_one();
}

bool Pipeline::are_items_quick() const { return usual_item_ < worth_a_thread && !has_batches_; }

void Pipeline::offer_source() {
    if (has_ended_ || (are_items_quick() && has_onlooker_)) return;
    if (idle_.empty()) return start_worker();
    Worker &worker = *idle_.back();
    idle_.pop_back();
    worker.is_called_ = true;
    worker.call_.notify_one();
}

/// If the system has no thread to give, those that there are will do.
void Pipeline::start_worker() {
    if (std::ssize(workers_) >= most_workers_) return;
    Worker &worker = workers_.emplace_back(*this);
    const bool has_started = worker.thread_.start("sprat-stage", [this, &worker] {
        pthread_sigmask(SIG_SETMASK, &signals_, nullptr); // it runs the program's own code
        work(worker);
    });
    if (!has_started) most_workers_ = 0;
}

/// Watches until items stop passing the source, and returns whether that is free.
bool Pipeline::look_on(Worker &worker, Lock &lock) {
    const Gate &source = gates_[0];
    const auto is_called = [&] { return worker.is_called_ || has_ended_; };
    has_onlooker_ = true;
    for (long seen = -1; seen != source.passed && !is_called();) {
        seen = source.passed;
        worker.call_.wait_for(lock, onlookers_wait, is_called);
    }
    has_onlooker_ = false;
    return source.inside == 0;
}

bool Pipeline::await_source(Worker &worker, Lock &lock) {
    const Gate &source = gates_[0];
    // Workers that queue behind each other with quick items would go on waking each other for ever.
    bool steps_back = worker.has_queued_ && are_items_quick() && source.passed > tally_.items;
    worker.has_queued_ = false;
    for (; !has_ended_ && (steps_back || source.inside > 0); steps_back = false) {
        worker.is_called_ = false;
        idle_.push_back(&worker);
        if (!has_onlooker_ && look_on(worker, lock))
            std::erase(idle_, &worker);
        else
            worker.call_.wait(lock, [&] { return worker.is_called_ || has_ended_; });
    }
    return !has_ended_;
}

void Pipeline::finish_item(Worker &worker, Time now) {
    leave_gate(worker, now);
    if (std::exchange(worker.item_, no_item) == no_item) return;
    usual_item_ += (worker.busy_ - usual_item_) / 8;
    ++tally_.items;
    if (runtime_.settings().explains()) tally_.latencies.add(time_between(worker.began_, now));
    if (awaiting_items_ > 0) item_ended_.notify_all();
}

void Pipeline::close_source() {
    has_ended_ = true;
    for (Worker &worker : workers_) worker.call_.notify_one();
}

void Pipeline::await_items_before(long item, Lock &lock) {
    ++awaiting_items_;
    item_ended_.wait(lock, [&] {
        return std::ranges::none_of(workers_, [&](const Worker &worker) { return worker.item_ < item; });
    });
    --awaiting_items_;
}

// ---- What a worker does ----

void Pipeline::Worker::enter(std::size_t gate, Time now) {
    gate_ = gate;
    entered_ = now;
    has_company_ = !pipeline_.are_items_quick() && pipeline_.most_workers_ > 1;
    if (has_company_) load_.begin(pipeline_.gates_[gate].appetite);
}

bool Pipeline::Worker::enter_stage(Variables variables) {
    Time now = Steady::now();
    Visit visit(*this);
    const std::size_t next = gate_.value_or(0) + 1;
    pipeline_.leave_gate(*this, now);
    if (next == 1) {
        pipeline_.variables_.clear();
        for (const auto &[address, size] : variables) {
            const auto *bytes = static_cast<const std::byte *>(address);
            pipeline_.variables_.insert(pipeline_.variables_.end(), bytes, bytes + size);
        }
        pipeline_.source_errno_ = visit.kept_errno.value;
        began_ = now;
        pipeline_.offer_source();
    }

    Gate &gate = pipeline_.gates_[next];
    is_called_ = false;
    gate.waiting.push_back(this);
    pipeline_.admit(gate);
    if (!is_called_) {
        has_queued_ = true;
        call_.wait(visit.lock, [&] { return is_called_ || item_ > pipeline_.failed_item_; });
        std::erase(gate.waiting, this);
        if (!is_called_) return false;
        now = Steady::now();
    }
    enter(next, now);
    if (gate.convoy) gate.convoy->expect_more();
    return true;
}

bool Pipeline::Worker::take_next_item(Variables variables) {
    if (gate_ == 0) return true; // there are no stages
    Time now = Steady::now();
    Visit visit(*this);
    pipeline_.finish_item(*this, now);
    Gate &source = pipeline_.gates_[0];
    const bool waits = source.inside > 0 || has_queued_;
    if (!pipeline_.await_source(*this, visit.lock)) {
        if (is_first_) pipeline_.await_items_before(no_item, visit.lock); // its header may have made what they use
        return false;
    }
    visit.kept_errno.value = pipeline_.source_errno_;
    source.inside = 1;
    item_ = source.passed;
    enter(0, waits ? Steady::now() : now);
    const std::byte *saved = pipeline_.variables_.data();
    for (const auto &[address, size] : variables) {
        std::memcpy(address, saved, size);
        saved += size;
    }
    return true;
}

void Pipeline::Worker::end_input() {
    Visit visit(*this);
    pipeline_.leave_gate(*this, Steady::now());
    pipeline_.source_errno_ = visit.kept_errno.value;
    item_ = no_item;
    pipeline_.close_source();
    pipeline_.item_ended_.notify_all();
    if (is_first_) pipeline_.await_items_before(no_item, visit.lock);
}

bool Pipeline::Worker::fail() {
    Visit visit(*this);
    if (item_ == no_item) return is_to_blame_;
    pipeline_.failed_item_ = std::min(pipeline_.failed_item_, item_);
    pipeline_.leave_gate(*this, Steady::now());
    pipeline_.close_source();
    pipeline_.await_items_before(item_, visit.lock);
    is_to_blame_ = std::exchange(item_, no_item) == pipeline_.failed_item_;
    if (is_to_blame_) pipeline_.add_to_report(); // the process may end before the loop does
    pipeline_.item_ended_.notify_all();
    return is_to_blame_;
}

long Pipeline::Worker::call(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments) {
    Runtime &runtime = pipeline_.runtime_;
    Convoy *convoy = gate_ && runs_abreast(kernel) ? pipeline_.gates_[*gate_].convoy.get() : nullptr;
    const auto make = [&](const SpratArgument *given) {
        if (!convoy) return runtime.call(site, kernel, given);
        held_ += convoy->call({site, &kernel, given});
        return 0L;
    };
    if (!has_awaited_result(kernel, arguments)) return make(arguments);
    if (!(convoy || (has_company_ && runtime.has_gpu())) || !HeldResults::suit(kernel, arguments))
        return runtime.call(site, kernel, arguments);
    HeldResults results(runtime, site, kernel, arguments);
    const long appended = make(results.arguments());
    results.deliver();
    return appended;
}

} // namespace sprat::runtime
