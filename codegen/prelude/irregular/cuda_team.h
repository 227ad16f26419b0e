// A GPU's atomics, its scans within a warp, and its teams, which are one-dimensional blocks.
#pragma once

#include "updates.h"

#define SPRAT_TEAM_LOCAL __shared__

namespace sprat {
namespace {

SPRAT_FUNCTION unsigned load_atomically(const volatile unsigned *place) { return *place; }
SPRAT_FUNCTION void store_atomically(unsigned long long *place, unsigned long long value) {
    asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(place), "l"(value) : "memory");
}
SPRAT_FUNCTION void wait_a_moment(int) { __nanosleep(64); }

template <class Bits> SPRAT_FUNCTION Bits compare_and_swap(Bits *place, Bits expected, Bits value) {
    return atomicCAS(place, expected, value);
}

/// Returns the value before.
template <class Op, class V> SPRAT_FUNCTION V atomically(V *place, V value) {
    using Bits = BitsOf<V>;
    using Integer = Either<is_signed<V>, Either<sizeof(V) == 8, long long, int>, Bits>;
    auto *word = reinterpret_cast<Bits *>(place);
    if constexpr (is_same<Op, Exchange>) {
        return bit_cast<V>(atomicExch(word, bit_cast<Bits>(value)));
    } else if constexpr (is_floating<V> && is_same<Op, Sum>) {
        return atomicAdd(place, value);
    } else if constexpr (is_floating<V>) {
        for (Bits before = load_atomically(word);;) {
            const Bits expected = before, after = bit_cast<Bits>(Op::of(bit_cast<V>(before), value));
            if (after == before || (before = atomicCAS(word, expected, after)) == expected) return bit_cast<V>(before);
        }
    } else if constexpr (is_same<Op, Least>) {
        return atomicMin(reinterpret_cast<Integer *>(place), Integer(value));
    } else if constexpr (is_same<Op, Greatest>) {
        return atomicMax(reinterpret_cast<Integer *>(place), Integer(value));
    } else {
        return is_same<Op, Sum>      ? atomicAdd(word, Bits(value))
               : is_same<Op, BitAnd> ? atomicAnd(word, Bits(value))
               : is_same<Op, BitOr>  ? atomicOr(word, Bits(value))
                                     : atomicXor(word, Bits(value));
    }
}

SPRAT_FUNCTION int own_lane() { return int(threadIdx.x % 32); }
SPRAT_FUNCTION int own_warp() { return int(threadIdx.x / 32); }

/// The value that one of the warp's threads holds.
template <class T> SPRAT_FUNCTION T shuffle(const T &value, int lane) {
    return word_by_word(value, [&](unsigned word) { return __shfl_sync(~0U, word, lane); });
}
template <class T> SPRAT_FUNCTION T shuffle_up(const T &value, int distance) {
    return word_by_word(value, [&](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
}

/// Lets each thread's value take in all those before it, within each `width` threads. That is a power of two.
template <class Op, class T> SPRAT_FUNCTION T scan_by_doubling(T value, int width = 32) {
    constexpr int unrolled = unrolling<T>;
#pragma unroll unrolled
    for (int distance = 1; distance < 32; distance *= 2) {
        const T earlier = shuffle_up(value, distance);
        if ((own_lane() & (width - 1)) >= distance) value = Op::of(earlier, value);
    }
    return value;
}

struct Team {
    static constexpr bool is_one_thread = false;
    static constexpr long room_bytes = 16 << 10;

    const SpratDomain &domain;

    SPRAT_FUNCTION bool is_alone() const { return false; }
    SPRAT_FUNCTION long length() const {
        const auto side = [&](int axis) { return domain.end[axis] - domain.start[axis]; };
        return long(float(side(0) * side(1) * side(2) * side(3)) / float(gridDim.x));
    }

    template <class Visit> SPRAT_FUNCTION void share(int count, Visit visit) const {
#pragma unroll 1
        for (int i = int(threadIdx.x); i < count; i += int(blockDim.x)) visit(i);
    }
    SPRAT_FUNCTION void meet() const { __syncthreads(); }
    template <class Op, class V> SPRAT_FUNCTION static void update(V *place, V value) { atomically<Op>(place, value); }
};

} // namespace
} // namespace sprat
