// Scans, appends and scatters on a CPU.
#pragma once

#include "cpu_team.h"
#include "scatter.h"

namespace sprat {
namespace {

/// For a scatter in a vectorised kernel.
template <class Bits, int n, class Visit> SPRAT_FUNCTION void for_each_lane(MaskOf<Bits, n> mask, Visit visit) {
#pragma unroll
    for (int lane = 0; lane < n; ++lane)
        if (mask.bits[lane]) SPRAT_INLINED visit(lane);
}

/// For a body so short that the loop would cost as much.
template <class Body> SPRAT_FUNCTION void sweep_unrolled(const Tile<1> &tile, Body body) {
    tile.for_each_row([&](long i, long j, long k) {
#pragma unroll 4
        for (long column = tile.begin(last_axis), end = tile.end(last_axis); column < end; ++column)
            SPRAT_INLINED body(Step<1, false>{{{i, j, k}, column}});
    });
}

// ---- Scans, in the order that abi.h lays down ----

constexpr int group_length = 4, run_length = 128;

/// Lets each of up to 32 values take in all those before it.
template <class Op, class T> SPRAT_FUNCTION void scan_by_doubling(T *values, int count) {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2)
        for (int i = count - 1; i >= distance; --i) values[i] = Op::of(values[i - distance], values[i]);
}

template <class Op, class T> SPRAT_FUNCTION void scan_run(T *run, int length, const T identity) {
    T before[33];
    before[0] = identity;
    const int groups = (length + group_length - 1) / group_length;
    for (int group = 0; group < groups; ++group) {
        T total = identity;
#pragma unroll
        for (int i = group * group_length; i < (group + 1) * group_length; ++i)
            if (i < length) run[i] = total = Op::of(total, run[i]);
        before[group + 1] = total;
    }
    scan_by_doubling<Op>(before + 1, groups);
    for (int i = 0; i < length; ++i) run[i] = Op::of(before[i / group_length], run[i]);
}

template <class T, T... numbers> struct Sequence {};

/// The vector whose lane i is lane `Source::of(i)` of `a` and `b` together.
template <class Source, class V, int... lanes> SPRAT_FUNCTION V permuted(V a, V b, Sequence<int, lanes...>) {
    return __builtin_shufflevector(a, b, Source::of(lanes)...);
}
template <class Source, class T> SPRAT_FUNCTION Vector<T, 32> permuted(Vector<T, 32> a, Vector<T, 32> b) {
    return permuted<Source>(a, b, __make_integer_seq<Sequence, int, 32>{});
}
template <int first> struct Alternate {
    static constexpr int of(int lane) { return first + 2 * lane; }
};
template <int half> struct Interleaved {
    static constexpr int of(int lane) { return 16 * half + lane / 2 + 32 * (lane % 2); }
};
template <int distance> struct Later {
    static constexpr int of(int lane) { return 32 + lane - distance; }
};

template <class Op, int distance, class T> SPRAT_FUNCTION Vector<T, 32> scan_lanes(Vector<T, 32> x) {
    x = select(lane_numbers<int, 32>() < distance, x, Op::of(permuted<Later<distance>>(x, x), x));
    if constexpr (distance < 16) x = scan_lanes<Op, 2 * distance>(x);
    return x;
}

/// The same for a whole run of numbers. a, b, c and d are the members of all 32 groups.
template <class Op, class T> SPRAT_FUNCTION void scan_run_in_vectors(T *run, T identity) {
    using V = Vector<T, 32>;
    const V x[] = {load_all<32>(run), load_all<32>(run + 32), load_all<32>(run + 64), load_all<32>(run + 96)};
    const V evens[] = {permuted<Alternate<0>>(x[0], x[1]), permuted<Alternate<0>>(x[2], x[3])};
    const V odds[] = {permuted<Alternate<1>>(x[0], x[1]), permuted<Alternate<1>>(x[2], x[3])};
    V a = Op::of(V(identity), permuted<Alternate<0>>(evens[0], evens[1]));
    V b = Op::of(a, permuted<Alternate<0>>(odds[0], odds[1]));
    V c = Op::of(b, permuted<Alternate<1>>(evens[0], evens[1]));
    V d = Op::of(c, permuted<Alternate<1>>(odds[0], odds[1]));

    const V before = permuted<Later<1>>(V(identity), scan_lanes<Op, 1>(d));
    a = Op::of(before, a), b = Op::of(before, b), c = Op::of(before, c), d = Op::of(before, d);
    const V ac[] = {permuted<Interleaved<0>>(a, c), permuted<Interleaved<1>>(a, c)};
    const V bd[] = {permuted<Interleaved<0>>(b, d), permuted<Interleaved<1>>(b, d)};
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        store_all(run + 64 * half, permuted<Interleaved<0>>(ac[half], bd[half]));
        store_all(run + 64 * half + 32, permuted<Interleaved<1>>(ac[half], bd[half]));
    }
}

