// The GPU's dialect: a thread takes n consecutive elements of a row, so that it moves up to 16 bytes in each access.
#pragma once

#define SPRAT_FUNCTION __device__ __forceinline__
#define SPRAT_RARE_FUNCTION __device__ __noinline__
#define SPRAT_INLINED
#define SPRAT_FAST_LOOP _Pragma("unroll 4")
#define SPRAT_SLOW_LOOP _Pragma("unroll 1")
#define SPRAT_TIGHT_LOOP _Pragma("unroll 16")
#define SPRAT_SKIPS_EDGE_RULE(is_inside) false
#define SPRAT_TABLE __device__ const
#define SPRAT_LIBRARY(name) ::name
#define SPRAT_INSTRUCTION(name, instruction) SPRAT_FROM_LIBRARY(name)
#define SPRAT_ENTRY extern "C" __global__ __launch_bounds__(256, resident_blocks)

#include "base.h"

namespace sprat {
namespace {

/// With no figure here, the toolkit keeps to few registers so that many blocks fit. A kernel that would rather overlap
/// the turns of a loop hides this with a figure of its own.
constexpr int resident_blocks = 0;

template <unsigned long bytes> constexpr unsigned long widest_access = (bytes | 16) & -(bytes | 16);

/// A stream on a GPU starts an allocation, so a struct is as aligned as its size allows, and can move in wide accesses.
template <class T> SPRAT_FUNCTION T *aligned(T *element) {
    if constexpr (widest_access<sizeof(T)> > alignof(T))
        return static_cast<T *>(__builtin_assume_aligned(element, widest_access<sizeof(T)>));
    else
        return element;
}

SPRAT_FUNCTION int count_ones(unsigned long x) { return __popcll(x); }
SPRAT_FUNCTION unsigned long high_product(unsigned long a, unsigned long b) { return __umul64hi(a, b); }
SPRAT_FUNCTION int count_leading_zeros(unsigned long x) { return __clzll(static_cast<long long>(x)); }

SPRAT_FUNCTION unsigned long long load_atomically(const unsigned long long *place) {
    unsigned long long value;
    asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(value) : "l"(place) : "memory");
    return value;
}
SPRAT_FUNCTION bool lower_atomically(unsigned long long *place, unsigned long long value) {
    return load_atomically(place) > value && atomicMin(place, value) > value;
}
SPRAT_FUNCTION void acquire_lock(int *lock) {
    while (atomicExch(lock, 1) != 0) __nanosleep(64);
    __threadfence();
}
SPRAT_FUNCTION void release_lock(int *lock) {
    __threadfence();
    atomicExch(lock, 0);
}

} // namespace
} // namespace sprat

#include "cuda_loops.h"

