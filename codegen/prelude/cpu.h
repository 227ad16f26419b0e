// The CPU's dialect: a kernel takes n elements of a row at a time, one in each lane of a vector.
// A kernel that is not vectorised has n = 1, and plain values in place of vectors.
#pragma once

#define SPRAT_FUNCTION inline __attribute__((always_inline))
#define SPRAT_RARE_FUNCTION __attribute__((noinline))
#define SPRAT_INLINED [[clang::always_inline]]
// How far to unroll the versions of a loop: see codegen/text/statements.cpp. A CPU gains nothing by it.
#define SPRAT_FAST_LOOP _Pragma("nounroll")
#define SPRAT_SLOW_LOOP _Pragma("nounroll")
#define SPRAT_TIGHT_LOOP
#define SPRAT_SKIPS_EDGE_RULE(is_inside) __builtin_expect(is_inside, true) // cheaper than a clamp
#define SPRAT_TABLE const
#define SPRAT_LIBRARY(name) __builtin_##name
#define SPRAT_INSTRUCTION(name, instruction)                                                                           \
    template <class... V> SPRAT_FUNCTION auto name(V... x) { return __builtin_elementwise_##instruction(x...); }

#if defined(__AVX512F__)
#define SPRAT_ENTRY(name) name##_avx512
#elif defined(__AVX2__)
#define SPRAT_ENTRY(name) name##_avx2
#else
#define SPRAT_ENTRY(name) name##_x86_64
#define SPRAT_BASELINE // this build also carries the kernels' descriptions
#endif
#define SPRAT_EACH_ENTRY(name) name##_x86_64, name##_avx2, name##_avx512

// Identical translation units have identical names, so the linker may keep either copy.
#define SPRAT_HIDDEN __attribute__((weak, visibility("hidden")))
#define SPRAT_EXPORTED __attribute__((visibility("protected"))) // another library may have a kernel of the same name
#define SPRAT_INTERNAL extern "C" SPRAT_HIDDEN

#include "quotients.h"

namespace sprat {
namespace {

/// The host's own memory may have no more than T's alignment.
template <class T> SPRAT_FUNCTION const T *aligned(const T *element) { return element; }

SPRAT_FUNCTION int count_ones(unsigned long x) { return __builtin_popcountl(x); }
SPRAT_FUNCTION unsigned long high_product(unsigned long a, unsigned long b) { return a * __uint128_t(b) >> 64; }
SPRAT_FUNCTION int count_leading_zeros(unsigned long x) { return __builtin_clzg(x, 64); }

SPRAT_FUNCTION unsigned long long load_atomically(const unsigned long long *place) {
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}
SPRAT_FUNCTION bool lower_atomically(unsigned long long *place, unsigned long long value) {
    return load_atomically(place) > value && __atomic_fetch_min(place, value, __ATOMIC_RELAXED) > value;
}
SPRAT_FUNCTION void acquire_lock(int *lock) {
    while (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE)) __builtin_ia32_pause();
}
SPRAT_FUNCTION void release_lock(int *lock) { __atomic_store_n(lock, 0, __ATOMIC_RELEASE); }

} // namespace
} // namespace sprat

#include "cpu_steps.h"
#include "roots.h"