/// Lets a run take in what precedes it. Those of numbers are whole vectors long, but for the last.
template <bool in_vectors, class T, class Change> SPRAT_FUNCTION void change_run(T *run, int length, Change change) {
    if constexpr (in_vectors) {
        if (length == run_length) {
#pragma unroll
            for (int first = 0; first < run_length; first += 32)
                store_all(run + first, change(load_all<32>(run + first)));
            return;
        }
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (int i = 0; i < length; ++i) run[i] = change(run[i]);
}

/// Returns what precedes each run in `before`.
template <class Op, class T> SPRAT_FUNCTION void scan_run_totals(const T *part, int length, const T &identity,
                                                                 T (&before)[32]) {
    const int earlier_runs = (length - 1) / run_length;
    before[0] = identity;
    for (int run = 1; run <= earlier_runs; ++run) before[run] = part[run * run_length - 1];
    scan_by_doubling<Op>(before + 1, earlier_runs);
}

/// Of the entries of one level that share a parent, the total of those before `entry`, and with `own`, of that too.
template <class Op, class T> SPRAT_FUNCTION T total_of_siblings(const Chain<T> &chain, int level, unsigned entry,
                                                                const T *own) {
    T values[32];
    int count = int(entry % chain.radix);
    for (int i = 0; i < count; ++i) values[i] = chain.await(level, entry - count + i);
    if (own) values[count++] = *own;
    scan_by_doubling<Op>(values, count);
    return values[count - 1];
}

template <class Op, class T> SPRAT_RARE_FUNCTION void publish(Chain<T> chain, unsigned tile, T total) {
    for (int level = 0;; ++level) {
        const unsigned entry = chain.entry_of(tile, level);
        chain.publish(level, entry, total);
        if (entry % chain.radix != chain.radix - 1) return;
        total = total_of_siblings<Op>(chain, level, entry, &total);
    }
}

template <class Op, class T> SPRAT_RARE_FUNCTION T total_before(Chain<T> chain, unsigned tile, T total) {
    for (int level = chain.most_levels - 1; level >= 0; --level)
        if (const unsigned entry = chain.entry_of(tile, level); entry % chain.radix > 0)
            total = Op::of(total, total_of_siblings<Op, T>(chain, level, entry, nullptr));
    return total;
}

/// Scans columns [begin, end) of a row in place. They are still in a cache, so that two passes cost little.
template <class Op, class T>
SPRAT_RARE_FUNCTION void scan_row(T *row, long begin, long end, long columns, Chain<T> chain, const T identity) {
    constexpr bool takes_vectors = !is_aggregate<T> && !is_same<T, bool> &&
                                   requires(Vector<Stored<Either<is_aggregate<T>, int, T>>, 32> x) { Op::of(x, x); };
    T before[32];
    for (long first = begin; first < end; first += SPRAT_PART) {
        T *part = row + first;
        const int length = int(least(end - first, SPRAT_PART));
        int done = 0;
        if constexpr (takes_vectors)
            for (; done + run_length <= length; done += run_length) scan_run_in_vectors<Op>(part + done, identity);
        for (; done < length; done += run_length)
            scan_run<Op>(part + done, int(least(length - done, run_length)), identity);
        if (first + SPRAT_PART >= columns) break;
        scan_run_totals<Op>(part, length, identity, before);
        publish<Op>(chain, first / SPRAT_PART, Op::of(before[31], part[SPRAT_PART - 1]));
    }
    for (long first = begin; first < end && columns > run_length; first += SPRAT_PART) {
        T *part = row + first;
        const int length = int(least(end - first, SPRAT_PART));
        const bool has_parts = columns > SPRAT_PART;
        const T carry = has_parts ? total_before<Op>(chain, first / SPRAT_PART, identity) : identity;
        scan_run_totals<Op>(part, length, identity, before);
        for (int run = 0; run * run_length < length; ++run) {
            const T earlier = before[run];
            change_run<takes_vectors>(part + run * run_length, int(least(length - run * run_length, run_length)),
                                      [&]<class V>(V x) {
                                          x = Op::of(V(earlier), x);
                                          return has_parts ? Op::of(V(carry), x) : x;
                                      });
        }
    }
}

/// One tile's share of a scan. The contributions wait in the stream itself.
template <class Op, class T, class Work, int> class Scan {
public:
    SPRAT_FUNCTION Scan(const Work &tile, const Scanned<T> &operand, const T &identity)
        : tile_(tile), operand_(operand), identity_(identity) {}

    template <class At, class V> SPRAT_FUNCTION void take(const At &at, const V &contribution) const {
        store(at, operand_.stream(), contribution);
    }

    SPRAT_FUNCTION void finish() const {
        const long *extent = tile_.domain.extent;
        tile_.for_each_row([&](long i, long j, long k) {
            scan_row<Op>(operand_.stream().target_row({i, j, k}), tile_.begin(last_axis), tile_.end(last_axis),
                         extent[last_axis], operand_.chain((i * extent[1] + j) * extent[2] + k, extent[last_axis]),
                         identity_);
        });
    }

private:
    const Work &tile_;
    const Scanned<T> &operand_;
    const T &identity_;
};

// ---- Appends ----

/// Copies what fits.
template <class T> SPRAT_RARE_FUNCTION void deliver(T *stream, long capacity, long start, const T *values, long count) {
    if (start < capacity) __builtin_memcpy(stream + start, values, least(count, capacity - start) * sizeof(T));
}

/// Stores the chosen lanes side by side, and perhaps others after them. Returns how many were chosen.
template <class T, class V, class Bits, int n> SPRAT_FUNCTION int store_chosen(T *to, const V &values,
                                                                               MaskOf<Bits, n> mask) {
    T lanes[n];
    if constexpr (is_aggregate<T>)
        store_structs(lanes, values, n);
    else
        store_all(stored(lanes), as_stored(values));
    int count = 0;
#ifdef __AVX512F__
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        constexpr int at_once = n * sizeof(T) < 64 ? n : 64 / sizeof(T);
        using Words = int __attribute__((vector_size(at_once * sizeof(T))));
        const auto chosen = __builtin_convertvector(mask.bits != 0, Vector<bool, n>);
        const unsigned long bits =
            bit_cast<Either<n <= 8, unsigned char, Either<n == 16, unsigned short, unsigned>>>(chosen);
#pragma unroll
        for (int first = 0; first < n; first += at_once) {
            const unsigned long part = bits >> first & ((1UL << at_once) - 1);
            const unsigned long wanted = sizeof(T) == 4 ? part : __builtin_ia32_pdep_di(part, 0x5555) * 3;
            Words words;
            __builtin_memcpy(&words, lanes + first, sizeof words);
            if constexpr (sizeof words == 64)
                words = __builtin_ia32_compresssi512_mask(words, words, wanted);
            else
                words = __builtin_ia32_compresssi256_mask(words, words, wanted);
            __builtin_memcpy(to + count, &words, sizeof words);
            count += count_ones(part);
        }
        return count;
    }
#endif
#pragma unroll
    for (int lane = 0; lane < n; ++lane) to[count] = lanes[lane], count -= mask.bits[lane];
    return count;
}

