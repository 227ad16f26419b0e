/* Draws the arguments of one trial: their shapes, and where they lie in which streams. */
#include "oracle.h"

#include <stddef.h>

/* ---- What a program says of its types and sequences ---- */

typedef enum { SIGNED, UNSIGNED, REAL, FLAG } Kind;

typedef struct {
    const char *name;
    long offset, size;
    Kind kind;
} Member;

typedef struct Buffer Buffer;

typedef struct {
    long size;
    void (*open)(Buffer *), (*close)(Buffer *);
    Member members[8]; /* up to the first of size 0 */
} Element;

typedef enum {
    WHOLE,     /* has the domain's shape */
    SECOND,    /* has that of a second domain, which is often the same */
    ANY,       /* is only gathered or scattered to */
    ONE,       /* has one element */
    KEPT,      /* takes a reduction along some of the domain's dimensions */
    LINE,      /* has rank 1 and the domain's length, and holds awkward keys */
    ROOM,      /* has rank 1 and at least the length of either domain, and mostly holds every push */
    UNORDERED, /* like KEPT, for an inexact sum, which plain C cannot predict */
    ROUGH,     /* like WHOLE, for an inexact scan */
    INDICES,   /* like ANY, and holds subscripts that are mostly in range */
    STARTS     /* is one longer than the domain, and holds where each sparse row starts */
} Role;

typedef struct {
    const char *name;
    const Element *element;
    Role role;
    int rank;
} Parameter;

enum { MOST_PARAMETERS = 64, SLICES = 3, MOST_PUSHES = 4 };

typedef struct Trial Trial;

typedef struct {
    const char *name;
    void (*in_sprat)(const Trial *), (*in_plain_c)(const Trial *);
    int rank, most_repeats;
    bool costly;    /* its kernels have loops, so shapes stay smaller */
    bool long_rows; /* it has scans, appends and sorts, which work on rows in parts of 4,096 */
    Parameter parameters[MOST_PARAMETERS + 1];
} Sequence;

/* ---- A trial ---- */

/* How arguments are cut from a stream: as views of it, of its slices, or as reshaped runs of it. */
typedef enum { BOXES, STACK, FLAT } Form;

struct Buffer {
    int number;
    const Parameter *first;
    Form form;
    long extent[DIMENSIONS]; /* of one slice, for a STACK */
    bool wrapped, blank;
    long length;
    char *expected, *actual;
};

typedef struct {
    Buffer *buffer;
    long start[DIMENSIONS], extent[DIMENSIONS], slice;
    View view;
} Argument;

struct Trial {
    const Sequence *sequence;
    long domain[DIMENSIONS], second[DIMENSIONS], kept[DIMENSIONS], repeats;
    int argument_count, buffer_count;
    Argument arguments[MOST_PARAMETERS];
    Buffer buffers[MOST_PARAMETERS];
};

static uint64_t random_state;

