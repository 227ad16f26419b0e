// What the sorts of all processors share. Each is a radix sort from the lowest byte, with one pass over memory for
// each.
#pragma once

namespace sprat {
namespace {

template <long bytes> using UnsignedOf =
    Either<bytes == 8, unsigned long, Either<bytes == 4, unsigned, Either<bytes == 2, unsigned short, unsigned char>>>;

constexpr int digit_values = 256;

template <class Key, long value_bytes> struct Sorting {
    /// Keys move as bits, which keeps a NaN's own.
    using Bits = UnsignedOf<sizeof(Key)>;
    static constexpr long value_word = value_bytes % 4 == 0 ? 4 : 1;
    using Value = Either<value_bytes <= 8 && (value_bytes & (value_bytes - 1)) == 0, UnsignedOf<value_bytes>,
                         Array<UnsignedOf<value_word>, value_bytes / value_word + (value_bytes == 0)>>;
    static constexpr int digits = sizeof(Key);
    static constexpr bool has_values = value_bytes > 0;

    struct Launch {
        SpratDomain domain;
        Elements<Bits> keys;
        Elements<Value> values;

        SPRAT_FUNCTION SpratSort &state() const { return *reinterpret_cast<SpratSort *>(domain.state); }
        /// Where a tile publishes its counts. The top byte of each tells the round.
        SPRAT_FUNCTION unsigned long long *counts_of(long tile) const {
            return reinterpret_cast<unsigned long long *>(&state() + 1) + tile * digit_values;
        }
    };

    /// An unsigned number in the keys' order. The two zeros are equal, and NaNs are equal and last.
    SPRAT_FUNCTION static Bits order_of(Bits key) {
        constexpr Bits sign = Bits(1) << (8 * sizeof(Key) - 1);
        if constexpr (is_floating<Key>) {
            constexpr Bits infinity = sizeof(Key) == 4 ? 0x7f800000UL : 0x7ffUL << 52;
            const Bits magnitude = key & ~sign;
            return magnitude > infinity ? ~Bits(0) : key & sign ? sign - magnitude : sign + magnitude;
        } else {
            return is_signed<Key> ? key ^ sign : key;
        }
    }

    SPRAT_FUNCTION static unsigned digit_of(Bits key, int digit) {
        return unsigned(order_of(key) >> (8 * digit)) % digit_values;
    }
};

constexpr int tag_shift = 56;
constexpr unsigned long long below_tag = (1ULL << tag_shift) - 1;

} // namespace
} // namespace sprat
