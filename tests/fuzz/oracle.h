/* The language's streams, edge rules and arithmetic in plain C. It shares no code with the compiler or the runtime. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* ---- Views ---- */

/* Dimensions past a stream's rank have extent 1. */
enum { DIMENSIONS = 4 };

enum { MOST_WORDS = 40 }; /* longs in an element */

typedef struct {
    char *data;
    long size;
    long extent[DIMENSIONS], stride[DIMENSIONS]; /* strides are in bytes */
    long low[DIMENSIONS], high[DIMENSIONS];      /* the stream that it was cut from, which a halo reads */
    bool reshaped;
} View;

#define OUT_OF_LINE static __attribute__((noinline, unused))
#define PLACE(v, i0, i1, i2, i3)                                                                                       \
    ((v).data + (i0) * (v).stride[0] + (i1) * (v).stride[1] + (i2) * (v).stride[2] + (i3) * (v).stride[3])
#define AT(T, v, ...) (*(T *)PLACE(v, __VA_ARGS__))

static const long single[DIMENSIONS] = {1, 1, 1, 1};

static long length_of(const long *extent) { return extent[0] * extent[1] * extent[2] * extent[3]; }

/* An extent of 1 gets a stride of 0, so a reduction's result can be subscripted as its domain is. */
OUT_OF_LINE View dense(void *data, long size, const long *extent) {
    View view = {data, size};
    for (long d = DIMENSIONS - 1, stride = size; d >= 0; stride *= extent[d--]) {
        view.extent[d] = view.high[d] = extent[d];
        view.stride[d] = extent[d] == 1 ? 0 : stride;
    }
    return view;
}

OUT_OF_LINE View zeroed(long size, const long *extent) {
    return dense(calloc(length_of(extent) + 1, size), size, extent);
}

/* `ranges` holds a start and a count for each dimension. */
OUT_OF_LINE View cut(View view, int rank, const long *ranges) {
    for (int d = 0; d < rank; d++) {
        const long start = ranges[2 * d];
        view.data += start * view.stride[d];
        view.extent[d] = ranges[2 * d + 1];
        view.low[d] -= start;
        view.high[d] -= start;
    }
    return view;
}

/* All of a contiguous view, at rank 1. */
OUT_OF_LINE View flattened(View view) {
    view = dense(view.data, view.size, (long[]){length_of(view.extent), 1, 1, 1});
    view.reshaped = true;
    return view;
}

/* Row by row. A `from` of one element is repeated. */
OUT_OF_LINE void assign(View to, View from) {
    if (!length_of(to.extent)) return;
    int last = DIMENSIONS - 1;
    while (last > 0 && to.extent[last] == 1) last--;
    const long columns = to.extent[last];
    const bool contiguous = to.stride[last] == to.size && from.stride[last] == to.size;
    if (contiguous) to.extent[last] = 1;
    for (long i0 = 0; i0 < to.extent[0]; i0++)
        for (long i1 = 0; i1 < to.extent[1]; i1++)
            for (long i2 = 0; i2 < to.extent[2]; i2++)
                for (long i3 = 0; i3 < to.extent[3]; i3++)
                    memcpy(PLACE(to, i0, i1, i2, i3), PLACE(from, i0, i1, i2, i3),
                           to.size * (contiguous ? columns : 1));
}

/* A call writes to blank memory, and that is copied to its arguments afterwards: so it reads the values from before. */
OUT_OF_LINE void commit(View to, View results) {
    if (to.data) assign(to, results);
    free(results.data);
}

OUT_OF_LINE void copy(View to, View from) {
    const View held = zeroed(to.size, to.extent);
    assign(held, from);
    commit(to, held);
}

static void release(const View *owner) { free(owner->data); }

#define TEMPORARY(T, name, extent)                                                                                     \
    const View name##_owner __attribute__((cleanup(release))) = zeroed(sizeof(T), extent);                             \
    View name = name##_owner
#define VALUE(T, ...) dense((T[]){__VA_ARGS__}, sizeof(T), single)
#define RESULT(T, pointer) dense(pointer, sizeof(T), single)

/* ---- Written arguments may not overlap ---- */

static bool call_was_illegal;

static const char *end_of(View v) {
    return PLACE(v, v.extent[0] - 1, v.extent[1] - 1, v.extent[2] - 1, v.extent[3] - 1) + v.size;
}

OUT_OF_LINE void require_apart(View a, View b) {
    if (!a.data || !b.data || !length_of(a.extent) || !length_of(b.extent)) return;
    if (end_of(a) <= b.data || end_of(b) <= a.data) return;
    for (int d = 0; d < DIMENSIONS && !a.reshaped && !b.reshaped; d++)
        if (a.extent[d] - a.low[d] <= -b.low[d] || b.extent[d] - b.low[d] <= -a.low[d]) return;
    call_was_illegal = true;
}

/* ---- Gathers ---- */

typedef enum { CLAMP, ZERO, WRAP, MIRROR, HALO } EdgeRule;

