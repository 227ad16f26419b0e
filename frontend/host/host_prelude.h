/* Read before every .sprat file, and before any macro from the command line. */
#pragma GCC system_header

#define SPRAT_HOST_CODE
#include "abi.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): these must not be names that a program may use */
static inline __attribute__((always_inline, nodebug)) void __sprat_leave(const void *owner) {
    sprat_stream_leave((const SpratStream *)owner);
}

/* Gives back `value`, so that streamGet can be an expression. */
static inline __attribute__((always_inline, nodebug)) void *
__sprat_get(SpratSite site, const SpratStream *stream, SpratType type, int count, const long *indices, void *value) {
    sprat_stream_get(site, stream, type, count, indices, value);
    return value;
}

static inline __attribute__((always_inline, nodebug)) long __sprat_extent(const SpratArray *stream, long dimension) {
    return dimension >= 0 && dimension < SPRAT_MAX_RANK ? stream->extent[dimension] : 1;
}
/* NOLINTEND(bugprone-reserved-identifier) */
