#pragma once

#include "runtime/threads.h"

#include <ctime>

namespace sprat::runtime {

/// Learns whether a stage's own code computes, or mostly waits for input or output.
class Appetite {
public:
    [[nodiscard]] bool computes() const { return computes_.load(std::memory_order_relaxed); }
    /// Reading a thread's own clock is a system call.
    bool wants_sample() { return stretches_++ % sampling_period < samples_in_a_row; }
    void learn(double on_core, double elapsed) {
        constexpr double memory = 0.9, least_share = 0.3; // one that computes may have had to share its core
        computes_ = (excess_ = memory * excess_ + on_core - least_share * elapsed) > 0;
    }

private:
    static constexpr unsigned sampling_period = 32, samples_in_a_row = 8;
    std::atomic<unsigned> stretches_ = 0;
    std::atomic<double> excess_ = 0;
    std::atomic<bool> computes_ = false;
};

/// Counts a worker in `cores_in_stages` while it is in the code of a stage that computes.
class HostLoad {
public:
    void begin(Appetite &appetite) {
        appetite_ = &appetite;
        if ((is_counted_ = appetite.computes())) ++cores_in_stages;
        if ((is_sampled_ = appetite.wants_sample()))
            on_core_ = read(CLOCK_THREAD_CPUTIME_ID), start_ = read(CLOCK_MONOTONIC);
    }
    /// Returns what it began with, or null.
    Appetite *end() {
        if (!appetite_) return nullptr;
        if (is_counted_) --cores_in_stages;
        if (is_sampled_) appetite_->learn(read(CLOCK_THREAD_CPUTIME_ID) - on_core_, read(CLOCK_MONOTONIC) - start_);
        return std::exchange(appetite_, nullptr);
    }

private:
    static double read(clockid_t clock) {
        timespec time{};
        clock_gettime(clock, &time);
        return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
    }

    Appetite *appetite_ = nullptr;
    bool is_counted_ = false, is_sampled_ = false;
    double on_core_ = 0, start_ = 0;
};

} // namespace sprat::runtime