/* An offset that stays far below any real one when those of the other dimensions are added. */
static const long nowhere = INT64_MIN / 8;

static long clamped(long i, long low, long high) { return i < low ? low : i >= high ? high - 1 : i; }
static long modulo(long i, long n) { return (i % n + n) % n; }

OUT_OF_LINE long beyond(const View *view, int d, EdgeRule rule, long i) {
    const long n = view->extent[d];
    if (n == 0 || rule == ZERO) return nowhere;
    if (rule == CLAMP) i = clamped(i, 0, n);
    if (rule == HALO) i = clamped(i, view->low[d], view->high[d]);
    if (rule == WRAP) i = modulo(i, n);
    if (rule == MIRROR) i = modulo(i, 2 * n) < n ? modulo(i, 2 * n) : 2 * n - 1 - modulo(i, 2 * n);
    return i * view->stride[d];
}

static inline long along(const View *view, int d, EdgeRule rule, long i) {
    return (unsigned long)i < (unsigned long)view->extent[d] ? i * view->stride[d] : beyond(view, d, rule, i);
}

static inline const void *found(const View *view, long offset) {
    static const long zeros[MOST_WORDS];
    return offset < nowhere / 2 ? (const void *)zeros : view->data + offset;
}

#define GATHERED(T, view, offset) (*(const T *)found(&view, offset))

/* ---- Scatters, appends and sorts ---- */

/* Outside the stream, a place that holds zero and forgets what is written. */
OUT_OF_LINE void *target(const View *view, const long *position) {
    static long lost[MOST_WORDS];
    for (int d = 0; d < DIMENSIONS; d++)
        if (position[d] < 0 || position[d] >= view->extent[d]) return memset(lost, 0, view->size);
    return PLACE(*view, position[0], position[1], position[2], position[3]);
}

#define TARGET(T, view, ...) (*(T *)target(&view, (long[DIMENSIONS]){__VA_ARGS__}))

OUT_OF_LINE void append_to(const View *view, long *count, const void *value) {
    if (*count == view->extent[0])
        call_was_illegal = true;
    else
        memcpy(view->data + (*count)++ * view->stride[0], value, view->size);
}

/* A long double holds every key exactly. The position makes the order stable. */
typedef struct {
    long double key;
    long position;
} Ranked;

static int compare_ranked(const void *first, const void *second) {
    const Ranked *a = first, *b = second;
    if (!isnan(a->key) != !isnan(b->key)) return isnan(a->key) ? 1 : -1;
    return a->key < b->key ? -1 : a->key > b->key ? 1 : a->position < b->position ? -1 : 1;
}

OUT_OF_LINE void permute(View view, const Ranked *order) {
    const View moved = zeroed(view.size, view.extent);
    for (long i = 0; i < view.extent[0]; i++)
        memcpy(PLACE(moved, i, 0, 0, 0), PLACE(view, order[i].position, 0, 0, 0), view.size);
    commit(view, moved);
}

/* The keys, and perhaps the values. */
#define SORT(T, ...)                                                                                                   \
    do {                                                                                                               \
        const View sorted[2] = {__VA_ARGS__};                                                                          \
        const long length = sorted[0].extent[0];                                                                       \
        Ranked *order = calloc(length + 1, sizeof *order);                                                             \
        for (long i = 0; i < length; i++) order[i] = (Ranked){AT(T, sorted[0], i, 0, 0, 0), i};                        \
        qsort(order, length, sizeof *order, compare_ranked);                                                           \
        require_apart(sorted[0], sorted[1]);                                                                           \
        for (int i = 0; i < 2 && sorted[i].data; i++) permute(sorted[i], order);                                       \
        free(order);                                                                                                   \
    } while (0)

/* ---- What C leaves open and the language fixes ---- */

/* Narrower types are widened on the way in, and wrap on the way out. */
static inline int64_t signed_quotient(int64_t a, int64_t b) { return b == 0 ? 0 : b == -1 ? -(uint64_t)a : a / b; }
static inline int64_t signed_remainder(int64_t a, int64_t b) { return b == 0 ? a : b == -1 ? 0 : a % b; }
static inline uint64_t unsigned_quotient(uint64_t a, uint64_t b) { return b == 0 ? 0 : a / b; }
static inline uint64_t unsigned_remainder(uint64_t a, uint64_t b) { return b == 0 ? a : a % b; }

static inline int64_t signed_truncation(double x, int bits) {
    const int64_t most = INT64_MAX >> (64 - bits);
    return x != x ? 0 : x >= (double)most ? most : x <= (double)(-most - 1) ? -most - 1 : (int64_t)x;
}

static inline uint64_t unsigned_truncation(double x, int bits) {
    const uint64_t most = UINT64_MAX >> (64 - bits);
    return x >= (double)most ? most : x > 0 ? (uint64_t)x : 0;
}

static inline double lesser(double a, double b) { return b != b || a < b || (a == b && signbit(a)) ? a : b; }
static inline double greater(double a, double b) { return b != b || a > b || (a == b && signbit(b)) ? a : b; }
