// What every kernel's OpenCL C is written with. It needs OpenCL 1.2, and no work-group ever waits for another.
//
// A buffer has no address in OpenCL. So in a launch each pointer has become an offset in bytes, and its buffer is an
// argument of its own. The user's names all end in an underscore, and none here does.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define INLINE static inline __attribute__((always_inline))
#define OPERAND __attribute__((aligned(16)))
#define SIZE_IS(name, size) typedef char size_of_##name[sizeof(name) == (size) ? 1 : -1]
#define BIT_CAST(To, From, value) (((union { From from; To to; }){value}).to)
#define POINTER(T, buffer, offset) ((global T *)((buffer) + (offset)))

#ifdef __NV_CL_C_VERSION
#define SPRAT_FAST_LOOP _Pragma("unroll 4")
#define SPRAT_SLOW_LOOP _Pragma("unroll 1")
#else
#define SPRAT_FAST_LOOP
#define SPRAT_SLOW_LOOP
#endif

// ---- Launches, as abi.h lays them out ----

typedef struct {
    long extent[4], tile[4], tiles[4];
    int rank, lanes, keeps_columns, sweeps;
    long finding, start[4], end[4], state, round;
} Domain;

typedef struct {
    long target, source, stride[3];
} Elements;

typedef struct {
    long origin, stride[3], low[4], high[4], extent[4];
} Window;

typedef struct {
    long target, source, stride[3], chains;
} Scanned;

typedef struct {
    long target, extent[1], count, chain;
} Appended;

// ---- Positions ----

typedef struct {
    long outer[3], column;
} Position;

INLINE long on_axis(int axis, long first, long second, long third, long last) {
    return axis == 0 ? first : axis == 1 ? second : axis == 2 ? third : last;
}

#define AXIS_OF(launch, dimension) (4 - (launch)->domain.rank + (dimension))
#define index_of(launch, at, d) on_axis(AXIS_OF(launch, d), (at).outer[0], (at).outer[1], (at).outer[2], (at).column)
#define extent_of(launch, d) extent_on(&(launch)->domain, AXIS_OF(launch, d))
#define OFFSET(operand, at)                                                                                            \
    ((at).outer[0] * (operand).stride[0] + (at).outer[1] * (operand).stride[1] + (at).outer[2] * (operand).stride[2] + \
     (at).column)

INLINE long extent_on(const Domain *domain, int axis) {
    return on_axis(axis, domain->extent[0], domain->extent[1], domain->extent[2], domain->extent[3]);
}

INLINE long side_of(const Domain *domain, int axis) { return domain->end[axis] - domain->start[axis]; }

INLINE long rows_in(const Domain *domain) { return side_of(domain, 0) * side_of(domain, 1) * side_of(domain, 2); }

INLINE long row_of(const Domain *domain, Position at) {
    return (at.outer[0] * domain->extent[1] + at.outer[1]) * domain->extent[2] + at.outer[2];
}

INLINE Position further(Position at, long columns) {
    at.column += columns;
    return at;
}

/// The start of one of the launch's rows.
INLINE Position start_of_row(const Domain *domain, long row) {
    const long plane = row / side_of(domain, 2), first = plane / side_of(domain, 1);
    const Position at = {{domain->start[0] + first, domain->start[1] + plane - first * side_of(domain, 1),
                          domain->start[2] + row - plane * side_of(domain, 2)},
                         domain->start[3]};
    return at;
}

INLINE long clamped(long subscript, long length) { return max(0L, min(subscript, length - 1)); }

// ---- Gathers and scatters ----

enum Edge { Clamp, Zero, Wrap, Mirror, Halo, Drop };

typedef struct {
    long position;
    bool is_inside;
} Subscript;

INLINE Subscript edged(long position) { return (Subscript){position, false}; }
INLINE Subscript inside(long position) { return (Subscript){position, true}; }

/// An element or a row of an argument. One that does not exist reads as zero, and takes no writes.
typedef struct {
    long index;
    bool exists;
} Spot;

INLINE Spot origin(void) { return (Spot){0, true}; }

INLINE bool has(const Window *window, int axis, long position) {
    return (ulong)position - window->low[axis] < (ulong)(window->high[axis] - window->low[axis]);
}

INLINE Spot along(Spot spot, const Window *window, int axis, enum Edge rule, Subscript subscript) {
    const long low = rule == Halo ? window->low[axis] : 0, high = window->high[axis];
    long position = subscript.position;
    if (!subscript.is_inside) {
        if (rule == Zero || rule == Drop) spot.exists = spot.exists && (ulong)position < (ulong)high;
        position = rule == Wrap     ? fold_Wrap_i64(position, low, high)
                   : rule == Mirror ? fold_Mirror_i64(position, low, high)
                                    : fold_Clamp_i64(position, low, high);
    }
    spot.index += axis == 3 ? position : position * window->stride[axis < 3 ? axis : 0];
    return spot;
}

