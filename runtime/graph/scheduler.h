#pragma once

#include "runtime/graph/assigner.h"
#include "runtime/graph/gate.h"

namespace sprat::runtime {

/// Runs independent operations at once, on the lanes of all the processors.
///
/// The thread with the turn does all but the launches: it keeps the graph, assigns what is ready, moves the data and
/// keeps the accounts. So nothing else in the runtime needs a lock, and a lane sees only the memory of its own call.
class Scheduler {
public:
    /// Is called inside a handler, for the operation that failed. Returns whether others may still run.
    using Blame = std::function<bool(const Operation &)>;

    /// `run_in_order` is the engine's own way, for when nothing else is running.
    Scheduler(const Workshop &workshop, std::function<void(Operation &)> run_in_order, Blame blame);

    [[nodiscard]] bool is_busy() const { return graph_.size() > 0; }

    /// Puts off the first of them, or else finishes all that it has put off and returns false.
    bool takes(Queued queued) {
        return is_busy() ? takes_while_busy(queued) : gate_.opens_for(queued) && add(queued[0]);
    }

    void expect_independent_calls(bool does) { gate_.is_always_wide = does; }
    /// Goes on until `stop()`, if that is given. Returns whether any operation is left.
    bool advance(const std::function<bool()> &stop);

    /// Waits for the jobs that are running, and drops all else.
    void dismiss();

    /// For the report.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    bool takes_while_busy(Queued queued);
    bool add(Operation &operation);

    bool step();
    bool collect();
    void reconsider_if_due();
    void assign_ready();
    void assign(Node &node, long ready);
    bool start_jobs();
    bool run_exclusive();
    bool prefetch();
    void await_job(std::uint32_t rings);

    void fill_or_copy(Operation &operation);
    bool attempt(Node &node, const auto &work);
    void note_failure(Node &node);
    bool blame_first_failure();
    void recall_queues();
    void finish(Node &node);
    [[nodiscard]] int running() const;

    Workshop shop_;
    std::function<void(Operation &)> run_in_order_;
    Blame blame_;
    Gate gate_{shop_};
    TaskGraph graph_;
    Futex bell_ = 0;
    std::deque<Crew> crews_;
    Assigner assigner_{shop_, crews_};
    std::optional<Storage::Untidy> untidy_;

    struct Failure {
        Node *node;
        std::exception_ptr error;
    };

    // A node that waits for no other is in just one of these, or in the graph's `ready`, or with a crew.
    std::map<long, Failure> failures_; ///< by order. Each is told once all before it have ended, as in a serial run
    std::vector<Node *> assigning_;
    std::vector<Node *> held_;      ///< until a job ends, and more is known
    std::vector<Node *> exclusive_; ///< they need the engine's own way
    long unranked_ = 0, ended_since_review_ = 0, ended_since_ranking_ = 0;
    std::chrono::steady_clock::time_point latest_end_;
    bool is_stale_ = false;   ///< the queues were made on forecasts that have proved wrong
    bool has_failed_ = false; ///< for good
    long added_ = 0, calls_ = 0;
    int most_running_ = 0;
};

} // namespace sprat::runtime