namespace sprat {
namespace {

/// The values of one thread's elements.
template <class T, int n> struct alignas(widest_access<n * sizeof(T)>) PackOf {
    T lanes[n];

    SPRAT_FUNCTION T &operator[](int lane) { return lanes[lane]; }
    SPRAT_FUNCTION const T &operator[](int lane) const { return lanes[lane]; }

    SPRAT_FUNCTION static bool can_start_at(const T *place) {
        return alignof(PackOf) == alignof(T) || reinterpret_cast<unsigned long>(place) % alignof(PackOf) == 0;
    }
};

/// The pack of function(0), function(1), ...
template <class T, int n, class Function> SPRAT_FUNCTION PackOf<T, n> each_lane(Function function) {
    PackOf<T, n> result;
#pragma unroll
    for (int lane = 0; lane < n; ++lane) result[lane] = function(lane);
    return result;
}

// A whole pack moves in wide accesses if it is aligned, which is the same for all the threads of a row.

template <int n, class T> SPRAT_FUNCTION PackOf<T, n> load_pack(const T *from) {
    if constexpr (sizeof(T) == 1 && n == 16) { // in words, or each byte would be unpacked twice
        const auto *bytes = reinterpret_cast<const unsigned char *>(from);
        uint4 words;
        if (PackOf<T, n>::can_start_at(from))
            words = *reinterpret_cast<const uint4 *>(from);
        else
            words = bit_cast<uint4>(each_lane<unsigned, 4>([&](int word) {
                return bytes[4 * word] | bytes[4 * word + 1] << 8 | bytes[4 * word + 2] << 16 |
                       unsigned(bytes[4 * word + 3]) << 24;
            }));
        const auto all = bit_cast<PackOf<unsigned, 4>>(words);
        return each_lane<T, n>([&](int lane) { return T(__byte_perm(all[lane / 4], 0, 0x4440 + lane % 4)); });
    }
    if (PackOf<T, n>::can_start_at(from)) return *reinterpret_cast<const PackOf<T, n> *>(from);
    return each_lane<T, n>([&](int lane) { return from[lane]; });
}

template <class T, int n> SPRAT_FUNCTION void store_pack(T *to, const PackOf<T, n> &value) {
    constexpr int bytes = alignof(PackOf<T, n>), parts = sizeof value / bytes;
    if constexpr (bytes > alignof(T) && bytes >= 4 && parts <= 4) {
        if (PackOf<T, n>::can_start_at(to)) {
            // As plain stores, the optimiser would merge these with the narrow ones.
            using Part = Either<bytes == 16, uint4, Either<bytes == 8, uint2, unsigned>>;
            const auto words = bit_cast<Array<Part, parts>>(value);
#pragma unroll
            for (int i = 0; i < parts; ++i) __stwb(reinterpret_cast<Part *>(to) + i, words[i]);
            return;
        }
    }
#pragma unroll
    for (int lane = 0; lane < n; ++lane) to[lane] = value[lane];
}

/// The elements that a thread takes next. In the interior all n are in the domain, and in every row that is tapped.
template <int n, bool interior> struct Step : Position<long> {
    long columns;

    SPRAT_FUNCTION bool has(int lane) const { return interior || !is_outside(column + lane, columns); }
    SPRAT_FUNCTION Position<long> operator[](int lane) const { return {{outer[0], outer[1], outer[2]}, column + lane}; }

    template <class Visit> SPRAT_FUNCTION void for_each(Visit visit) const {
#pragma unroll
        for (int lane = 0; lane < n; ++lane)
            if (has(lane)) visit(lane);
    }

    /// `value` for each of the elements.
    template <class T> SPRAT_FUNCTION PackOf<T, n> all(T value) const {
        return each_lane<T, n>([&](int) { return value; });
    }
};

template <class T, int n, bool interior> SPRAT_FUNCTION PackOf<T, n> zeros(const Step<n, interior> &) { return {}; }

template <int n, bool interior, class T>
SPRAT_FUNCTION PackOf<T, n> load(const Step<n, interior> &at, const Elements<T> &stream) {
    const T *first = stream.source_row(at.outer) + at.column;
    if constexpr (interior)
        return load_pack<n>(first);
    else
        return each_lane<T, n>([&](int lane) { return at.has(lane) ? *aligned(first + lane) : T{}; });
}

template <int n, bool interior, class T>
SPRAT_FUNCTION void store(const Step<n, interior> &at, const Elements<T> &stream, const PackOf<T, n> &value) {
    T *first = stream.target_row(at.outer) + at.column;
    if constexpr (interior)
        store_pack(first, value);
    else
        at.for_each([&](int lane) { *aligned(first + lane) = value[lane]; });
}

// ---- Taps ----

/// A row that taps read from. In the interior, the part at the thread's own columns is loaded once for them all.
/// The few values beside it take the edge rule, which costs less than sending the ends of short rows down another path.
template <class T, Edge rule, int n> struct TappedRow : Row<T, rule> {
    PackOf<T, n> centre;
};

template <int n, bool interior, class T, Edge rule>
SPRAT_FUNCTION TappedRow<T, rule, n> tapped(const Step<n, interior> &at, const Row<T, rule> &row) {
    if constexpr (interior)
        return {row, load_pack<n>(row.data + at.column)};
    else
        return {row, {}};
}

template <long offset, int n, bool interior, class T, Edge rule>
SPRAT_FUNCTION PackOf<T, n> tap(const Step<n, interior> &at, const TappedRow<T, rule, n> &row) {
    return each_lane<T, n>([&](int lane) {
        const long k = lane + offset;
        if constexpr (!interior) // an idle lane's tap might wrap to rows that a chunk lacks
            return at.has(lane) ? row[at.column + k] : T{};
        else
            return k < 0 || k >= n ? row[at.column + k] : row.is_zero ? T{} : row.centre[int(k)];
    });
}

// ---- A thread's work ----

// A piece is cut along one dimension, so its planes follow each other.
SPRAT_FUNCTION long first_plane(const SpratDomain &domain) {
    return domain.start[0] * domain.extent[1] + domain.start[1];
}
SPRAT_FUNCTION long last_plane(const SpratDomain &domain) {
    return (domain.end[0] - 1) * domain.extent[1] + domain.end[1] - 1;
}

/// A map's thread in the general entry: one element in each of as many rows as it takes to cover the domain.
struct StridingThread {
    const SpratDomain &domain;

