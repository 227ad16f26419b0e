#pragma once

#include "runtime/graph/scheduler.h"
#include "runtime/reporting/report.h"
#include "runtime/streams/access.h"
#include "runtime/streams/stream_table.h"
#include "runtime/together/abreast.h"
#include "runtime/together/together.h"

namespace sprat::runtime {

/// Everything behind the window: it runs checked operations on the machine. Only the thread with the turn uses it.
class Engine {
public:
    Engine(const Settings &settings, Machine &machine, StreamTable &streams, Scheduler::Blame blame);
    Engine(const Engine &) = delete;
    Engine &operator=(const Engine &) = delete;
    ~Engine();

    /// Runs the first, and perhaps with it some of the others, which it marks as done. Or it puts the first off,
    /// to run beside others.
    void execute(Queued queued);
    /// Starts whatever the devices have held back.
    void flush();
    /// In a pipeline, each item's transfers wait only for its own calls, and any calls may run beside others.
    void begin_pipeline();
    void end_pipeline();
    /// Whether the host could use the stream without waiting for a launch. In a simulation that wait takes no time.
    bool is_at_rest(const Stream &stream, bool is_read);
    /// See Scheduler. While any operation is left, only the host's uses of a stream at rest may be called below.
    bool advance(const std::function<bool()> &stop) { return scheduler_.is_busy() && scheduler_.advance(stop); }

    /// Makes what a failed operation was to write valid nowhere.
    static void spoil(const Operation &operation, const Loss &loss);

    /// The settings have changed. Throws Error, with nothing done, if the policy is `gpu` and no GPU opens.
    void reconsider();

    /// Runs the first of calls that may run in any order, and perhaps in the same launch others, which it marks as
    /// done.
    void execute_abreast(std::span<Operation> calls);

    void read(const View &view, const void *dense);
    void write(const View &view, void *dense);
    void get(Stream &stream, long offset, void *value);
    void set(Stream &stream, long offset, const void *value);
    void write_back(Stream &stream);
    void release(Stream &stream);

    /// Until every device has finished its work.
    void wait();

    /// Closes the devices that exit handlers cannot use, after moving live streams off them. Throws no Error.
    void leave_fragile_devices();
    /// Closes all devices, which ends the run's accounts. Throws no Error.
    void close_devices();

    [[nodiscard]] Report report();
    [[nodiscard]] const Ledger &ledger() const { return ledger_; }

private:
    void surviving(const auto &work);
    void run_in_order(Queued queued);
    void perform(Queued queued);
    void add_milestones();
    void note_pipelines(int count);
    void fill_or_copy(Operation &operation);
    void leave(int device);

    const Settings &settings_;
    Machine &machine_;
    StreamTable &streams_;
    Storage storage_{machine_};
    Recovery recovery_{machine_, storage_, streams_};
    Access access_{machine_, storage_};
    Ledger ledger_;
    Variants variants_{settings_, machine_, ledger_};
    Placement placement_{settings_, machine_, ledger_, variants_};
    CallRunner calls_{settings_, machine_, storage_, recovery_, ledger_, placement_, variants_};
    Together together_{settings_, machine_, calls_, ledger_};
    Abreast abreast_{machine_, storage_, calls_, ledger_, placement_};
    Scheduler scheduler_;
    int pipelines_ = 0;
    pthread_t latest_caller_{};
};

} // namespace sprat::runtime
