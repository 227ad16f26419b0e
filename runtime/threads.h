#pragma once

// What the runtime's own threads are made of.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <pthread.h>

namespace sprat::runtime {

/// A thread that has had nothing to do for this long ends, so that none keeps a process alive after `pthread_exit`.
constexpr std::chrono::milliseconds idle_lifetime{250};

/// How many threads are computing in pipelines' stages. As many of the kernels' workers stand aside.
inline std::atomic<int> cores_in_stages = 0;

/// A word that threads can sleep on. Sleepers belong to groups, given as bits, which can be woken apart.
class Futex : public std::atomic<std::uint32_t> {
public:
    using atomic::atomic;
    using atomic::operator=;
    static constexpr std::uint32_t everyone = ~0U;

    /// Sleeps if the word is `expected`. Returns false if the whole of `limit` passed.
    bool sleep_while(std::uint32_t expected, std::chrono::nanoseconds limit, std::uint32_t group = everyone);
    void wake(std::uint32_t groups = everyone);
};

/// Polls for at most `limit`, and returns whether `done` came true.
bool spin_until(std::chrono::nanoseconds limit, auto &&done) {
    if (done()) return true;
    const auto deadline = std::chrono::steady_clock::now() + limit;
    do {
        __builtin_ia32_pause();
        if (done()) return true;
    } while (std::chrono::steady_clock::now() < deadline);
    return false;
}

/// A thread with room for kernels' local arrays, which leaves the program's signals to the program's threads.
class BackgroundThread {
public:
    BackgroundThread() = default;
    BackgroundThread(const BackgroundThread &) = delete;
    BackgroundThread &operator=(const BackgroundThread &) = delete;
    ~BackgroundThread() { join(); }

    /// Joins the previous run first. Returns false if the system has no thread to give.
    bool start(const char *name, std::function<void()> body);
    void join();

private:
    void run();

    const char *name_ = nullptr;
    std::function<void()> body_;
    pthread_t handle_{};
    std::atomic<bool> joinable_ = false;
};

/// While it lives, the thread rounds to nearest and traps nothing, whatever the program has asked for.
class DefaultFloatingPoint {
public:
    explicit DefaultFloatingPoint(bool flush_subnormals = false) : sse_(__builtin_ia32_stmxcsr()) {
        const unsigned wanted = flush_subnormals ? default_sse | flush_bits : default_sse;
        if ((sse_ & ~flag_bits) != wanted) __builtin_ia32_ldmxcsr(wanted);
        asm volatile("fnstcw %0" : "=m"(x87_)::"memory");
        if (x87_ != default_x87) set_x87(default_x87);
    }
    DefaultFloatingPoint(const DefaultFloatingPoint &) = delete;
    DefaultFloatingPoint &operator=(const DefaultFloatingPoint &) = delete;
    ~DefaultFloatingPoint() {
        asm volatile("" ::: "memory");
        if (__builtin_ia32_stmxcsr() != sse_) __builtin_ia32_ldmxcsr(sse_);
        if (x87_ != default_x87) set_x87(x87_);
    }

private:
    static constexpr unsigned default_sse = 0x1f80, flush_bits = 0x8040, flag_bits = 0x3f;
    static constexpr std::uint16_t default_x87 = 0x37f; // printf takes its rounding from here

    static void set_x87(std::uint16_t word) { asm volatile("fldcw %0" ::"m"(word) : "memory"); }

    unsigned sse_;
    std::uint16_t x87_ = 0;
};

} // namespace sprat::runtime
