// One fault for each sanitizer, named by the argument. A tree that misses it proves nothing.

#include <atomic>
#include <climits>
#include <string_view>
#include <thread>

int main(int argc, char **argv) {
    const std::string_view fault = argc == 2 ? argv[1] : "";
    // NOLINTBEGIN(clang-analyzer-*): they are meant
    volatile int *volatile numbers = new int[2]{INT_MAX, 1};
    if (fault == "heap-buffer-overflow") numbers[2] = 0;
    if (fault == "signed integer overflow") numbers[0] = numbers[0] + numbers[1];
    if (fault == "data race") {
        static volatile long shared;       // a whole word: the sanitizer remembers few accesses to each
        std::atomic<bool> written = false; // relaxed, so it orders nothing for the sanitizer
        const std::jthread other([&] { shared = 1, written.store(true, std::memory_order_relaxed); });
        while (!written.load(std::memory_order_relaxed)) std::this_thread::yield();
        shared = 2;
    }
    if (fault != "detected memory leaks") delete[] numbers;
    numbers = nullptr;
    // NOLINTEND(clang-analyzer-*)
}
