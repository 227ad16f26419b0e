#pragma once

#include <time.h>

/// For .sprat files: the time once all earlier calls have ended.
static inline double seconds_when_done(void) {
    streamSync();
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}
