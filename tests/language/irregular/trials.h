/* Seeded shapes and data, for comparing kernels with plain loops. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned long random_state = 1;
static inline unsigned random_below(unsigned limit) {
    random_state = random_state * 6364136223846793005UL + 1442695040888963407UL;
    return (unsigned)(random_state >> 32) % limit;
}

/* Planes, rows and columns: around the lengths of a group, a run, a part, and 32 parts. */
static const long shapes[][3] = {{1, 1, 1},    {1, 0, 5},    {2, 3, 0},      {1, 7, 3},     {50, 3, 4},   {3, 11, 5},
                                 {2, 9, 31},   {1, 40, 127}, {1, 33, 128},   {2, 2, 129},   {1, 9, 1000}, {1, 2, 4096},
                                 {2, 2, 4097}, {1, 3, 9001}, {1, 1, 131072}, {1, 2, 140001}};
enum { SHAPES = sizeof shapes / sizeof shapes[0], MOST = 300000 };

static int failures;
static inline void expect_same(const char *what, int trial, const void *found, const void *expected, long bytes) {
    if (memcmp(found, expected, bytes) != 0 && ++failures < 10) printf("%s differs in trial %d\n", what, trial);
}

#define EXPECT_STREAM(T, s, expected, trial)                                                                           \
    do {                                                                                                               \
        T *found_ = malloc(streamLength(s) * sizeof(T) + 1);                                                           \
        streamWrite(s, found_);                                                                                        \
        expect_same(#s, trial, found_, expected, streamLength(s) * sizeof(T));                                         \
        free(found_);                                                                                                  \
    } while (0)

/* Declares `name` as a view of the trial's shape, whose rows are neither aligned nor adjacent. */
#define PADDED(T, name, shape)                                                                                         \
    stream<T> name##_whole(shape[0], shape[1] + 1, shape[2] + 3);                                                      \
    stream<T> name = streamView(name##_whole, 0, shape[0], 1, shape[1], 1, shape[2])
