// The prelude's arithmetic for OpenCL, whose C has no templates. SPRAT's build has Clang compile this, and prints each
// function below as OpenCL C, so the definitions are those of every other processor.
//
// A name ends in the type of its first operand, and then in that of its result if that is another.
#pragma once

#define SPRAT_FUNCTION inline __attribute__((always_inline))
#define SPRAT_RARE_FUNCTION SPRAT_FUNCTION
#define SPRAT_SKIPS_EDGE_RULE(is_inside) false
#define SPRAT_TABLE const
#define SPRAT_LIBRARY(name) __builtin_##name
#define SPRAT_INSTRUCTION(name, instruction)                                                                           \
    template <class... V> SPRAT_FUNCTION auto name(V... x) { return __builtin_elementwise_##instruction(x...); }

#include "../base.h"

// OpenCL's own.
extern "C" __attribute__((const)) unsigned long mul_hi(unsigned long a, unsigned long b);

namespace sprat {
namespace {

SPRAT_FUNCTION int count_ones(unsigned long x) { return __builtin_popcountl(x); }
SPRAT_FUNCTION int count_leading_zeros(unsigned long x) { return __builtin_clzg(x, 64); }
SPRAT_FUNCTION unsigned long high_product(unsigned long a, unsigned long b) { return mul_hi(a, b); }

// Nothing below uses these.
template <class T> const T *aligned(const T *element);
unsigned long long load_atomically(const unsigned long long *place);
bool lower_atomically(unsigned long long *place, unsigned long long value);
void acquire_lock(int *lock);
void release_lock(int *lock);

} // namespace
} // namespace sprat

#include "../operands.h"

#include "../irregular/keys.h"
#include "../irregular/updates.h"

namespace sprat {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long;
using u64 = unsigned long;
using f32 = float;
using f64 = double;

// clang-format off
#define UNARY(name, T) extern "C" T name##_##T(T x) { return name(x); }
#define BINARY(name, T) extern "C" T name##_##T(T x, T y) { return name(x, y); }
#define GIVING(Result, name, T) extern "C" Result name##_##T##_##Result(T x) { return name(x); }
#define COMBINING(Op, T) extern "C" T Op##_##T(T x, T y) { return Op::of(x, y); }
#define CONVERTING(T, To) extern "C" To convert_##T##_##To(T x) { return convert<To>(x); }

#define NUMBER(T) \
    COMBINING(Sum, T) COMBINING(Product, T) COMBINING(Minimum, T) COMBINING(Maximum, T) COMBINING(All, T) \
    COMBINING(Any, T) COMBINING(Least, T) COMBINING(Greatest, T) \
    extern "C" u64 order_##T##_u64(UnsignedOf<sizeof(T)> key) { return Sorting<T, 0>::order_of(key); }
#define INTEGER(T) \
    NUMBER(T) COMBINING(BitAnd, T) COMBINING(BitOr, T) COMBINING(BitXor, T) CONVERTING(f32, T) CONVERTING(f64, T)
#define PROMOTED(T) \
    INTEGER(T) BINARY(add, T) BINARY(subtract, T) BINARY(multiply, T) BINARY(divide, T) BINARY(modulo, T) \
    BINARY(shift_left, T) BINARY(shift_right, T) UNARY(negate, T) UNARY(abs, T)
#define COUNTED(T) GIVING(i32, popcount, T) GIVING(i32, clz, T) GIVING(i32, ctz, T)
#define REAL(T) \
    NUMBER(T) UNARY(fabs, T) UNARY(floor, T) UNARY(ceil, T) UNARY(trunc, T) UNARY(round, T) UNARY(rint, T) \
    UNARY(nearbyint, T) UNARY(sqrt, T) UNARY(frexp_fraction, T) UNARY(exp, T) UNARY(exp2, T) UNARY(expm1, T) \
    UNARY(log, T) UNARY(log2, T) UNARY(log10, T) UNARY(log1p, T) UNARY(sin, T) UNARY(cos, T) UNARY(tan, T) \
    UNARY(asin, T) UNARY(acos, T) UNARY(atan, T) UNARY(sinh, T) UNARY(cosh, T) UNARY(tanh, T) UNARY(cbrt, T) \
    UNARY(erf, T) UNARY(erfc, T) BINARY(copysign, T) BINARY(fmin, T) BINARY(fmax, T) BINARY(fmod, T) \
    BINARY(hypot, T) BINARY(atan2, T) BINARY(pow, T) GIVING(i64, lround, T) GIVING(i64, lrint, T) \
    GIVING(u8, isnan, T) GIVING(u8, isinf, T) GIVING(u8, isfinite, T) GIVING(u8, signbit, T) \
    GIVING(i32, frexp_exponent, T) \
    extern "C" T fma_##T(T a, T b, T c) { return fma(a, b, c); } \
    extern "C" T ldexp_##T(T x, int exponent) { return ldexp(x, exponent); } \
    extern "C" T reciprocal_sqrt_##T(T x) { return 1 / sqrt(x); }
#define FOLDING(rule) \
    extern "C" i64 fold_##rule##_i64(i64 position, i64 low, i64 high) { return folded<Edge::rule>(position, low, high); }

INTEGER(i8) INTEGER(u8) INTEGER(i16) INTEGER(u16)
PROMOTED(i32) PROMOTED(u32) PROMOTED(i64) PROMOTED(u64) COUNTED(u32) COUNTED(u64)
REAL(f32) REAL(f64)
FOLDING(Clamp) FOLDING(Wrap) FOLDING(Mirror)
// clang-format on

} // namespace sprat