    template <class Body, class T> SPRAT_FUNCTION void sweep(Interior, Body body, const Elements<T> &) const {
        sweep(body);
    }

    template <class Body> SPRAT_FUNCTION void sweep(Body body) const {
        const long *extent = domain.extent, top = domain.start[2] + blockIdx.y * blockDim.y + threadIdx.y;
        const long column = domain.start[last_axis] + long(blockIdx.x) * blockDim.x + threadIdx.x;
        if (column >= domain.end[last_axis]) return;
#pragma unroll 1
        for (long plane = first_plane(domain) + blockIdx.z; plane <= last_plane(domain); plane += gridDim.z) {
            const long first = extent[0] > 1 ? plane / extent[1] : 0;
#pragma unroll 1
            for (long row = top; row < domain.end[2]; row += gridDim.y * blockDim.y)
                body(Step<1, false>{{{first, plane - first * extent[1], row}, column}, extent[last_axis]});
        }
    }
};

/// A map's thread in the compact entry: one Step. At the speed of memory a thread has time for only a hundred or
/// so instructions, so this one has no loops and finds its place in 32 bits.
template <int n, int axes> struct Thread {
    const SpratDomain &domain;

    /// Each row's packs are shifted so that those written to `anchor` are aligned.
    template <class Body, class T>
    SPRAT_FUNCTION void sweep(Interior interior, Body body, const Elements<T> &anchor) const {
        Position<long> at = position();
        if (at.outer[2] >= domain.end[2]) return;
        const T *row = anchor.target_row(at.outer);
        const int first = int(at.column) - int(unsigned(reinterpret_cast<unsigned long>(row)) / sizeof(T) % n);
        const int start = int(domain.start[last_axis]), columns = int(domain.end[last_axis]);
        at.column = unsigned(first);
        if (first >= int(greatest(interior.first, start)) && first + n <= int(least(interior.last, columns)))
            return body(Step<n, true>{at, columns});
        // One at a time, so that the ends of rows do not set how many registers every thread has.
#pragma unroll 1
        for (int column = max(first, start); column < min(first + n, columns); ++column)
            body(Step<1, false>{{{at.outer[0], at.outer[1], at.outer[2]}, column}, columns});
    }

    template <class Body> SPRAT_FUNCTION void sweep(Body body) const {
        const Position<long> at = position();
        if (at.outer[2] < domain.end[2] && at.column < domain.end[last_axis])
            body(Step<n, false>{at, domain.end[last_axis]});
    }

    /// The grid has a thread for every row, so its later blocks find nothing to do.
    template <class Body> SPRAT_FUNCTION void sweep_patch(Body body) const {
        static_assert(n == PatchElement::side);
        PatchElement at{position(), int(domain.end[2]), int(domain.end[last_axis])};
        at.outer[2] = int(at.outer[2] - domain.start[2]) * n + int(domain.start[2]);
        at.column = int(domain.start[last_axis]) + int(blockIdx.x * blockDim.x * n + threadIdx.x);
        if (at.outer[2] < at.rows && at.column < at.columns) body(Patch{at});
    }

private:
    SPRAT_FUNCTION Position<long> position() const {
        const unsigned plane = axes > 2 ? unsigned(first_plane(domain)) + blockIdx.z : 0;
        const unsigned first = axes > 3 ? plane / unsigned(domain.extent[1]) : 0;
        const unsigned row = axes > 1 ? unsigned(domain.start[2]) + blockIdx.y * blockDim.y + threadIdx.y : 0;
        return {{first, plane - first * unsigned(domain.extent[1]), row},
                int(domain.start[last_axis]) + int(blockIdx.x * blockDim.x + threadIdx.x) * n};
    }
};

// The compact entry passes its operands through these, which change nothing but tell the optimiser what is small.

template <int count> SPRAT_FUNCTION void narrow(long (&numbers)[count]) {
#pragma unroll
    for (long &number : numbers) number = int(number);
}

/// No stride is negative, and a product of unsigned numbers takes one instruction where a signed one may take four.
template <int count> SPRAT_FUNCTION void narrow_strides(long (&strides)[count]) {
#pragma unroll
    for (long &stride : strides) stride = unsigned(stride);
}

template <int least_rank, int axes, bool is_blind> SPRAT_FUNCTION SpratDomain compact(SpratDomain domain) {
    narrow(domain.extent), narrow(domain.start), narrow(domain.end);
#pragma unroll
    for (int axis = 0; axis < SPRAT_AXES; ++axis) {
        const bool is_used = axis >= SPRAT_AXES - axes, may_be_first = axis <= SPRAT_AXES - least_rank;
        if (!is_used) domain.extent[axis] = 1;
        if (!is_used || !may_be_first || is_blind) domain.start[axis] = 0, domain.end[axis] = domain.extent[axis];
    }
    if (least_rank == axes) domain.rank = axes;
    return domain;
}
template <class T> SPRAT_FUNCTION Value<T> compact(const Value<T> &value) { return value; }
template <class T> SPRAT_FUNCTION Elements<T> compact(Elements<T> stream) {
    narrow_strides(stream.stride);
    return stream;
}
template <class T, Edge... rules> SPRAT_FUNCTION Window<T, rules...> compact(Window<T, rules...> window) {
    narrow(window.stride), narrow(window.low), narrow(window.high), narrow(window.extent);
    return window;
}

/// A reduction: this thread's n of one tile's lanes. The tile's threads are neighbours in one warp.
class Tile {
public:
    static constexpr int n = SPRAT_MAX_LANES / 32;

