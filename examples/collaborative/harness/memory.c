#include "memory.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

void *allocate(long count, size_t size) {
    static void *volatile latest; // each block starts with the one before, so that none looks like a leak
    const size_t bytes = (size_t)count * size;
    void *block = NULL;
    if (posix_memalign(&block, CACHE_LINE, CACHE_LINE + bytes) != 0)
        errx(EXIT_FAILURE, "not enough memory for %.3g GB more", (double)bytes / 1e9);
    *(void **)block = latest;
    latest = block;
    return memset((char *)block + CACHE_LINE, 0, bytes);
}
