#include "runtime/devices/cpu/thread_pool.h"

#include "runtime/race_detector.h"

#include <algorithm>
#include <utility>

namespace sprat::runtime {
namespace {

using namespace std::chrono_literals;

// Long enough to bridge the gap between two calls of a loop, since waking takes longer still.
// A worker that was woken almost at once spins for longer the next time.
constexpr std::chrono::nanoseconds least_worker_spin = 15us, most_worker_spin = 100us, caller_spin = 50us;

constexpr std::uint32_t thread_bits = 0xfff;

std::uint32_t group_of(int member) { return 1U << std::min(member, 31); }

} // namespace

ThreadPool::~ThreadPool() {
    stopping_ = true;
    announcement_ = (announcement_ | thread_bits) + 1;
    announcement_.wake();
    for (Member &member : members_) member.thread.join();
}

std::chrono::nanoseconds ThreadPool::run_job(const Job &job) {
    job_ = job;
    job_.threads = static_cast<int>(std::clamp<long>(job.count, 1, std::min(job.threads, size())));
    const long share = job.count / job_.threads, remainder = job.count % job_.threads;
    for (int i = 0; i < job_.threads; ++i) {
        members_[i].next.store(share * i + std::min<long>(i, remainder), std::memory_order_relaxed);
        members_[i].end = share * (i + 1) + std::min<long>(i + 1, remainder);
    }
    busy_nanoseconds_.store(0, std::memory_order_relaxed);
    if (job_.threads > 1) announce();
    work_from(0);
    await_helpers();
    race_detector::take_over(helpers_);
    return std::chrono::nanoseconds(busy_nanoseconds_.load(std::memory_order_relaxed));
}

void ThreadPool::announce() {
    const std::uint32_t previous = announcement_, announcement = (previous | thread_bits) + 1 + job_.threads;
    race_detector::hand_over(open_job_);
    open_job_ = announcement;
    announcement_ = announcement;
    std::uint32_t sleepers = 0;
    for (int i = 1; i < job_.threads; ++i) {
        Member &member = members_[i];
        const State state = member.state;
        if (state == State::Asleep) sleepers |= group_of(i);
        if (state != State::Absent) continue;
        member.state = State::Awake;
        if (!member.thread.start("sprat-worker", [this, i, previous] { serve(i, previous); }))
            member.state = State::Absent;
    }
    if (sleepers) announcement_.wake(sleepers);
}

void ThreadPool::await_helpers() {
    open_job_ = 0;
    if (aside_ > 0) open_job_.wake();
    if (spin_until(caller_spin, [&] { return helpers_ == 0; })) return;
    caller_asleep_ = true;
    for (std::uint32_t count = helpers_; count != 0; count = helpers_) helpers_.sleep_while(count, 1s);
    caller_asleep_ = false;
}

/// Sleeps while the member's core is a stage's, and returns for how long. The others take its share meanwhile.
std::chrono::nanoseconds ThreadPool::stand_aside(int member) {
    const auto is_needed = [&] { return member + cores_in_stages.load(std::memory_order_relaxed) >= size(); };
    if (member == 0 || !is_needed()) return {};
    const auto start = std::chrono::steady_clock::now();
    ++aside_;
    for (std::uint32_t job = open_job_; job != 0 && is_needed(); job = open_job_) open_job_.sleep_while(job, 200us);
    --aside_;
    return std::chrono::steady_clock::now() - start;
}

void ThreadPool::work_from(int member) {
    auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < job_.threads; ++step) {
        Member &owner = members_[(member + step) % job_.threads];
        while (owner.next.load(std::memory_order_relaxed) < owner.end) {
            start += stand_aside(member);
            const long first = owner.next.fetch_add(job_.grain, std::memory_order_relaxed);
            if (first < owner.end) job_.call(job_.context, first, std::min(first + job_.grain, owner.end));
        }
    }
    busy_nanoseconds_.fetch_add((std::chrono::steady_clock::now() - start).count(), std::memory_order_relaxed);
}

void ThreadPool::serve(int member, std::uint32_t seen) {
    for (std::chrono::nanoseconds spin = least_worker_spin; await_invitation(member, seen, spin);) {
        // The caller closes the job and then counts helpers, so either it sees this one or this one sees it closed.
        ++helpers_;
        if (open_job_ == seen) {
            race_detector::take_over(open_job_);
            work_from(member);
            race_detector::hand_over(helpers_);
        }
        if (--helpers_ == 0 && caller_asleep_) helpers_.wake();
    }
    members_[member].state = State::Absent;
}

bool ThreadPool::await_invitation(int member, std::uint32_t &seen, std::chrono::nanoseconds &spin) {
    const auto invited = [&] {
        const std::uint32_t previous = std::exchange(seen, announcement_.load());
        return seen != previous && static_cast<std::uint32_t>(member) < (seen & thread_bits);
    };
    if (spin_until(spin, invited)) return true;
    const auto asleep = std::chrono::steady_clock::now();
    members_[member].state = State::Asleep;
    while (!invited())
        if (stopping_ || !announcement_.sleep_while(seen, idle_lifetime, group_of(member))) return false;
    members_[member].state = State::Awake;
    const bool was_brief = std::chrono::steady_clock::now() - asleep < 2 * most_worker_spin;
    spin = was_brief ? std::min(2 * spin, most_worker_spin) : least_worker_spin;
    return true;
}

} // namespace sprat::runtime
