// The correctly rounded operations that everything else is made of, on each kind of processor.
#pragma once

#include "format.h"

// Calls the platform's function of that name at the arguments' precision, for each lane.
#define SPRAT_FROM_LIBRARY(name)                                                                                       \
    template <class V, class... More> SPRAT_FUNCTION V name(V x, More... more) {                                       \
        return slowly_lanewise(                                                                                        \
            [](auto... arguments) {                                                                                    \
                if constexpr (is_single<V>)                                                                            \
                    return SPRAT_LIBRARY(name##f)(arguments...);                                                       \
                else                                                                                                   \
                    return SPRAT_LIBRARY(name)(arguments...);                                                          \
            },                                                                                                         \
            x, more...);                                                                                               \
    }

// Where fma is a call, copies of the functions that are made of it would only slow the compiler.
#if defined(__FMA__) || !defined(__x86_64__) || defined(__CUDACC__)
#define SPRAT_MATHS SPRAT_FUNCTION
#else
#define SPRAT_MATHS SPRAT_RARE_FUNCTION
#endif

namespace sprat {
namespace {
namespace maths {

// clang-format off
SPRAT_INSTRUCTION(sqrt, sqrt) SPRAT_INSTRUCTION(fabs, abs) SPRAT_INSTRUCTION(copysign, copysign)
SPRAT_INSTRUCTION(floor, floor) SPRAT_INSTRUCTION(ceil, ceil) SPRAT_INSTRUCTION(trunc, trunc)
SPRAT_INSTRUCTION(round, round) SPRAT_INSTRUCTION(rint, rint) SPRAT_INSTRUCTION(nearbyint, rint)
namespace platform { SPRAT_INSTRUCTION(fma, fma) SPRAT_FROM_LIBRARY(fmod) }
// clang-format on

#if defined(__FMA__) || !defined(__x86_64__) || defined(__CUDACC__)

template <class V> SPRAT_FUNCTION V fused(V a, V b, V c) { return platform::fma(a, b, c); }

#else

/// a + b, with the last bit set if it is inexact. Rounding that to fewer bits is as good as rounding only once.
template <class V> SPRAT_FUNCTION V sum_rounded_to_odd(V a, V b) {
    const auto [sum, lost] = exact_sum(a, b);
    const Bits<V> truncated = bits_of(sum) - ((bits_of(sum) ^ bits_of(lost)) >> 63);
    return select(fabs(lost) > 0, bit_cast<V>(truncated | 1), sum);
}

/// Two halves of a double, whose products are exact.
template <class V> SPRAT_FUNCTION Pair<V> halves(V x) {
    const V spread = x * (0x1p27 + 1), high = spread - (spread - x);
    return {high, x - high};
}

/// Plain x86-64 has no such instruction, and the C library's stand-in takes hundreds of cycles a lane.
template <class V> SPRAT_RARE_FUNCTION V fused(V a, V b, V c) {
    if constexpr (is_single<V>) {
        const auto product = cast<double>(a) * cast<double>(b), sum = product + cast<double>(c);
        // Rounding twice can only go wrong from halfway between two floats.
        const V result = cast<float>(sum);
        if (SPRAT_RARELY(cast<unsigned>(bits_of(sum)) << 3 == 1U << 31 || fabs(result) <= least_normal<V>))
            return cast<float>(sum_rounded_to_odd(product, cast<double>(c)));
        return result;
    } else {
        const auto [a1, a2] = halves(a);
        const auto [b1, b2] = halves(b);
        const V product = a * b, lost = (((a1 * b1 - product) + a1 * b2) + a2 * b1) + a2 * b2;
        const auto [sum, rest] = exact_sum(product, c);
        const V result = select(lost == 0, sum, sum + sum_rounded_to_odd(rest, lost));
        const auto underflows = fabs(product) < 0x1p-900 && a != 0 && b != 0;
        if (SPRAT_RARELY(underflows || !(fabs(lost) + fabs(rest) + fabs(result) < infinity<V>)))
            return platform::fma(a, b, c);
        return result;
    }
}

#endif

/// `b` and `c` may be single values.
template <class V, class B, class C> SPRAT_FUNCTION V fma(V a, B b, C c) { return fused(a, V(b), V(c)); }

/// A polynomial, from its highest power down.
template <class V, class... More> SPRAT_FUNCTION V horner(V x, Lane<V> first, More... more) {
    V sum(first);
    ((sum = fused(sum, x, V(more))), ...);
    return sum;
}

/// 1 / x for 2^-100 < |x| < 2^100.
template <class V> SPRAT_FUNCTION V moderate_reciprocal(V x) { return 1 / x; }

#ifdef __CUDACC__
/// The steps by which CUDA rounds a reciprocal correctly, less its test and branch for the ends of the range.
SPRAT_FUNCTION float moderate_reciprocal(float x) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    return fma(estimate, fma(-x, estimate, 1), estimate);
}
#endif

template <class V> SPRAT_FUNCTION Pair<V> exact_product(V a, V b) { return {a * b, fma(a, b, -(a * b))}; }

/// The integer nearest to a small a * b.
template <class V> SPRAT_FUNCTION V nearest(V a, Lane<V> b) { return fma(a, b, shifter<V>) - shifter<V>; }

} // namespace maths
} // namespace
} // namespace sprat
