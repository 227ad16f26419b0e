#pragma once

#include "runtime/calls/queued.h"
#include "runtime/error.h"
#include "runtime/threads.h"

#include <mutex>
#include <utility>

namespace sprat::runtime {

/// The one queue of checked calls. It drains when it is full, when the host needs something, or after a short wait.
///
/// Whichever thread drains it holds the *turn*, which guards everything behind the window. Submitting needs no turn,
/// so the host goes on while a call runs in the background. In a program, the first Error of a queued call discards
/// the later ones, and is thrown by every use of the window from then on. Callers of a library must be able to go on,
/// so for them see `contain_failures`.
class Window {
public:
    /// Of a thread that wants the turn. One that later calls keep overtaking holds on to it, so that no more begin.
    enum class Readiness : std::uint8_t { Ready, Waiting, Overtaken };

    static constexpr std::uint64_t capacity = Queued::capacity;
    /// A full window keeps this many, so that no call runs without seeing those that might join it.
    static constexpr std::uint64_t look_ahead = 20;

    struct Runner {
        std::function<void(Queued)> execute;                        ///< the first of them
        std::function<void()> flush;                                ///< no more are coming for now
        std::function<void(const Operation &, const Loss &)> spoil; ///< what it was to write
        /// Sees to the operations that `execute` has put off, until `stop()`, if given. Returns whether any are left.
        std::function<bool(const std::function<bool()> &stop)> advance;
    };

    /// Without `timed`, nothing runs in the background, so a run is repeatable.
    Window(Runner runner, bool timed) : runner_(std::move(runner)), timed_(timed) {}
    Window(const Window &) = delete;
    Window &operator=(const Window &) = delete;
    ~Window();

    /// Queues what `describe(Operation &)` fills in, unless it throws. No other thread submits meanwhile.
    void submit(auto &&describe) {
        std::optional<Error> failure;
        std::unique_lock lock = await_room();
        Operation &operation = ring_[submitted_.load(std::memory_order_relaxed) % capacity];
        operation.done = false;
        operation.caller = pthread_self();
        describe(operation);
        const bool waits = operation.host_waits || immediate_;
        operation.failure = waits ? &failure : nullptr;
        const bool deferred = publish(waits);
        lock.unlock();
        if (!deferred)
            drain();
        else if (is_full())
            make_room();
        if (failure) throw Error(*failure);
    }

    class [[nodiscard]] Turn {
    public:
        explicit Turn(Window &window) : lock_(window.turn_mutex_) {
            window.run_submitted();
            window.advance({});
        }
        Turn(Window &window, const std::function<Readiness()> &readiness) { window.await_turn(lock_, readiness); }

    private:
        std::unique_lock<std::mutex> lock_;
        DefaultFloatingPoint environment_; // for the runtime's own arithmetic
    };

    /// Runs all that is queued, and keeps the turn. Call `check` before relying on its results.
    Turn take_turn() { return Turn(*this); }
    /// Starts all that is queued, and lets other threads have the turn until it is ready, which is asked with the turn.
    Turn take_turn_when(const std::function<Readiness()> &readiness) { return {*this, readiness}; }
    void check() const {
        if (failed_.load(std::memory_order_acquire)) throw_failure();
    }

    /// From now on a failure ends only its own call. If the caller is waiting it is told. What the call was to write
    /// is lost, which is an Error for whatever reads that.
    void contain_failures() { contains_ = true; }
    /// Likewise, but only until `end_containing`, which needs the turn and returns whether failures stop the window
    /// again.
    void begin_containing() { ++containing_; }
    bool end_containing() { return --containing_ == 0 && !contains_; }
    [[nodiscard]] bool is_containing_briefly() const { return containing_ > 0 && !contains_; }
    /// With the turn: the first failure that no caller waited for, since this was last asked.
    std::optional<Error> take_unreported() { return std::exchange(unreported_, std::nullopt); }

    /// With the turn, inside a handler: an operation that was put off has failed. Returns whether later ones may run.
    bool blame(const Operation &operation);

    /// With the turn: what has stopped the window.
    [[nodiscard]] const std::optional<Error> &failure() const { return failure_; }

    /// From now on each call runs before it returns.
    void stop_deferring() { immediate_ = true; }

private:
    enum Watcher : std::uint32_t { Absent, Watching, Parked, Stopping };

    std::unique_lock<std::mutex> await_room();
    bool publish(bool host_waits);
    [[nodiscard]] bool is_full() const {
        return submitted_.load(std::memory_order_relaxed) - finished_.load(std::memory_order_acquire) == capacity;
    }
    void make_room();
    void drain();
    void await_turn(std::unique_lock<std::mutex> &lock, const std::function<Readiness()> &readiness);
    void run_submitted() {
        if (finished_.load(std::memory_order_relaxed) != submitted_.load(std::memory_order_acquire)) run_each(0);
    }
    void run_each(std::uint64_t leaving);
    void advance(const std::function<bool()> &stop);
    void attempt(const Operation &operation, const auto &work);
    void note_failure(const Operation &operation, const Error &error);
    [[noreturn]] void throw_failure() const;
    bool rouse_watcher();
    void run_in_background();
    void watch();
    bool park(std::uint64_t seen);

    Runner runner_;
    const bool timed_;
    std::atomic<bool> immediate_ = false, contains_ = false;

    std::atomic<int> containing_ = 0;

    std::mutex submit_mutex_, turn_mutex_;
    std::array<Operation, capacity> ring_;
    // Counts of operations: finished_ <= started_ <= submitted_.
    std::atomic<std::uint64_t> finished_ = 0, started_ = 0, submitted_ = 0;
    std::atomic<std::uint64_t> deferred_ = 0; ///< up to the last one that its caller left in the window

    std::atomic<bool> has_work_ = false; ///< some that are `finished_` have only been put off
    std::atomic<int> wanting_turn_ = 0;  ///< threads that the watcher should give the turn to

    std::optional<Error> failure_, unreported_;
    std::atomic<bool> failed_ = false;

    Futex watcher_ = Absent;
    BackgroundThread thread_;
};

} // namespace sprat::runtime