static inline uint64_t random_bits(void) {
    uint64_t x = random_state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

OUT_OF_LINE long between(long least, long most) { return least + random_bits() % (most - least + 1); }
static bool chance(int percent) { return between(0, 99) < percent; }

/* Most are tiny or near the width of a vector, a warp or a tile. */
OUT_OF_LINE long draw_extent(void) {
    if (chance(2)) return 0;
    if (chance(30)) return between(1, 4);
    return chance(50) ? between(5, 45) : (8L << between(0, 6)) + between(-2, 3);
}

OUT_OF_LINE void draw_small_shape(long *extent, int rank, long most) {
    do
        for (int d = 0; d < DIMENSIONS; d++) extent[d] = d < rank ? draw_extent() : 1;
    while (length_of(extent) > most);
}

/* Several of a GPU's tiles along every dimension, and enough for several threads. */
OUT_OF_LINE void draw_large_shape(long *extent, int rank, bool costly) {
    static const long usual[2][DIMENSIONS][DIMENSIONS] = {
        {{50000}, {300, 300}, {40, 40, 300}, {5, 6, 20, 150}},
        {{600}, {60, 140}, {5, 12, 70}, {3, 3, 6, 70}},
    };
    for (int d = 0; d < DIMENSIONS; d++) {
        const long middle = usual[costly][rank - 1][d];
        extent[d] = d < rank ? between(middle - middle / 7, middle + middle / 7) : 1;
    }
    if (chance(30)) extent[rank - 1] &= ~15L;
}

/* About `length` elements, most of them along dimension `along`, often near a multiple of `step`. */
OUT_OF_LINE void draw_long_shape(long *extent, int rank, int along, long length, long step) {
    for (int d = 0; d < DIMENSIONS; d++) extent[d] = d < rank && d != along ? between(1, rank == 2 ? 5 : 3) : 1;
    if (along < rank - 1 && chance(50)) extent[rank - 1] = between(6, 40);
    extent[along] = length / length_of(extent) + 1;
    if (chance(50)) extent[along] += step - extent[along] % step + between(-1, 1);
}

typedef enum { SMALL, LARGE, TALL, WIDE } Size;

OUT_OF_LINE void draw_domain(long *extent, const Sequence *sequence, Size size, long most_small) {
    const int rank = sequence->rank;
    if (size == LARGE)
        draw_large_shape(extent, rank, sequence->costly);
    else if (size == TALL)
        draw_long_shape(extent, rank, 0, sequence->costly ? between(300, 900) : between(20000, 70000), 128);
    else if (size == WIDE)
        draw_long_shape(extent, rank, rank - 1, between(100000, 200000), 4096);
    else if (sequence->long_rows && chance(10))
        draw_long_shape(extent, rank, rank - 1, between(2000, 16000), 4096);
    else
        draw_small_shape(extent, rank, most_small);
}

OUT_OF_LINE long draw_room(const Trial *trial) {
    const long first = length_of(trial->domain), second = length_of(trial->second);
    return (first > second ? first : second) * (chance(80) ? MOST_PUSHES : 1) + (chance(50) ? 0 : between(1, 9));
}

OUT_OF_LINE void draw_argument_shape(const Trial *trial, const Parameter *parameter, long *extent) {
    const Role role = parameter->role;
    const long *shape = role == ONE || role == LINE || role == ROOM ? single
                        : role == SECOND                            ? trial->second
                        : role == KEPT || role == UNORDERED         ? trial->kept
                                                                    : trial->domain;
    memcpy(extent, shape, sizeof single);
    if (role == STARTS) extent[0]++;
    if (role == LINE) extent[0] = length_of(trial->domain);
    if (role == ROOM) extent[0] = draw_room(trial);
    const int rank = trial->sequence->rank;
    if ((role != ANY && role != INDICES) || (parameter->rank == rank && chance(55))) return;
    do
        for (int d = 0; d < DIMENSIONS; d++)
            extent[d] = d >= parameter->rank ? 1 : chance(50) ? trial->domain[between(0, rank - 1)] : draw_extent();
    while ((double)extent[0] * extent[1] * extent[2] * extent[3] > 2 * length_of(trial->domain) + 2000);
    /* Around the most that fits in private bins. */
    if (trial->sequence->long_rows && parameter->rank == 1 && chance(30))
        extent[0] = (1024L << between(0, 4)) * between(2, 3) / 2 + between(-1, 1);
}

static bool may_share(const Parameter *a, const Parameter *b) {
    return a->element == b->element && a->rank == b->rank && a->role < UNORDERED && b->role < UNORDERED;
}

/* The same place as `other`, or shifted a little, or beside it along dimension `side`. */
OUT_OF_LINE void place_near(Argument *argument, const Argument *other, int side) {
    const Buffer *buffer = argument->buffer = other->buffer;
    const int rank = buffer->form == FLAT ? 1 : buffer->first->rank;
    memcpy(argument->start, other->start, sizeof single);
    argument->slice = chance(50) ? other->slice : between(0, SLICES - 1);
    if (chance(35)) return;
    if (chance(50)) {
        argument->start[side % rank] += buffer->form == FLAT ? length_of(other->extent) : other->extent[side % rank];
        argument->start[side % rank] += chance(50) ? 0 : between(1, 3);
        return;
    }
    for (int d = 0; d < rank; d++)
        if (chance(60)) argument->start[d] = labs(argument->start[d] + between(-3, 3));
}

/* Optimisations apply to the first two, and must notice what is wrong with the others. */
typedef enum { SEPARATE, EQUAL_RIMS, ONE_SHARED, UNEQUAL_RIMS, TANGLED } Style;

/* Margins all round a long, thin argument would be many times its size. */
static long margin(const Argument *argument, int d, long usual) {
    const bool is_thin =
        argument->buffer->form != FLAT && argument->extent[d] < 5 && length_of(argument->extent) > 2000;
    return is_thin ? usual % 2 && chance(30) : usual;
}

OUT_OF_LINE void draw_arguments(Trial *trial, Style style) {
    const Parameter *parameters = trial->sequence->parameters;
    int count = 0;
    while (parameters[count].name) count++;
    const bool irregular = style >= UNEQUAL_RIMS;
    const long rim = style == EQUAL_RIMS || (style == ONE_SHARED && chance(40)) ? between(1, 3) : 0;
    const int side = between(0, DIMENSIONS - 1), odd_one = between(1, count);
    trial->argument_count = count;
    trial->buffer_count = 0;
    for (int i = 0; i < count; i++) {
        const Parameter *parameter = &parameters[i];
        Argument *argument = &trial->arguments[i];
        *argument = (Argument){.slice = between(0, SLICES - 1)};
        draw_argument_shape(trial, parameter, argument->extent);

        const bool shares = style == TANGLED ? chance(65) : style == ONE_SHARED && i == odd_one % count;
        for (int tries = 0; shares && i > 0 && tries < 8 && !argument->buffer; tries++) {
            const int other = between(0, i - 1);
            if (may_share(parameter, &parameters[other])) place_near(argument, &trial->arguments[other], side);
        }
        if (!argument->buffer) {
            Form form = irregular && chance(30) ? (Form)between(STACK, FLAT) : BOXES;
            if (form == STACK && parameter->rank == DIMENSIONS) form = BOXES;
            argument->buffer = &trial->buffers[trial->buffer_count];
            *argument->buffer = (Buffer){trial->buffer_count++, parameter, form, {0, 1, 1, 1}};
            argument->buffer->wrapped = chance(irregular ? 15 : 3);
            argument->buffer->blank = chance(4);
            for (int d = 0; d < (form == FLAT ? 1 : parameter->rank); d++) {
                argument->buffer->extent[d] = 0;
                argument->start[d] = margin(argument, d, irregular ? between(0, 4) : rim);
            }
        }

        Buffer *buffer = argument->buffer;
        for (int d = 0; d < (buffer->form == FLAT ? 1 : parameter->rank); d++) {
            const long span = buffer->form == FLAT ? length_of(argument->extent) : argument->extent[d];
            const long end = argument->start[d] + span + margin(argument, d, irregular ? between(0, 3) : rim);
            if (end > buffer->extent[d]) buffer->extent[d] = end;
        }
    }
}

/* Arguments of unlike shapes may need a vast stream between them, and so may an empty one with margins. */
static bool is_affordable(const Trial *trial) {
    for (int i = 0; i < trial->buffer_count; i++)
        if (length_of(trial->buffers[i].extent) > 10 * length_of(trial->domain) + 60000) return false;
    return true;
}

/* Elements times repeats stay under `most_work`. */
OUT_OF_LINE void draw_trial(Trial *trial, const Sequence *sequence, Size size, long most_work) {
    const bool large = size != SMALL;
    const int rank = sequence->rank;
    const long most_small = sequence->costly ? 600 : chance(85) ? 1200 : 12000;
    trial->sequence = sequence;
    draw_domain(trial->domain, sequence, size, most_small);
    memcpy(trial->second, trial->domain, sizeof single);
    if (chance(25)) trial->second[between(0, rank - 1)] += 1;
    const bool is_vast = length_of(trial->second) > 2 * length_of(trial->domain) + most_small; /* beside an empty one */
    if (chance(25) || is_vast) draw_small_shape(trial->second, rank, most_small);
    do
        for (int d = 0; d < DIMENSIONS; d++) trial->kept[d] = chance(50) ? trial->domain[d] : 1;
    while (length_of(trial->kept) > length_of(trial->domain) + 50000);

    const long affordable = most_work / (length_of(trial->domain) + 1) + 1;
    const long most = affordable < sequence->most_repeats ? affordable : sequence->most_repeats;
    trial->repeats = large ? between((most + 1) / 2, most) : between(1, most > 10 && chance(60) ? 10 : most);
    do draw_arguments(trial, (Style)between(SEPARATE, large && chance(size == LARGE ? 70 : 30) ? EQUAL_RIMS : TANGLED));
    while (!is_affordable(trial));
}

static void ranges_of(const Argument *argument, long *ranges) {
    for (int d = 0; d < DIMENSIONS; d++) ranges[2 * d] = argument->start[d], ranges[2 * d + 1] = argument->extent[d];
}

OUT_OF_LINE View view_of(const Argument *argument) {
    const Buffer *buffer = argument->buffer;
    const long size = buffer->first->element->size;
    if (buffer->form == FLAT) {
        View view = dense(buffer->expected + argument->start[0] * size, size, argument->extent);
        view.reshaped = true;
        return view;
    }
    const long skipped = buffer->form == STACK ? argument->slice * length_of(buffer->extent) : 0;
    long ranges[2 * DIMENSIONS];
    ranges_of(argument, ranges);
    return cut(dense(buffer->expected + skipped * size, size, buffer->extent), DIMENSIONS, ranges);
}

/* ---- The same arguments as streams ---- */

/* Gives the stream's rank. */
OUT_OF_LINE int stream_shape(const Buffer *buffer, long *extent) {
    const int stacked = buffer->form == STACK;
    extent[0] = SLICES;
    memcpy(extent + stacked, buffer->extent, (DIMENSIONS - stacked) * sizeof *extent);
    return buffer->form == FLAT ? 1 : buffer->first->rank + stacked;
}

#define SHAPED(rank, n, call, ...)                                                                                     \
    (rank == 1   ? call(__VA_ARGS__, n[0])                                                                             \
     : rank == 2 ? call(__VA_ARGS__, n[0], n[1])                                                                       \
     : rank == 3 ? call(__VA_ARGS__, n[0], n[1], n[2])                                                                 \
                 : call(__VA_ARGS__, n[0], n[1], n[2], n[3]))

#define KIND_OF(x) _Generic(x, float: REAL, double: REAL, _Bool: FLAG, default: (typeof(x))-1 < 0 ? SIGNED : UNSIGNED)
#define SCALAR(T) {"", 0, sizeof(T), KIND_OF((T)0)}
#define MEMBER(T, path) {"." #path, offsetof(T, path), sizeof((T *)0)->path, KIND_OF(((T *)0)->path)}

/* Handles are typed, so each element type has these of its own. */
#define ELEMENT(T, ...)                                                                                                \
    static stream<T> streams_of_##T[MOST_PARAMETERS];                                                                  \
    static void open_##T(Buffer *buffer) {                                                                             \
        long n[DIMENSIONS];                                                                                            \
        const int rank = stream_shape(buffer, n);                                                                      \
        T *host = (T *)buffer->actual;                                                                                 \
        stream<T> *s = &streams_of_##T[buffer->number];                                                                \
        *s = buffer->wrapped ? SHAPED(rank, n, streamWrap, T, host) : SHAPED(rank, n, streamAlloc, T);                 \
        if (!buffer->wrapped && !buffer->blank) streamRead(*s, host);                                                  \
    }                                                                                                                  \
    static void close_##T(Buffer *buffer) {                                                                            \
        if (!buffer->wrapped) streamWrite(streams_of_##T[buffer->number], (T *)buffer->actual);                        \
        streamFree(streams_of_##T[buffer->number]);                                                                    \
    }                                                                                                                  \
    OUT_OF_LINE stream<T> handle_on_##T(const Argument *argument) {                                                    \
        const Buffer *buffer = argument->buffer;                                                                       \
        const int rank = buffer->first->rank;                                                                          \
        const long *n = argument->extent, *at = argument->start;                                                       \
        stream<T> s = streams_of_##T[buffer->number];                                                                  \
        if (buffer->form == FLAT) {                                                                                    \
            s = streamView(s, at[0], length_of(n));                                                                    \
            return SHAPED(rank, n, streamReshape, s);                                                                  \
        }                                                                                                              \
        if (buffer->form == STACK) s = streamSlice(s, argument->slice);                                                \
        if (!memcmp(n, buffer->extent, sizeof single)) return s;                                                       \
        return rank == 1   ? streamView(s, at[0], n[0])                                                                \
               : rank == 2 ? streamView(s, at[0], n[0], at[1], n[1])                                                   \
               : rank == 3 ? streamView(s, at[0], n[0], at[1], n[1], at[2], n[2])                                      \
                           : streamView(s, at[0], n[0], at[1], n[1], at[2], n[2], at[3], n[3]);                        \
    }                                                                                                                  \
    static const Element element_##T = {sizeof(T), open_##T, close_##T, {__VA_ARGS__}}

/* The start and count of a view that is two shorter than `n`, where there is room. */
#define INSET(n, start) ((n) > 2 ? start : 0), ((n) > 2 ? (n) - 2 : (n))
