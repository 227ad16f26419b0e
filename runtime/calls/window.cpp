#include "runtime/calls/window.h"

#include "runtime/race_detector.h"

#include <thread>

namespace sprat::runtime {
namespace {

// A call starts within twice this. While calls keep coming, the watcher wakes this often and is never signalled.
constexpr std::chrono::microseconds short_wait{500};

} // namespace

Window::~Window() {
    watcher_ = Stopping;
    watcher_.wake();
    thread_.join();
}

std::unique_lock<std::mutex> Window::await_room() {
    check();
    std::unique_lock lock(submit_mutex_);
    while (is_full()) {
        lock.unlock();
        make_room();
        lock.lock();
    }
    race_detector::take_over(finished_);
    return lock;
}

/// Returns whether the operation may stay in the window.
bool Window::publish(bool host_waits) {
    const std::uint64_t count = submitted_.load(std::memory_order_relaxed) + 1;
    race_detector::hand_over(submitted_);
    submitted_.store(count, std::memory_order_release);
    if (host_waits) return false;
    if (!timed_) return true;
    deferred_ = count;
    return watcher_ == Watching || rouse_watcher();
}

void Window::drain() {
    const Turn turn(*this);
    check();
}

void Window::await_turn(std::unique_lock<std::mutex> &lock, const std::function<Readiness()> &readiness) {
    const auto is_ready = [&] { return readiness() == Readiness::Ready; };
    constexpr std::chrono::microseconds brief{200}, longest_nap{500};
    const DefaultFloatingPoint environment;
    for (const auto start = std::chrono::steady_clock::now();;) {
        ++wanting_turn_;
        lock = std::unique_lock(turn_mutex_);
        --wanting_turn_;
        has_work_ = true; // so that the watcher does not park before `advance` has said
        run_submitted();
        do advance([&] { return timed_ || is_ready(); }); // a simulation's time passes only there
        while (readiness() == Readiness::Overtaken);
        if (is_ready()) return;
        lock.unlock();
        const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
        if (waited < brief)
            std::this_thread::yield();
        else
            std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 16, longest_nap));
    }
}

void Window::make_room() {
    ++wanting_turn_;
    const std::lock_guard turn(turn_mutex_);
    --wanting_turn_;
    const DefaultFloatingPoint environment;
    if (is_full()) run_each(look_ahead);
    check();
}

void Window::attempt(const Operation &operation, const auto &work) {
    if (failure_) return;
    try {
        work();
    } catch (const Error &error) {
        note_failure(operation, error);
    } catch (const std::bad_alloc &) {
        note_failure(operation, OutOfMemory("out of memory", 0));
    } catch (const std::exception &error) { // on the watcher's thread it would end the process
        note_failure(operation,
                     Error(text("internal error in the SPRAT runtime: ", error.what()), {}, SPRAT_INTERNAL_ERROR));
    }
}

bool Window::blame(const Operation &operation) {
    attempt(operation, [] { throw; });
    return !failure_;
}

void Window::advance(const std::function<bool()> &stop) {
    has_work_.store(runner_.advance(stop), std::memory_order_relaxed);
}

void Window::note_failure(const Operation &operation, const Error &error) {
    const Error named =
        error.site.sprat_file ? error : Error(text(operation.name, ": ", error.what()), operation.site, error.status);
    if (!contains_ && containing_ == 0) {
        failure_ = named;
        failed_ = true;
        return;
    }
    if (operation.failure)
        *operation.failure = named;
    else if (!unreported_)
        unreported_ = named;

    // A finding of --check, or too many pushes, is told once the call has run to its end. After any other failure even
    // the older values may be gone, since fusion drops a store that this call was to overwrite.
    const auto *earlier = dynamic_cast<const DataLost *>(&error);
    if (operation.failure && !earlier && error.status == SPRAT_INVALID_CALL) return;
    const std::string place = named.site.sprat_line > 0 ? text(" (at ", site_text(named.site), ")") : "";
    runner_.spoil(operation,
                  earlier ? earlier->loss : Loss{text("an earlier call failed: ", named.what(), place), named.status});
}

/// What it leaves is the watcher's to run, and to flush. It looks no further ahead than any later turn will run,
/// so a value that a queued call is to overwrite is never seen.
void Window::run_each(std::uint64_t leaving) {
    const std::uint64_t end = submitted_ - leaving;
    race_detector::take_over(submitted_);
    started_.store(end, std::memory_order_relaxed);
    for (std::uint64_t next = finished_; next < end; finished_.store(++next, std::memory_order_release)) {
        const Operation &operation = ring_[next % capacity];
        if (!operation.done) attempt(operation, [&] { runner_.execute({ring_.data(), next, end + leaving}); });
        if (next + 1 == end && leaving == 0) attempt(operation, runner_.flush);
        race_detector::hand_over(finished_);
    }
}

void Window::throw_failure() const { throw Error(failure_.value()); }

bool Window::rouse_watcher() {
    const std::uint32_t state = watcher_.exchange(Watching);
    if (state == Parked) watcher_.wake();
    if (state != Absent || thread_.start("sprat-window", [this] { watch(); })) return true;
    watcher_ = Absent;
    return false;
}

void Window::run_in_background() {
    const std::lock_guard turn(turn_mutex_);
    const DefaultFloatingPoint environment;
    run_each(is_full() ? look_ahead : 0);
    advance([this] { return submitted_ != finished_ || wanting_turn_ > 0 || watcher_ == Stopping; });
}

void Window::watch() {
    while (watcher_ != Stopping) {
        const std::uint64_t seen = deferred_;
        if (!has_work_ || wanting_turn_ > 0) watcher_.sleep_while(Watching, short_wait);
        if (started_ < seen || has_work_) run_in_background();
        if (deferred_ == seen && started_ >= seen && !has_work_ && !park(seen)) return;
    }
}

/// Sleeps until another call is deferred. Returns false if the thread should end.
bool Window::park(std::uint64_t seen) {
    const auto change = [&](std::uint32_t from, Watcher to) { return watcher_.compare_exchange_strong(from, to); };
    if (!change(Watching, Parked)) return true;
    if (deferred_ != seen) change(Parked, Watching); // its caller may still have seen Watching
    while (watcher_ == Parked)
        if (!watcher_.sleep_while(Parked, idle_lifetime) && change(Parked, Absent)) return false;
    return true;
}

} // namespace sprat::runtime
