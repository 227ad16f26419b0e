// streamSort on a GPU. A block ranks its keys by one digit, puts them in that order in shared memory, and finds where
// each digit's keys go by looking back at the counts of the blocks before it.
#pragma once

#include "cuda_team.h"
#include "keys.h"

namespace sprat {
namespace {

/// Each thread takes `items` keys.
template <class Key, long value_bytes, int items> class Sorter : public Sorting<Key, value_bytes> {
    using Base = Sorting<Key, value_bytes>;
    using Bits = typename Base::Bits;
    using Value = typename Base::Value;
    static constexpr int threads = SPRAT_SORT_THREADS, warps = threads / 32, tile_length = threads * items;
    static constexpr bool stages_values = Base::has_values && sizeof(Value) <= 8;

public:
    using Launch = typename Base::Launch;

    SPRAT_FUNCTION static void run(const Launch &launch) {
        __shared__ Shared shared;
        if (launch.domain.round == 0)
            count(launch, shared);
        else if ((blockIdx.x + 1L) * tile_length <= launch.domain.extent[last_axis])
            move<true>(launch, shared);
        else
            move<false>(launch, shared);
    }

private:
    struct Shared {
        union {
            unsigned totals[Base::digits][digit_values];
            Bits keys[tile_length];
            Either<stages_values, Value, char> values[tile_length];
        };
        unsigned short counts[warps][digit_values];
        long shifts[digit_values]; ///< From a key's place in the block to its place in the target
        long warp_totals[digit_values / 32];
    };

    SPRAT_FUNCTION static void count(const Launch &launch, Shared &shared) {
        constexpr int words = Base::digits * digit_values;
        unsigned *totals = shared.totals[0];
        for (int i = int(threadIdx.x); i < words; i += threads) totals[i] = 0;
        __syncthreads();
        const long begin = blockIdx.x * launch.domain.tile[last_axis];
        const auto length = int(least(launch.domain.tile[last_axis], launch.domain.extent[last_axis] - begin));
        const Bits *keys = static_cast<const Bits *>(launch.keys.source) + begin;
        for (int first = int(threadIdx.x); first < length; first += tile_length) {
            Bits own[items];
#pragma unroll
            for (int i = 0; i < items; ++i) own[i] = keys[min(first + i * threads, length - 1)];
#pragma unroll
            for (int i = 0; i < items; ++i)
#pragma unroll
                for (int digit = 0; digit < Base::digits; ++digit)
                    if (first + i * threads < length)
                        atomicAdd(&shared.totals[digit][Base::digit_of(own[i], digit)], 1);
        }
        __syncthreads();
        for (int i = int(threadIdx.x); i < words; i += threads)
            if (totals[i] > 0) atomicAdd(launch.state().totals[0] + i, totals[i]);
    }

    /// The threads of the warp that have the same digit. The instruction for this slows down with each distinct value.
    SPRAT_FUNCTION static unsigned peers_of(unsigned digit) {
        unsigned peers = ~0U;
#pragma unroll
        for (unsigned bit = 1; bit < digit_values; bit *= 2) {
            unsigned agreeing;
            asm("{ .reg .pred set; .reg .b32 masked;\n"
                "and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;\n"
                "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                : "=r"(agreeing)
                : "r"(digit), "r"(bit));
            peers &= agreeing;
        }
        return peers;
    }

    /// For the whole block, of which the first 256 threads each give a number: the sum of those before.
    template <class Count> SPRAT_FUNCTION static Count sum_before(Count own, Shared &shared) {
        const Count through = scan_by_doubling<Sum>(own);
        if (own_lane() == 31 && threadIdx.x < digit_values) shared.warp_totals[own_warp()] = through;
        __syncthreads();
        Count before = through - own;
#pragma unroll
        for (int warp = 0; warp < digit_values / 32; ++warp)
            before += warp < own_warp() ? Count(shared.warp_totals[warp]) : 0;
        return before;
    }

    // A block first publishes how many keys it has with each digit, and then where those end in the target.
    SPRAT_FUNCTION static unsigned long long tag(const Launch &launch, bool is_end) {
        return (2ULL * launch.domain.round + is_end) << tag_shift;
    }

    SPRAT_FUNCTION static long look_back(const Launch &launch) {
        long start = 0;
        for (const unsigned long long *word = launch.counts_of(blockIdx.x - 1L) + threadIdx.x;; word -= digit_values) {
            unsigned long long seen;
            while ((seen = load_atomically(word)) < tag(launch, false)) wait_a_moment(0);
            start += long(seen & below_tag);
            if (seen >= tag(launch, true)) return start;
        }
    }

    template <bool is_whole> SPRAT_FUNCTION static void move(const Launch &launch, Shared &shared) {
        const int digit = int(launch.domain.round) - 1, thread = int(threadIdx.x), lane = own_lane();
        const long begin = long(blockIdx.x) * tile_length;
        const int length = is_whole ? tile_length : int(launch.domain.extent[last_axis] - begin);
        const int first = own_warp() * 32 * items + lane; // of its keys, which are a warp apart
        const auto exists = [&](int place) { return is_whole || place < length; };

        Bits keys[items];
#pragma unroll
        for (int i = 0; i < items; ++i)
            keys[i] =
                exists(first + 32 * i) ? static_cast<const Bits *>(launch.keys.source)[begin + first + 32 * i] : 0;
        // What lies beyond the end sorts last.
        const auto digit_of = [&](int i) {
            return exists(first + 32 * i) ? Base::digit_of(keys[i], digit) : digit_values - 1;
        };

        unsigned short *counts = shared.counts[own_warp()];
#pragma unroll
        for (int i = 0; i < digit_values; i += 32) counts[i + lane] = 0;
        __syncwarp();
        int places[items];
#pragma unroll
        for (int i = 0; i < items; ++i) {
            const unsigned value = digit_of(i), peers = peers_of(value);
            places[i] = counts[value] + __popc(peers & ((1U << lane) - 1));
            __syncwarp();
            if (peers >> lane == 1) counts[value] = places[i] + 1;
            __syncwarp();
        }
        __syncthreads();

        // Each of the first 256 threads now looks after one value of the digit.
        const bool has_value = thread < digit_values;
        int total = 0;
        if (has_value) {
#pragma unroll
            for (int warp = 0; warp < warps; ++warp) total += shared.counts[warp][thread];
            if (blockIdx.x > 0) store_atomically(launch.counts_of(blockIdx.x) + thread, tag(launch, false) | total);
        }
        const int own_start = sum_before(total, shared);
        if (has_value) {
#pragma unroll
            for (int warp = 0, next = own_start; warp < warps; ++warp) {
                const int count = shared.counts[warp][thread];
                shared.counts[warp][thread] = next;
                next += count;
            }
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; ++i) shared.keys[places[i] += counts[digit_of(i)]] = keys[i];

        long start = 0;
        if (blockIdx.x == 0) start = sum_before(has_value ? long(launch.state().totals[digit][thread]) : 0, shared);
        if (has_value) {
            if (blockIdx.x > 0) start = look_back(launch);
            store_atomically(launch.counts_of(blockIdx.x) + thread, tag(launch, true) | (start + total));
            shared.shifts[thread] = start - own_start;
        }
        __syncthreads();

        const Value *values = static_cast<const Value *>(launch.values.source) + begin;
        auto *to_values = static_cast<Value *>(launch.values.target);
        if constexpr (Base::has_values && !stages_values) {
#pragma unroll
            for (int i = 0; i < items; ++i)
                if (exists(first + 32 * i))
                    *aligned(to_values + shared.shifts[digit_of(i)] + places[i]) = *aligned(values + first + 32 * i);
        }
        unsigned char sorted_digits[items];
#pragma unroll
        for (int i = 0, place = thread; i < items; ++i, place += threads) {
            const Bits key = shared.keys[place];
            sorted_digits[i] = Base::digit_of(key, digit);
            if (exists(place)) static_cast<Bits *>(launch.keys.target)[shared.shifts[sorted_digits[i]] + place] = key;
        }
        if constexpr (stages_values) {
            __syncthreads();
#pragma unroll
            for (int i = 0; i < items; ++i)
                if (exists(first + 32 * i)) shared.values[places[i]] = values[first + 32 * i];
            __syncthreads();
#pragma unroll
            for (int i = 0, place = thread; i < items; ++i, place += threads)
                if (exists(place)) to_values[shared.shifts[sorted_digits[i]] + place] = shared.values[place];
        }
    }
};

} // namespace
} // namespace sprat