    const SpratDomain &domain;
    int threads, member;
    long number[last_axis]; ///< Along each outer axis
    long column_number;

    SPRAT_FUNCTION explicit Tile(const SpratDomain &whole) : domain(whole), threads((whole.lanes + n - 1) / n) {
        const long thread = long(blockIdx.x) * blockDim.x + threadIdx.x;
        long rest = thread >> (__ffs(threads) - 1);
        member = int(thread & (threads - 1));
        column_number = take_digit(rest, domain.tiles[3]);
        number[2] = take_digit(rest, domain.tiles[2]);
        number[1] = take_digit(rest, domain.tiles[1]);
        number[0] = rest;
    }

    /// The threads that only fill the last warp have no rows, but still take part in its shuffles.
    SPRAT_FUNCTION bool exists() const { return number[0] < domain.tiles[0]; }
    SPRAT_FUNCTION long first_column() const { return begin(last_axis) + n * member; }

    /// Takes `batch` steps at once where it can, so that their loads wait for memory together.
    template <int batch, class Body> SPRAT_FUNCTION void sweep(Interior interior, Body body) const {
        constexpr int stride = SPRAT_MAX_LANES;
        const long last = least(interior.last, end(last_axis)), columns = domain.extent[last_axis];
        for_each_row([&](const long(&outer)[last_axis]) {
            Position<long> at{{outer[0], outer[1], outer[2]}, first_column()};
#pragma unroll 1
            while (at.column < end(last_axis)) {
                const auto fits = [&](int steps) {
                    return at.column >= interior.first && at.column + (steps - 1) * stride + n <= last;
                };
                if (batch > 1 && fits(batch)) {
#pragma unroll
                    for (int i = 0; i < batch; ++i, at.column += stride) body(Step<n, true>{at, columns});
                    continue;
                }
                if (fits(1))
                    body(Step<n, true>{at, columns});
                else
                    body(Step<n, false>{at, columns});
                at.column += stride;
            }
        });
    }

    /// With no reduction to keep in order, a thread can take more elements at once, in fewer and wider loads.
    template <int pack, class Body> SPRAT_FUNCTION void sweep_wide(Interior interior, Body body) const {
        const long last = least(interior.last, end(last_axis)), columns = domain.extent[last_axis];
        for_each_row([&](const long(&outer)[last_axis]) {
            Position<long> at{{outer[0], outer[1], outer[2]}, begin(last_axis) + pack * member};
#pragma unroll 1
            for (; at.column < end(last_axis); at.column += pack * threads) {
                if (at.column >= interior.first && at.column + pack <= last) {
                    body(Step<pack, true>{at, columns});
                    continue;
                }
#pragma unroll 1
                for (long column = at.column; column < least(at.column + pack, end(last_axis)); ++column)
                    body(Step<1, false>{{{outer[0], outer[1], outer[2]}, column}, columns});
            }
        });
    }