/// Defines `name(place, value)`, which applies `combine` as one step and returns the value before.
#define ATOMIC(name, T, Bits, swap, combine)                                                                           \
    INLINE T name(global T *place, T value) {                                                                          \
        for (Bits before = *(volatile global Bits *)place;;) {                                                         \
            const Bits expected = before, after = as_##Bits(combine(as_##T(before), value));                           \
            if (after == before || (before = swap((global Bits *)place, expected, after)) == expected)                 \
                return as_##T(before);                                                                                 \
        }                                                                                                              \
    }

// ---- Maps ----

/// A work-item of the general entry takes one element in each of as many rows as it takes to cover the domain.
#define FOR_EACH_ELEMENT(domain, at)                                                                                   \
    for (long plane = get_global_id(2); plane < side_of(domain, 0) * side_of(domain, 1); plane += get_global_size(2))  \
        for (Position at = start_in_plane(domain, plane); at.outer[2] < (domain)->end[2] && at.column < (domain)->end[3]; \
             at.outer[2] += get_global_size(1))

INLINE Position start_in_plane(const Domain *domain, long plane) {
    const long first = side_of(domain, 0) > 1 ? plane / side_of(domain, 1) : 0;
    const Position at = {{domain->start[0] + first, domain->start[1] + plane - first * side_of(domain, 1),
                          domain->start[2] + get_global_id(1)},
                         domain->start[3] + get_global_id(0)};
    return at;
}

/// One of the compact entry takes `pack` columns of one row, and finds them in 32 bits.
INLINE Position compact_position(const Domain *domain, int axes, int pack) {
    const uint plane = axes > 2 ? (uint)(domain->start[0] * domain->extent[1] + domain->start[1] + get_global_id(2)) : 0;
    const uint first = axes > 3 ? plane / (uint)domain->extent[1] : 0;
    const uint row = axes > 1 ? (uint)domain->start[2] + (uint)get_global_id(1) : 0;
    const Position at = {{first, plane - first * (uint)domain->extent[1], row},
                         (int)domain->start[3] + (int)get_global_id(0) * pack};
    return at;
}

// These change nothing in that entry, but tell the optimiser what is small.
#define NARROW_3(T, numbers) numbers[0] = (T)numbers[0], numbers[1] = (T)numbers[1], numbers[2] = (T)numbers[2]
#define NARROW_4(numbers) NARROW_3(int, numbers), numbers[3] = (int)numbers[3]
#define NARROW_DOMAIN(domain) NARROW_4(domain.extent), NARROW_4(domain.start), NARROW_4(domain.end)
#define NARROW_ELEMENTS(operand) NARROW_3(uint, operand.stride)
#define NARROW_WINDOW(window) NARROW_3(int, window.stride), NARROW_4(window.low), NARROW_4(window.high), NARROW_4(window.extent)

