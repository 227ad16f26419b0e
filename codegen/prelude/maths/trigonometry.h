// The circular functions and their inverses.
#pragma once

#include "coefficients.h"

namespace sprat {
namespace {
namespace maths {

/// A number of quarter turns, of which only the last two bits count, and about pi/4 or less besides.
template <class V> struct Angle {
    V rest;
    Bits<V> quarters;
};

/// The upper word of a number of two, shifted left by less than one.
SPRAT_FUNCTION unsigned long shifted_in(unsigned long high, unsigned long low, int count) {
    return high << count | low >> 1 >> (63 - count);
}

/// Payne and Hanek's reduction, for finite a >= 1: only 192 bits of 2/pi bear on the fraction of a turn.
template <class T> SPRAT_RARE_FUNCTION Angle<T> huge_angle(T a) {
    using Long = unsigned long;
    const Long digits = Long(bits_of(a) % exponent_unit<T> + exponent_unit<T>) << (52 - fraction_bits<T>);
    const int first = int(bits_of(a) >> fraction_bits<T>) - bias<T> - 52 + 62; // the bit that is worth two quarters
    const Long *words = two_over_pi_words + first / 64;
    const Long top = shifted_in(words[0], words[1], first % 64), middle = shifted_in(words[1], words[2], first % 64);
    const Long low = digits * middle + high_product(digits, shifted_in(words[2], words[3], first % 64));
    const Long high = digits * top + high_product(digits, middle) + (low < digits * middle);
    const bool rounds_up = high >> 61 & 1;
    const Long upper = shifted_in(high, low, 2), lower = low << 2; // of the fraction
    const Long size = rounds_up ? ~upper + (lower == 0) : upper;
    // No double is within 2^-62 quarters of a whole number of them, so that is not zero.
    const int zeros = count_leading_zeros(size);
    const Long radians = high_product(shifted_in(size, rounds_up ? -lower : lower, zeros), quarter_pi_word);
    const T rest = T(radians) * two_to(T(-63 - zeros));
    return {rounds_up ? -rest : rest, Word<T>(high >> 62) + rounds_up};
}

/// Up to here, three parts of pi/2 are enough.
template <class V> constexpr Lane<V> moderate_angle = is_single<V> ? 0x1p17 : 0x1p40;

template <class V> SPRAT_RARE_FUNCTION Angle<V> with_huge_lanes_reduced(V a, V rest, Bits<V> quarters) {
    constexpr int lanes = sizeof(V) / sizeof(Lane<V>);
    const auto sizes = bit_cast<Array<Lane<V>, lanes>>(a);
    auto rests = bit_cast<Array<Lane<V>, lanes>>(rest);
    auto counts = bit_cast<Array<Word<V>, lanes>>(quarters);
#pragma unroll 1
    for (int lane = 0; lane < lanes; ++lane) {
        if (!is_finite_from(sizes[lane], moderate_angle<V>)) continue;
        const Angle<Lane<V>> angle = huge_angle(sizes[lane]);
        rests[lane] = angle.rest;
        counts[lane] = angle.quarters;
    }
    return {bit_cast<V>(rests), bit_cast<Bits<V>>(counts)};
}

/// Of an `a` that is not negative. Infinity leaves a NaN.
template <class V> SPRAT_FUNCTION Angle<V> angle_of(V a) {
    const V shifted = fma(a, two_over_pi<V>, shifter<V>), n = shifted - shifter<V>;
    const V rest = fma(n, -half_pi_lowest<V>, fma(n, -half_pi_low<V>, fma(n, -half_pi<V>, a)));
    if (SPRAT_RARELY(a >= moderate_angle<V>)) return with_huge_lanes_reduced(a, rest, bits_of(shifted));
    return {rest, bits_of(shifted)};
}

template <class V> SPRAT_FUNCTION V sine_of(V r, Bits<V> quarters) {
    const V square = r * r;
    const V size =
        select((quarters & 1) != 0, fma(cos_series(square), square, 1), fma(sin_series(square) * square, r, r));
    return times_sign_of(size, bit_cast<V>(quarters << (width_in_bits<V> - 2)));
}

template <class V> SPRAT_MATHS V sin(V x) {
    const Angle<V> angle = angle_of(fabs(x));
    return times_sign_of(sine_of(angle.rest, angle.quarters), x);
}

template <class V> SPRAT_MATHS V cos(V x) {
    const Angle<V> angle = angle_of(fabs(x));
    return sine_of(angle.rest, angle.quarters + 1);
}

template <class V> SPRAT_MATHS V tan(V x) {
    const Angle<V> angle = angle_of(fabs(x));
    const V r = angle.rest, square = r * r, t = fma(tan_series(square) * square, r, r);
    return times_sign_of(select((angle.quarters & 1) != 0, -moderate_reciprocal(t), t), x);
}

/// asin(a) up to a = 1/2, and beyond that acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
template <class V> SPRAT_FUNCTION V folded_asin(V a) {
    const V rest = fma(a, -0.5f, 0.5f), square = select(a > 0.5f, rest, a * a), s = select(a > 0.5f, sqrt(rest), a);
    return fma(asin_series(square) * square, s, s);
}

template <class V> SPRAT_MATHS V asin(V x) {
    const V a = fabs(x), folded = folded_asin(a);
    return copysign(select(a > 0.5f, fma(folded, -2, half_pi<V>), folded), x);
}

template <class V> SPRAT_MATHS V acos(V x) {
    const V a = fabs(x), folded = folded_asin(a);
    return select(a > 0.5f, 2 * select(x < 0, half_pi<V> - folded, folded), half_pi<V> - copysign(folded, x));
}

/// atan(a / b) for a and b that are not negative.
template <class V> SPRAT_FUNCTION V first_quadrant_atan(V a, V b) {
    const V t = select(a > b, b, a) / select(a > b, a, b), square = t * t;
    const V angle = fma(atan_series(square) * square, t, t);
    // Equal arguments may be two zeros or two infinities. Programs also count on 4 atan(1) for pi.
    return select(a == b, select(b == 0, V(0), V(half_pi<V> / 2)), select(a > b, half_pi<V> - angle, angle));
}

template <class V> SPRAT_MATHS V atan(V x) { return copysign(first_quadrant_atan(fabs(x), V(1)), x); }

template <class V> SPRAT_MATHS V atan2(V y, V x) {
    const V angle = first_quadrant_atan(fabs(y), fabs(x));
    return copysign(select(signbit(x), 2 * half_pi<V> - angle, angle), y);
}

} // namespace maths
} // namespace
} // namespace sprat