    /// For a body that is too long to be worth n copies.
    template <class Body> SPRAT_FUNCTION void sweep(Body body) const {
        for_each_row([&](const long(&outer)[last_axis]) {
#pragma unroll 1
            for (long column = first_column(); column < end(last_axis);
                 column += column % n < n - 1 ? 1 : SPRAT_MAX_LANES - (n - 1))
                body(Step<1, false>{{{outer[0], outer[1], outer[2]}, column}, domain.extent[last_axis]});
        });
    }

private:
    SPRAT_FUNCTION static long take_digit(long &number, long base) {
        if (base == 1) return 0;
        const long digit = number % base;
        number /= base;
        return digit;
    }

    SPRAT_FUNCTION long begin(int axis) const {
        return domain.start[axis] + (axis == last_axis ? column_number : number[axis]) * domain.tile[axis];
    }
    SPRAT_FUNCTION long end(int axis) const { return least(begin(axis) + domain.tile[axis], domain.end[axis]); }

    template <class Visit> SPRAT_FUNCTION void for_each_row(Visit visit) const {
        long outer[last_axis];
#pragma unroll 1
        for (outer[0] = begin(0); outer[0] < end(0); ++outer[0])
#pragma unroll 1
            for (outer[1] = begin(1); outer[1] < end(1); ++outer[1])
#pragma unroll 1
                for (outer[2] = begin(2); outer[2] < end(2); ++outer[2]) visit(outer);
    }
};

/// How far to unroll loops over a T's words or lanes: a small one then stays in registers, and a large one never does.
template <class T> constexpr int unrolling = sizeof(T) <= 64 ? 16 : 1;

template <class T, class Change> SPRAT_FUNCTION T word_by_word(const T &value, Change change) {
    constexpr int unrolled = unrolling<T>;
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll unrolled
    for (unsigned &word : words) word = change(word);
    T result;
    memcpy(&result, words, sizeof result);
    return result;
}

/// The value that the thread `distance` further on in the warp holds.
template <class T> SPRAT_FUNCTION T shuffle_down(const T &value, int distance) {
    return word_by_word(value, [&](unsigned word) { return __shfl_down_sync(~0U, word, distance); });
}

/// One tile's share of a reduction, in the order that SpratDomain lays down.
template <class Op, class T, class Work> class Total {
    static constexpr int n = Tile::n, unrolled = unrolling<T>;

public:
    SPRAT_FUNCTION Total(const Tile &tile, T identity)
        : tile_(tile), lanes_(each_lane<T, n>([&](int) { return identity; })) {}

    template <bool interior> SPRAT_FUNCTION void take(const Step<n, interior> &at, const PackOf<T, n> &contributions) {
        at.for_each([&](int lane) { lanes_[lane] = Op::of(lanes_[lane], contributions[lane]); });
    }

    SPRAT_FUNCTION void take(const Step<1, false> &at, const PackOf<T, 1> &contribution) {
        T &total = lanes_[int(at.column % n)];
        total = Op::of(total, contribution[0]);
    }

    SPRAT_FUNCTION void finish(const Elements<T> &results) {
        const SpratDomain &domain = tile_.domain;
        if (domain.keeps_columns) {
            const Position<long> at{{tile_.number[0], tile_.number[1], tile_.number[2]}, tile_.first_column()};
            if (tile_.exists()) store(Step<n, false>{at, domain.extent[last_axis]}, results, lanes_);
            return;
        }
#pragma unroll 1
        for (int half = tile_.threads / 2; half > 0; half /= 2) {
#pragma unroll unrolled
            for (int lane = 0; lane < n; ++lane) {
                const T other = shuffle_down(lanes_[lane], half);
                if (tile_.member < half) lanes_[lane] = Op::of(lanes_[lane], other);
            }
        }
        if (tile_.member != 0 || !tile_.exists()) return;
#pragma unroll unrolled
        for (int half = n / 2; half > 0; half /= 2)
#pragma unroll unrolled
            for (int lane = 0; lane < half; ++lane)
                if (half < domain.lanes) lanes_[lane] = Op::of(lanes_[lane], lanes_[lane + half]);
        results.target_row(tile_.number)[tile_.column_number] = lanes_[0];
    }

private:
    const Tile &tile_;
    PackOf<T, n> lanes_;
};

} // namespace
} // namespace sprat
