#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Zeroed memory that lasts until the program ends, or else ends it. Its pages are touched, so that the timed part
/// does not pay for them.
void *allocate(long count, size_t size);

#ifdef __cplusplus
}
#endif
