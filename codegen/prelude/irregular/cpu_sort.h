// streamSort on a CPU.
#pragma once

#include "cpu_team.h"
#include "keys.h"

namespace sprat {
namespace {

template <class Key, long value_bytes> class Sorter : public Sorting<Key, value_bytes> {
    using Base = Sorting<Key, value_bytes>;
    using Base::digit_of, Base::digits, Base::has_values;
    using typename Base::Bits, typename Base::Value;

public:
    using typename Base::Launch;

    static void run(const void *block, long first, long last) {
        const Launch &launch = *static_cast<const Launch *>(block);
        const long length = launch.domain.extent[last_axis], tile = launch.domain.tile[last_axis];
        if (launch.domain.round == 0) return count(launch, first * tile, least(last * tile, length));
        for (; first < last; ++first) {
            const auto number = long(atomically<Sum>(launch.state().begun + launch.domain.round, 1ULL));
            move(launch, number, number * tile, least(tile, length - number * tile));
        }
    }

private:
    /// Small elements are first sorted within the cache, so that they go out to memory in long stretches.
    static constexpr long staged =
        sizeof(Key) + value_bytes <= 64 ? SPRAT_STAGE_BYTES / (sizeof(Key) + value_bytes) : 0;

    static void count(const Launch &launch, long begin, long end) {
        unsigned long long counts[digits][digit_values] = {};
        const auto *keys = static_cast<const Bits *>(launch.keys.source);
        for (long i = begin; i < end; ++i) {
            const Bits key = keys[i];
#pragma unroll
            for (int digit = 0; digit < digits; ++digit) ++counts[digit][digit_of(key, digit)];
        }
        for (int digit = 0; digit < digits; ++digit)
            for (int value = 0; value < digit_values; ++value)
                if (counts[digit][value] > 0)
                    atomically<Sum>(&launch.state().totals[digit][value], counts[digit][value]);
    }

    /// Where the tile's keys with each digit start in the target. It tells the next tile where they end.
    static void find_starts(const Launch &launch, long tile, const unsigned *counts, long *starts) {
        const unsigned long long round = launch.domain.round;
        unsigned long long start = 0, *const own = launch.counts_of(tile);
        for (int value = 0; value < digit_values; ++value) {
            for (int tries = 0;
                 tile > 0 && (start = load_atomically(own - digit_values + value)) >> tag_shift != round;)
                wait_a_moment(tries++);
            starts[value] = long(start & below_tag);
            store_atomically(own + value, round << tag_shift | (starts[value] + counts[value]));
            start += launch.state().totals[round - 1][value];
        }
    }

    template <class Place> SPRAT_FUNCTION static void distribute(const Bits *keys, const Value *values, long length,
                                                                 int digit, Place *next, Bits *to_keys,
                                                                 Value *to_values) {
        for (long i = 0; i < length; ++i) {
            const Bits key = keys[i];
            const Place place = next[digit_of(key, digit)]++;
            to_keys[place] = key;
            if constexpr (has_values) to_values[place] = values[i];
        }
    }

    static void move(const Launch &launch, long tile, long begin, long length) {
        const int digit = int(launch.domain.round) - 1;
        const Bits *keys = static_cast<const Bits *>(launch.keys.source) + begin;
        const Value *values = has_values ? static_cast<const Value *>(launch.values.source) + begin : nullptr;
        auto *to_keys = static_cast<Bits *>(launch.keys.target);
        auto *to_values = static_cast<Value *>(launch.values.target);

        unsigned counts[digit_values] = {}, next[digit_values];
        long starts[digit_values];
        for (long i = 0; i < length; ++i) ++counts[digit_of(keys[i], digit)];
        find_starts(launch, tile, counts, starts);
        if constexpr (staged > 0) {
            if (launch.domain.tiles[last_axis] > 1 && length <= staged) {
                Bits staged_keys[staged];
                Value staged_values[has_values ? staged : 1];
                for (unsigned value = 0, total = 0; value < digit_values; total += counts[value++]) next[value] = total;
                distribute(keys, values, length, digit, next, staged_keys, staged_values);
                for (int value = 0; value < digit_values; ++value) {
                    const long count = counts[value], first = next[value] - count;
                    __builtin_memcpy(to_keys + starts[value], staged_keys + first, count * sizeof(Bits));
                    if (has_values)
                        __builtin_memcpy(to_values + starts[value], staged_values + first, count * sizeof(Value));
                }
                return;
            }
        }
        distribute(keys, values, length, digit, starts, to_keys, to_values);
    }
};

} // namespace
} // namespace sprat
