#pragma once

#include "runtime/threads.h"

#include <vector>

namespace sprat::runtime {

/// Workers that help one calling thread at a time. They start when first needed, and sleep when idle.
///
/// Thread i always starts on the i-th contiguous share of the items, which its cache may still hold, and then takes
/// from the others' shares. So a job never waits for a worker that is slow to wake, or that could not be started.
class ThreadPool {
public:
    /// `threads` counts the caller.
    explicit ThreadPool(int threads) : members_(threads) {}
    ThreadPool(const ThreadPool &) = delete;
    ThreadPool &operator=(const ThreadPool &) = delete;
    ~ThreadPool();

    [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }

    /// Calls `work(first, last)` on ranges of at most `grain` items that together cover [0, count), on at most
    /// `threads` threads. Returns the time that they spent on it, summed.
    template <class Work> std::chrono::nanoseconds run(int threads, long count, long grain, const Work &work) {
        const auto call = [](const void *context, long first, long last) {
            (*static_cast<const Work *>(context))(first, last);
        };
        return run_job({call, &work, count, grain, threads});
    }

private:
    static constexpr std::size_t cache_line_pair = 128;

    struct Job {
        void (*call)(const void *context, long first, long last);
        const void *context;
        long count, grain;
        int threads;
    };

    enum class State : char { Absent, Awake, Asleep };

    struct alignas(cache_line_pair) Member {
        std::atomic<long> next = 0; ///< its share is [next, end)
        long end = 0;
        alignas(cache_line_pair) std::atomic<State> state = State::Absent;
        BackgroundThread thread;
    };

    std::chrono::nanoseconds run_job(const Job &job);
    void announce();
    void await_helpers();
    std::chrono::nanoseconds stand_aside(int member);
    void work_from(int member);
    void serve(int member, std::uint32_t seen);
    bool await_invitation(int member, std::uint32_t &seen, std::chrono::nanoseconds &spin);

    std::vector<Member> members_;
    Job job_{};

    /// A job's number in the high bits and its threads in the low ones.
    alignas(cache_line_pair) Futex announcement_ = 0;
    Futex open_job_ = 0; ///< the announcement, while helpers may join it
    std::atomic<int> aside_ = 0;
    std::atomic<bool> stopping_ = false;

    alignas(cache_line_pair) Futex helpers_ = 0;
    std::atomic<long> busy_nanoseconds_ = 0;
    std::atomic<bool> caller_asleep_ = false;
};

} // namespace sprat::runtime
