#include "runtime/threads.h"

#include "runtime/race_detector.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace sprat::runtime {
namespace {

/// At least the main thread's, since a kernel may run on either.
std::size_t stack_size() {
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    return std::clamp<rlim_t>(limit.rlim_cur, 32UL << 20, 512UL << 20);
}

sigset_t asynchronous_signals() {
    sigset_t signals;
    sigfillset(&signals);
    for (const int kept : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&signals, kept);
    return signals;
}

} // namespace

bool Futex::sleep_while(std::uint32_t expected, std::chrono::nanoseconds limit, std::uint32_t group) {
    const long end = (std::chrono::steady_clock::now().time_since_epoch() + limit).count();
    const timespec deadline{end / 1'000'000'000, end % 1'000'000'000};
    const int program_errno = errno;
    const long result = syscall(SYS_futex, this, FUTEX_WAIT_BITSET_PRIVATE, expected, &deadline, nullptr, group);
    const bool timed_out = result != 0 && errno == ETIMEDOUT;
    errno = program_errno;
    return !timed_out;
}

void Futex::wake(std::uint32_t groups) {
    syscall(SYS_futex, this, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, nullptr, nullptr, groups);
}

bool BackgroundThread::start(const char *name, std::function<void()> body) {
    join();
    name_ = name;
    body_ = std::move(body);
    const auto enter = [](void *self) -> void * {
        static_cast<BackgroundThread *>(self)->run();
        return nullptr;
    };

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size());
    const sigset_t blocked = asynchronous_signals();
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    joinable_ = true;
    const bool started = pthread_create(&handle_, &attributes, enter, this) == 0;
    if (!started) joinable_ = false;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    pthread_attr_destroy(&attributes);
    return started;
}

void BackgroundThread::run() {
    pthread_setname_np(pthread_self(), name_);
    body_();
    // The sanitizer calls a thread leaked if it has ended and is not joined by the time of exit.
    race_detector::hand_over(joinable_);
    if (race_detector::needs_telling() && joinable_.exchange(false)) pthread_detach(pthread_self());
}

void BackgroundThread::join() {
    if (joinable_.exchange(false)) pthread_join(handle_, nullptr);
    race_detector::take_over(joinable_);
}

} // namespace sprat::runtime