// A pack moves in one access if it is aligned, which is the same for all the work-items of a row.
#define LANES_2(x) x.s0, x.s1
#define LANES_4(x) LANES_2(x), x.s2, x.s3
#define LANES_8(x) LANES_4(x), x.s4, x.s5, x.s6, x.s7
#define ITEMS_2(x) x[0], x[1]
#define ITEMS_4(x) ITEMS_2(x), x[2], x[3]
#define ITEMS_8(x) ITEMS_4(x), x[4], x[5], x[6], x[7]
#define IS_ALIGNED(Pack, place) ((uint)(size_t)(place) % sizeof(Pack) == 0)
#define LOAD_PACK(T, n, name, from)                                                                                    \
    global const T *name##place = (from);                                                                              \
    const T##n name##pack =                                                                                            \
        IS_ALIGNED(T##n, name##place) ? *(global const T##n *)name##place : (T##n)(ITEMS_##n(name##place));            \
    T name[n] = {LANES_##n(name##pack)}
#define STORE_PACK(T, n, name, to)                                                                                     \
    if (IS_ALIGNED(T##n, to))                                                                                          \
        *(global T##n *)(to) = (T##n)(ITEMS_##n(name));                                                                \
    else                                                                                                               \
        for (int lane = 0; lane < n; ++lane) (to)[lane] = name[lane]

// ---- Reductions ----

/// A work-item is one lane of one tile, in groups of 128.
typedef struct {
    Position number, begin, end;
    int lane;
    bool exists;
} Tile;

INLINE Tile own_tile(const Domain *domain) {
    Tile tile;
    long rest = get_global_id(0) >> (31 - clz(domain->lanes));
    tile.lane = get_global_id(0) & (domain->lanes - 1);
    tile.number.column = rest % domain->tiles[3], rest /= domain->tiles[3];
    tile.number.outer[2] = rest % domain->tiles[2], rest /= domain->tiles[2];
    tile.number.outer[1] = rest % domain->tiles[1];
    tile.number.outer[0] = rest / domain->tiles[1];
    tile.exists = tile.number.outer[0] < domain->tiles[0];
#define BOUND(member, axis)                                                                                            \
    tile.begin.member = domain->start[axis] + tile.number.member * domain->tile[axis];                                 \
    tile.end.member = min(tile.begin.member + domain->tile[axis], domain->end[axis])
    BOUND(outer[0], 0);
    BOUND(outer[1], 1);
    BOUND(outer[2], 2);
    BOUND(column, 3);
#undef BOUND
    if (domain->keeps_columns) tile.number.column = tile.begin.column + tile.lane;
    return tile;
}

#define FOR_EACH_IN_LANE(domain, tile, at)                                                                             \
    for (at.outer[0] = tile.begin.outer[0]; tile.exists && at.outer[0] < tile.end.outer[0]; ++at.outer[0])             \
        for (at.outer[1] = tile.begin.outer[1]; at.outer[1] < tile.end.outer[1]; ++at.outer[1])                        \
            for (at.outer[2] = tile.begin.outer[2]; at.outer[2] < tile.end.outer[2]; ++at.outer[2])                    \
                for (at.column = tile.begin.column + tile.lane; at.column < tile.end.column; at.column += (domain)->lanes)

INLINE bool stores_result(const Domain *domain, Tile tile) {
    return tile.exists && (domain->keeps_columns ? tile.number.column < domain->extent[3] : tile.lane == 0);
}

/// Lets `total` take in that of the lane `distance` further on. It passes a word at a time, so any size will do.
#define TAKE_IN(T, combine, total, cells, tile, distance)                                                              \
    {                                                                                                                  \
        union { T value; ulong words[(sizeof(T) + 7) / 8]; } passed;                                                   \
        passed.value = total;                                                                                          \
        for (int word = 0; word < (int)(sizeof passed / 8); ++word) {                                                  \
            cells[get_local_id(0)] = passed.words[word];                                                               \
            barrier(CLK_LOCAL_MEM_FENCE);                                                                              \
            passed.words[word] = cells[(get_local_id(0) + distance) % 128];                                            \
            barrier(CLK_LOCAL_MEM_FENCE);                                                                              \
        }                                                                                                              \
        if (tile.lane < distance && tile.exists) total = combine(total, passed.value);                                 \
    }

// ---- Appends that keep their order ----

/// A work-item takes this many consecutive elements. The body runs twice: only to count, and then for good.
#define RUN_LENGTH 16

#define FOR_EACH_IN_RUN(domain, at)                                                                                    \
    long left = min((long)RUN_LENGTH, rows_in(domain) * side_of(domain, 3) - (long)get_global_id(0) * RUN_LENGTH);     \
    long row = (long)get_global_id(0) * RUN_LENGTH / side_of(domain, 3);                                               \
    for (Position at = further(start_of_row(domain, row), (long)get_global_id(0) * RUN_LENGTH % side_of(domain, 3));   \
         left-- > 0; at = at.column + 1 < (domain)->end[3] ? further(at, 1) : start_of_row(domain, ++row))

INLINE long runs_in(const Domain *domain) { return (rows_in(domain) * side_of(domain, 3) + RUN_LENGTH - 1) / RUN_LENGTH; }

// ---- Checks ----

#ifdef cl_khr_int64_base_atomics
INLINE bool lower(global ulong *place, ulong value) {
    for (ulong before = *(volatile global ulong *)place; before > value;) {
        const ulong expected = before;
        if ((before = atom_cmpxchg(place, expected, value)) == expected) return true;
    }
    return false;
}

/// There can be no lock. So each of seven words has the element, and then 24 bits of what was found, and keeps the least.
static void record_finding(global ulong *found, ulong element, int check, ulong value, ulong limit) {
    if (!lower(found, element)) return;
    lower(found + 1, element << 24 | check);
    for (int part = 0; part < 3; ++part) {
        lower(found + 2 + part, element << 24 | (value >> 24 * part & 0xffffff));
        lower(found + 5 + part, element << 24 | (limit >> 24 * part & 0xffffff));
    }
}

INLINE long checked(global ulong *found, const Domain *domain, Position at, int check, long value, long limit,
                    bool is_divisor) {
    if (is_divisor ? value == 0 : (ulong)value >= (ulong)limit)
        record_finding(found, row_of(domain, at) * domain->extent[3] + at.column, check, value, limit);
    return value;
}

#define checked_subscript_i64(launch, at, check, x, limit) checked(launch->found, &launch->domain, at, check, x, limit, false)
#define checked_divisor_i64(launch, at, check, x) checked(launch->found, &launch->domain, at, check, x, 0, true)
#define checked_divisor_u64(launch, at, check, x) ((ulong)checked_divisor_i64(launch, at, check, x))
#define checked_divisor_i32(launch, at, check, x) ((int)checked_divisor_i64(launch, at, check, x))
#define checked_divisor_u32(launch, at, check, x) ((uint)checked_divisor_i64(launch, at, check, x))
#endif
