#pragma once

#include "runtime/pipelines/convoy.h"
#include "runtime/pipelines/host_load.h"

#include <cerrno>
#include <csignal>
#include <deque>

namespace sprat::runtime {

/// The program's own, which the runtime's system calls would change.
struct KeepErrno {
    ~KeepErrno() { errno = value; }
    int value = errno;
};

/// One run of a `pipeline` loop; see abi.h.
///
/// The source and the stages are gates, which workers pass with their items. Waking a thread costs far more than a
/// short stage, so while items are quick one worker carries them all, and another only looks on in case it should
/// block.
class Pipeline {
public:
    using Variables = std::span<const SpratVariable>;
    class Worker;
    class InRuntime;

    /// Throws Error if an option is out of range.
    Pipeline(Runtime &runtime, SpratSite site, std::span<const SpratStage> stages);

    /// Calls `serve` on this thread and on as many others as can be kept busy, and returns when all have ended.
    void run(const std::function<void()> &serve);

    /// This thread's, or null.
    static Worker *worker() { return current_; }
    /// This thread is to end the process. If it has an item, the earlier ones finish first, as in a serial loop.
    static void finish_earlier_items();

private:
    using Time = std::chrono::steady_clock::time_point;
    using Lock = std::unique_lock<std::mutex>;
    static constexpr long no_item = std::numeric_limits<long>::max();

    struct Gate {
        long width = 1;
        long inside = 0, passed = 0;
        Time drawn_until; ///< the end of its latest span in the timeline
        std::vector<Worker *> waiting;
        std::unique_ptr<Convoy> convoy; ///< of a batched stage
        Appetite appetite;
    };

    void work(Worker &worker);
    void leave_gate(Worker &worker, Time now);
    void admit(Gate &gate);
    [[nodiscard]] bool are_items_quick() const;
    void offer_source();
    void start_worker();
    bool look_on(Worker &worker, Lock &lock);
    bool await_source(Worker &worker, Lock &lock);
    void finish_item(Worker &worker, Time now);
    void close_source();
    void add_to_report();
    void await_items_before(long item, Lock &lock);

    static inline thread_local constinit Worker *current_ = nullptr;

    Runtime &runtime_;
    Worker *outer_ = current_; ///< whose item runs this loop
    Time start_;
    std::optional<Seconds> start_in_run_; ///< set if the stages are to be in the timeline
    std::deque<Gate> gates_;              ///< the first is the source's
    long most_workers_ = 1;
    bool has_batches_ = false;
    const std::function<void()> *serve_ = nullptr;
    sigset_t signals_{}; ///< that the program has blocked

    std::mutex mutex_;
    std::deque<Worker> workers_;
    std::vector<Worker *> idle_;
    std::condition_variable item_ended_;
    int awaiting_items_ = 0;
    bool has_ended_ = false, has_onlooker_ = false, is_reported_ = false;
    long failed_item_ = no_item; ///< the first. No later one enters another stage
    Seconds usual_item_;         ///< its time in the stages
    std::vector<std::byte> variables_;
    int source_errno_ = 0; ///< follows the source, like them
    PipelineTally tally_;
};

class Pipeline::Worker {
public:
    explicit Worker(Pipeline &pipeline) : pipeline_(pipeline) {}

    [[nodiscard]] bool is_first() const { return is_first_; }
    /// Returns false if an earlier item has failed, so that this one must go no further.
    [[nodiscard]] bool enter_stage(Variables variables);
    /// Returns false if there are no more.
    [[nodiscard]] bool take_next_item(Variables variables);
    void end_input();
    /// Its item will not go on. Waits for the earlier ones, and returns whether none of them failed.
    bool fail();

    /// As Runtime::call. In a batched stage it goes with those of other items, if the kernel allows it.
    long call(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments);

private:
    friend class Pipeline;
    friend class InRuntime;
    class Visit;

    void enter(std::size_t gate, Time now);

    Pipeline &pipeline_;
    bool is_first_ = false;
    long item_ = no_item;
    std::optional<std::size_t> gate_; ///< that it is inside
    bool is_called_ = false;          ///< from a list of those that wait
    bool has_queued_ = false;         ///< with its item, at some gate
    bool is_to_blame_ = false;
    bool has_company_ = false; ///< other threads are likely to have items
    HostLoad load_;
    Time began_, entered_;
    Seconds busy_, held_; ///< with its item so far; waiting for a batch in this stage
    std::condition_variable call_;
    BackgroundThread thread_;
};

/// While it lives, this thread is not in a stage's own code.
class Pipeline::InRuntime {
public:
    InRuntime() = default;
    InRuntime(const InRuntime &) = delete;
    InRuntime &operator=(const InRuntime &) = delete;
    ~InRuntime() {
        if (appetite_) worker_->load_.begin(*appetite_);
    }

private:
    Worker *worker_ = current_;
    Appetite *appetite_ = worker_ ? worker_->load_.end() : nullptr;
};

} // namespace sprat::runtime