namespace sprat {
namespace {

template <int n> class Tile {
public:
    const SpratDomain &domain;
    long number[last_axis] = {}; ///< Along each outer axis
    long column_number = 0;

    SPRAT_FUNCTION Tile(const SpratDomain &whole, long row_major_number) : domain(whole) {
        if (row_major_number == 0) return;
        column_number = row_major_number % domain.tiles[last_axis];
        long rest = row_major_number / domain.tiles[last_axis];
#pragma unroll
        for (int axis = last_axis - 1; axis >= 0; --axis) {
            number[axis] = rest % domain.tiles[axis];
            rest /= domain.tiles[axis];
        }
    }

    SPRAT_FUNCTION void advance() {
        if (++column_number < domain.tiles[last_axis]) return;
        column_number = 0;
        if (++number[2] < domain.tiles[2]) return;
        number[2] = 0;
        if (++number[1] < domain.tiles[1]) return;
        number[1] = 0;
        ++number[0];
    }

    SPRAT_FUNCTION long begin(int axis) const {
        return domain.start[axis] + (axis == last_axis ? column_number : number[axis]) * domain.tile[axis];
    }
    SPRAT_FUNCTION long end(int axis) const { return least(begin(axis) + domain.tile[axis], domain.end[axis]); }

    /// Calls `body` for each Step of the tile, in row-major order. It is compiled twice: for the interior and not.
    /// A copy that stayed a call would take the launch's address, and every step would then read the launch again.
    template <class Body> SPRAT_FUNCTION void sweep(Interior interior, Body body) const {
        const long last = least(interior.last, end(last_axis));
        for_each_row([&](long i, long j, long k) {
            for (long column = begin(last_axis); column < end(last_axis); column += n) {
                if (column >= interior.first)
                    for (; column + n <= last; column += n) SPRAT_INLINED body(step<true>(i, j, k, column));
                if (column < end(last_axis)) SPRAT_INLINED body(step<false>(i, j, k, column));
            }
        });
    }

    /// The same for a light stencil, on whose short rows the ends would cost more than all the rest. Where the tile is
    /// whole vectors wide, its ends get copies of their own with no tests.
    template <int rank, class Body> SPRAT_FUNCTION void sweep_stencil(Interior interior, Body body) const {
        const long left = begin(last_axis), right = end(last_axis);
        const bool opens = left<interior.first, closes = right> interior.last;
        const long first = opens ? left + n : left, last = closes ? right - n : right;
        if (register_bytes < 32 || (right - left) % n != 0 || right - left < 2 * n || first < interior.first ||
            last > interior.last || right > interior.shortest_row)
            return sweep(interior, body);
        for_each_row([&](long i, long j, long k) {
            const auto at = [&](long column) { return step<true>(rank > 3 ? i : 0, rank > 2 ? j : 0, k, column); };
            if (opens) SPRAT_INLINED body(EndStep<n, -1>{at(left)});
#pragma clang loop unroll(disable)
            for (long column = first; column < last; column += n) SPRAT_INLINED body(at(column));
            if (closes) SPRAT_INLINED body(EndStep<n, 1>{at(last)});
        });
    }

    /// The same for a body that is too long to be worth a second copy.
    template <class Body> SPRAT_FUNCTION void sweep(Body body) const {
        for_each_row([&](long i, long j, long k) {
            for (long column = begin(last_axis); column < end(last_axis); column += n)
                SPRAT_INLINED body(step<false>(i, j, k, column));
        });
    }

    /// Calls `body` for Stacks of as many rows as the registers can hold, or of one where only one is left.
    /// It goes down each strip of columns in turn, while what the rows share is still in a cache.
    template <class Body> SPRAT_FUNCTION void sweep_stacks(Body body) const {
        constexpr int height = register_bytes == 64 ? 8 : 4;
        for (long i = begin(0); i < end(0); ++i)
            for (long j = begin(1); j < end(1); ++j)
                for (long column = begin(last_axis); column < end(last_axis); column += n)
                    for (long k = begin(2); k < end(2); k += height) {
                        const RowStep<n> first{step<false>(i, j, k, column), end(2) - 1};
                        if (k < first.last_row)
                            body(Stack<RowStep<n>, height>{first});
                        else
                            body(Stack<RowStep<n>, 1>{first});
                    }
    }

    /// One loop, since the optimiser prepares for each of a nest at a cost that a small tile never earns back.
    template <class Visit> SPRAT_FUNCTION void for_each_row(Visit visit) const {
        if (begin(1) >= end(1) || begin(2) >= end(2)) return;
        for (long i = begin(0), j = begin(1), k = begin(2); i < end(0);) {
            SPRAT_INLINED visit(i, j, k);
            if (++k >= end(2)) {
                k = begin(2);
                if (++j >= end(1)) j = begin(1), ++i;
            }
        }
    }

private:
    template <bool interior> SPRAT_FUNCTION Step<n, interior> step(long i, long j, long k, long column) const {
        if constexpr (n == 1)
            return {{{i, j, k}, column}};
        else
            return {{{i, j, k}, {column, interior ? n : least(n, end(last_axis) - column), interior}}};
    }
};

/// One tile's share of a reduction, in the order that SpratDomain lays down.
template <class Op, class T, class Work> class Total;

template <class Op, class T, int n> class Total<Op, T, Tile<n>> {
    static_assert(SPRAT_MAX_LANES % n == 0);

public:
    SPRAT_FUNCTION Total(const Tile<n> &tile, const T &identity) : tile_(tile) {
#pragma clang loop unroll(disable)
        for (int lane = 0; lane < tile.domain.lanes; lane += n) {
            if constexpr (n == 1)
                lanes_[lane] = identity;
            else
                store_all(lanes_ + lane, Vector<Stored<T>, n>(Stored<T>(identity)));
        }
    }

    template <bool interior, class V> SPRAT_FUNCTION void take(const Step<n, interior> &at, const V &contribution) {
        if constexpr (n == 1) {
            Stored<T> &total = lanes_[at.column & (SPRAT_MAX_LANES - 1)];
            total = Op::of(total, Stored<T>(contribution));
        } else {
            Stored<T> *place = lanes_ + (at.column.first & (SPRAT_MAX_LANES - 1));
            const auto totals = load_all<n>(place);
            store_all(place, select(at.column.active(), Op::of(totals, as_stored(contribution)), totals));
        }
    }

    SPRAT_FUNCTION void finish(const Elements<T> &results) {
        Stored<T> *row = stored(results.target_row(tile_.number));
        if (tile_.domain.keeps_columns) {
            const long first = tile_.begin(last_axis);
            __builtin_memcpy(row + first, lanes_, (tile_.end(last_axis) - first) * sizeof(T));
        } else {
            row[tile_.column_number] = halve();
        }
    }

private:
    SPRAT_FUNCTION Stored<T> halve() {
        const int count = tile_.domain.lanes;
#pragma clang loop unroll(disable)
        for (int half = count / 2; half >= n; half /= 2) {
#pragma clang loop vectorize(disable) unroll(disable)
            for (int lane = 0; lane < half; lane += n) {
                if constexpr (n == 1)
                    lanes_[lane] = Op::of(lanes_[lane], lanes_[lane + half]);
                else
                    store_all(lanes_ + lane, Op::of(load_all<n>(lanes_ + lane), load_all<n>(lanes_ + lane + half)));
            }
        }
        if constexpr (n == 1)
            return lanes_[0];
        else
            return halve_lanes<Op, n / 2>(load_all<n>(lanes_), count);
    }

    const Tile<n> &tile_;
    alignas(64) Stored<T> lanes_[SPRAT_MAX_LANES];
};

/// The whole of a SpratCpuEntry.
template <class Launch, int n>
SPRAT_FUNCTION void run_tiles(void run(const Launch &, const Tile<n> &), const void *block, long first, long last) {
    // With its own copy, the optimiser knows that no store changes the launch.
    const Launch launch = *static_cast<const Launch *>(block);
    for (Tile<n> tile(launch.domain, first); first < last; ++first, tile.advance()) run(launch, tile);
}

} // namespace
} // namespace sprat
