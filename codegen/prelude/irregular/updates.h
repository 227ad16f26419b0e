// The operations that change a scatter. Each dialect makes them atomic.
#pragma once

namespace sprat {
namespace {

template <class V> using BitsOf = Either<sizeof(V) == 8, unsigned long long, unsigned>;

struct Least {
    template <class V> SPRAT_FUNCTION static V of(V before, V x) { return fmin(before, x); }
};
struct Greatest {
    template <class V> SPRAT_FUNCTION static V of(V before, V x) { return fmax(before, x); }
};
struct Exchange {
    template <class V> SPRAT_FUNCTION static V of(V, V x) { return x; }
};

/// The bits of the value that changes nothing. For a floating minimum or maximum that is a NaN.
template <class Op, class V> SPRAT_FUNCTION BitsOf<V> neutral_bits() {
    if constexpr (is_same<Op, Sum> || is_same<Op, BitOr> || is_same<Op, BitXor>)
        return 0;
    else if constexpr (is_same<Op, BitAnd> || is_floating<V>)
        return ~BitsOf<V>(0);
    else
        return BitsOf<V>(is_same<Op, Least> ? highest<V> : lowest<V>);
}

} // namespace
} // namespace sprat