/// One tile's pushes. They wait in a room until their place in the stream is known, or the room is full.
template <class T, bool keeps_order> class Appender {
    static constexpr long slack = sizeof(T) <= 256 ? 64 : 1; // for the widest vector
    static constexpr long capacity = SPRAT_STAGE_BYTES / sizeof(T) + 1;

public:
    using Room = T[capacity + slack];

    template <class Work> SPRAT_FUNCTION Appender(const Work &tile, const Appended<T> &stream, Room &room)
        : stream_(stream), room_(room), chain_{stream.chain, unsigned(tile_count(tile.domain))} {
        const long *tiles = tile.domain.tiles;
        number_ =
            ((tile.number[0] * tiles[1] + tile.number[1]) * tiles[2] + tile.number[2]) * tiles[3] + tile.column_number;
    }

    SPRAT_FUNCTION void push(const T &value) {
        room_[held_] = value;
        note(1);
    }

    template <bool interior> SPRAT_FUNCTION void take(const Step<1, interior> &, const T &value, bool pushed) {
        room_[held_] = value;
        note(pushed);
    }

    template <int n, bool interior, class V, class Bits>
    SPRAT_FUNCTION void take(const Step<n, interior> &at, const V &values, MaskOf<Bits, n> pushed) {
        static_assert(n <= slack);
        note(store_chosen(room_ + held_, values, pushed && MaskOf<Bits, n>(at.column.active())));
    }

    SPRAT_FUNCTION void finish() {
        if (keeps_order) publish<Sum>(chain_, number_, delivered_ + held_);
        const bool is_last = keeps_order && number_ == chain_.tiles - 1;
        if (held_ == 0 && !is_last) return;
        const long end = empty_room();
        if (is_last) *stream_.count = end;
    }

private:
    SPRAT_FUNCTION void note(long count) {
        if (__builtin_expect((held_ += count) >= capacity, false)) empty_room();
    }

    /// Returns where in the stream its contents end.
    SPRAT_FUNCTION long empty_room() {
        const long count = held_;
        const long start =
            keeps_order ? total_before<Sum>(chain_, number_, delivered_) : atomically<Sum>(stream_.count, count);
        deliver(stream_.first(), stream_.extent[0], start, room_, count);
        delivered_ += count;
        held_ = 0;
        return start + count;
    }

    const Appended<T> &stream_;
    T *room_;
    Chain<long> chain_;
    long number_, held_ = 0, delivered_ = 0;
};

template <class T> using Filter = Appender<T, true>;
template <class T> using Expansion = Appender<T, true>;
template <class T> using Unordered = Appender<T, false>;

} // namespace
} // namespace sprat
