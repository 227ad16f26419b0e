#include "runtime/devices/cpu/cpu_lane.h"

#include "runtime/race_detector.h"

namespace sprat::runtime {

CpuLane::~CpuLane() {
    while (state_ == Working) state_.sleep_while(Working, std::chrono::milliseconds(1));
    state_ = Stopping;
    state_.wake();
    thread_.join();
}

void CpuLane::start(Job job) {
    job_ = std::move(job);
    race_detector::hand_over(state_);
    if (state_.exchange(Working) != Absent) return state_.wake();
    if (thread_.start("sprat-lane", [this] { serve(); })) return;
    run_job();
    state_ = Absent;
}

std::optional<Seconds> CpuLane::poll() {
    if (state_ == Working) return std::nullopt;
    race_detector::take_over(state_);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return taken_;
}

void CpuLane::run_job() {
    const auto start = std::chrono::steady_clock::now();
    try {
        job_(device_);
    } catch (const std::exception &) {
        failure_ = std::current_exception();
    }
    taken_ = seconds_since(start);
}

void CpuLane::serve() {
    while (state_ == Working) {
        race_detector::take_over(state_);
        run_job();
        race_detector::hand_over(state_);
        state_ = Idle;
        ++bell_;
        bell_.wake();
        for (std::uint32_t idle = Idle; state_ == Idle; idle = Idle)
            if (!state_.sleep_while(Idle, idle_lifetime) && state_.compare_exchange_strong(idle, Absent)) return;
    }
}

} // namespace sprat::runtime
