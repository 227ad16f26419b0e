#pragma once

// In a program built with -fsanitize=thread, the sanitizer sees the runtime's locks, allocations and copies, but not
// the atomic operations that order them. These tell it. A runtime that is itself instrumented tells it nothing, so that
// its atomic operations are checked.

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizer's own names
extern "C" [[gnu::weak]] void __tsan_acquire(void *address);
extern "C" [[gnu::weak]] void __tsan_release(void *address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace sprat::runtime::race_detector {

inline bool needs_telling() {
#ifdef SPRAT_SANITIZED
    return false;
#else
    return __tsan_acquire != nullptr;
#endif
}

/// Comes just before a store to `atomic` that publishes this thread's work.
inline void hand_over(const auto &atomic) {
    if (needs_telling()) __tsan_release(const_cast<void *>(static_cast<const void *>(&atomic)));
}

/// Comes just after the load that saw such a store.
inline void take_over(const auto &atomic) {
    if (needs_telling()) __tsan_acquire(const_cast<void *>(static_cast<const void *>(&atomic)));
}

} // namespace sprat::runtime::race_detector
