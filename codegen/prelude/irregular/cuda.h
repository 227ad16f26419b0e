// Scans, appends and scatters on a GPU.
#pragma once

#include "cuda_team.h"

#include "chain.h"
#include "scatter.h"

namespace sprat {
namespace {

template <class T> SPRAT_FUNCTION Targets<T> compact(const Targets<T> &stream) { return stream; }
template <class T> SPRAT_FUNCTION Appended<T> compact(const Appended<T> &stream) { return stream; }

/// A thread of an ordered kernel. Its block has SPRAT_PART places, its warp four runs of those, and it one group in
/// each. Blocks start in the order of their numbers, so one waits only for those that have begun.
class OrderedTile {
public:
    static constexpr int n = 4, steps = 4, run_length = 128;

    const SpratDomain &domain;
    long first_row; ///< Counting through all the planes
    unsigned part;  ///< Of its row

    SPRAT_FUNCTION explicit OrderedTile(const SpratDomain &whole, unsigned block = blockIdx.x) : domain(whole) {
        const auto parts = unsigned(domain.tiles[last_axis]), number = domain.tiles[2] == 1 ? 0 : block / parts;
        first_row = first_plane(domain) * domain.extent[2] + domain.start[2] + number * domain.tile[2];
        part = unsigned(static_cast<unsigned long>(domain.start[last_axis]) / SPRAT_PART) + block - number * parts;
        first_ = position(0);
        is_straight_ = domain.lanes >= steps * run_length && exists(0) && straight_end() <= columns();
    }

    /// Which of the block's runs a step is in.
    SPRAT_FUNCTION static int run_of(int step) { return own_warp() * steps + step; }
    SPRAT_FUNCTION long columns() const { return domain.extent[last_axis]; }

    /// With a `batch`, the loads of all the steps wait for memory together.
    template <int batch, class Body> SPRAT_FUNCTION void sweep(Interior interior, Body body) const {
        each_step(batch > 1 && is_straight_ && first_.column >= interior.first && straight_end() <= interior.last,
                  body);
    }

    /// For a body that is too long to be worth n copies.
    template <class Body> SPRAT_FUNCTION void sweep(Body body) const {
        each_step(false, [&](auto group) {
#pragma unroll 1
            for (int lane = 0; lane < n && group.has(lane); ++lane) body(Step<1, false>{group[lane], columns()});
        });
    }

    /// The sweep's own entry, of an array with one for each step.
    template <class T> SPRAT_FUNCTION T own(const T (&entries)[steps]) const {
        T found = entries[0];
#pragma unroll
        for (int step = 1; step < steps; ++step) set_if(step == step_, found, entries[step]);
        return found;
    }
    template <class T> SPRAT_FUNCTION void set_own(T (&entries)[steps], const T &value) const {
#pragma unroll
        for (int step = 0; step < steps; ++step) set_if(step == step_, entries[step], value);
    }

    /// Keeps the values of a Step's elements, in the places of its group.
    template <int length, bool interior, class T>
    SPRAT_FUNCTION void keep(PackOf<T, n> (&groups)[steps], const Step<length, interior> &at,
                             const PackOf<T, length> &values) const {
#pragma unroll
        for (int step = 0; step < steps; ++step)
#pragma unroll
            for (int member = 0; member < n; ++member)
                set_if(step == step_ && (length == n || member == at.column % n), groups[step][member],
                       values[member % length]);
    }

    /// Where a Step's first element is among the thread's 16.
    SPRAT_FUNCTION int slot_of(const Position<long> &at) const { return step_ * n + int(at.column % n); }

    /// Where the first of its groups goes, if they are whole and in one row; or null.
    template <class T> SPRAT_FUNCTION T *straight_target(const Elements<T> &stream) const {
        return is_straight_ ? stream.target_row(first_.outer) + first_.column : nullptr;
    }

    /// Otherwise. The positions are worked out afresh, so that no register has to hold them meanwhile.
    template <class T> SPRAT_FUNCTION void store_groups(const Elements<T> &stream,
                                                        const PackOf<T, n> (&groups)[steps]) const {
        unsigned block = blockIdx.x;
        asm volatile("" : "+r"(block));
        const OrderedTile tile(domain, block);
        tile.each_step(false, [&](auto at) { store(at, stream, tile.own(groups)); });
    }

private:
    template <class Body> SPRAT_FUNCTION void each_step(bool is_straight, Body body) const {
        if (is_straight) {
#pragma unroll
            for (int step = 0; step < steps; ++step) {
                step_ = step;
                body(Step<n, true>{
                    {{first_.outer[0], first_.outer[1], first_.outer[2]}, first_.column + step * run_length},
                    columns()});
            }
        } else {
#pragma unroll 1
            for (int step = 0; step < steps; ++step)
                if (exists(step_ = step)) body(Step<n, false>{position(step), columns()});
        }
    }

    /// A branch or a subscript would take the array out of its registers.
    template <class T> SPRAT_FUNCTION static void set_if(bool condition, T &place, const T &value) {
        using Part = Either<sizeof(T) % 4 == 0, unsigned, unsigned char>;
        constexpr long parts = sizeof(T) / sizeof(Part);
        if constexpr (parts <= 16) {
            auto words = bit_cast<Array<Part, parts>>(place);
            const auto others = bit_cast<Array<Part, parts>>(value);
#pragma unroll
            for (int i = 0; i < parts; ++i) words.items[i] = select(condition, others.items[i], words.items[i]);
            place = bit_cast<T>(words);
        } else if (condition) {
            place = value;
        }
    }

    SPRAT_FUNCTION static int place(int step) { return run_of(step) * run_length + own_lane() * n; }
    SPRAT_FUNCTION long row(int step) const { return first_row + (place(step) >> (__ffs(domain.lanes) - 1)); }
    SPRAT_FUNCTION long column(int step) const { return long(part) * SPRAT_PART + (place(step) & (domain.lanes - 4)); }
    SPRAT_FUNCTION long planes() const { return domain.extent[0] * domain.extent[1]; }
    SPRAT_FUNCTION bool exists(int step) const {
        return row(step) < last_plane(domain) * domain.extent[2] + domain.end[2] && column(step) < columns();
    }
    SPRAT_FUNCTION long straight_end() const { return first_.column + (steps - 1) * run_length + n; }

    SPRAT_FUNCTION Position<long> position(int step) const {
        if (planes() == 1) return {{0, 0, row(step)}, column(step)};
        const long plane = quotient(row(step), domain.extent[2]), first = quotient(plane, domain.extent[1]);
        return {{first, plane - first * domain.extent[1], row(step) - plane * domain.extent[2]}, column(step)};
    }
    SPRAT_RARE_FUNCTION static long quotient(unsigned long a, unsigned long b) { return long(a / b); }

    Position<long> first_;
    bool is_straight_; ///< Its groups are whole, and in one row
    mutable int step_ = 0;
};

/// For a whole block: publishes the `total` that its last warp holds, and returns what precedes it on the chain.
/// Each of the other warps reads one level.
template <class Op, class T>
SPRAT_FUNCTION T total_before(const Chain<T> &chain, unsigned tile, T total, const T &identity,
                              T (&levels)[Chain<T>::most_levels]) {
    constexpr unsigned radix = Chain<T>::radix, most_levels = Chain<T>::most_levels;
    const unsigned lane = own_lane(), warp = own_warp();
    if (warp == most_levels) {
#pragma unroll 1
        for (int level = 0;; ++level) {
            const unsigned entry = chain.entry_of(tile, level);
            if (lane == radix - 1) chain.publish(level, entry, total);
            if (entry % radix != radix - 1) break;
            total = scan_by_doubling<Op>(lane == radix - 1 ? total : chain.await(level, entry - (radix - 1) + lane));
        }
    } else if (const unsigned entry = chain.entry_of(tile, warp); entry % radix > 0) {
        const unsigned earlier = entry % radix;
        const T sum = scan_by_doubling<Op>(lane < earlier ? chain.await(warp, entry - earlier + lane) : identity);
        if (lane == earlier - 1) levels[warp] = sum;
    }
    __syncthreads();
    T before = identity;
#pragma unroll 1
    for (int level = (31U - __clz(tile | 1)) / 5; level >= 0; --level)
        if (chain.entry_of(tile, level) % radix > 0) before = Op::of(before, levels[level]);
    return before;
}

/// One block's share of a scan, in the order that abi.h lays down. The number keeps two scans' shared memory apart.
template <class Op, class T, class Work, int> class Scan {
    static constexpr int n = OrderedTile::n, steps = OrderedTile::steps, unrolled = unrolling<T>;

public:
    SPRAT_FUNCTION Scan(const OrderedTile &tile, const Scanned<T> &operand, T identity)
        : tile_(tile), operand_(operand), identity_(identity), target_(tile.straight_target(operand.stream())) {
#pragma unroll unrolled
        for (PackOf<T, n> &group : groups_) group = each_lane<T, n>([&](int) { return identity; });
    }

    template <class At, class Pack> SPRAT_FUNCTION void take(const At &at, const Pack &contributions) {
        tile_.keep(groups_, at, contributions);
    }

    SPRAT_FUNCTION void finish() {
        __shared__ T runs[32], levels[Chain<T>::most_levels];
        const int places = tile_.domain.lanes;
#pragma unroll unrolled
        for (PackOf<T, n> &group : groups_) {
#pragma unroll unrolled
            for (int i = 0; i < n; ++i) group[i] = Op::of(i == 0 ? identity_ : group[i - 1], group[i]);
            take_in(group, preceding(group[n - 1], min(places / n, 32)));
        }
        if (places > tile_.run_length) {
#pragma unroll unrolled
            for (int step = 0; step < steps; ++step)
                if (own_lane() == 31) runs[tile_.run_of(step)] = groups_[step][n - 1];
            __syncthreads();
            const T before = preceding(runs[own_lane()], places / tile_.run_length);
#pragma unroll unrolled
            for (int step = 0; step < steps; ++step) take_in(groups_[step], shuffle(before, tile_.run_of(step)));
        }
        if (tile_.columns() > SPRAT_PART) {
            const T before = total_before<Op>(operand_.chain(tile_.first_row, tile_.columns()), tile_.part,
                                              groups_[steps - 1][n - 1], identity_, levels);
#pragma unroll unrolled
            for (PackOf<T, n> &group : groups_) take_in(group, before);
        }
        if (!target_) return tile_.store_groups(operand_.stream(), groups_);
#pragma unroll unrolled
        for (int step = 0; step < steps; ++step) store_pack(target_ + step * tile_.run_length, groups_[step]);
    }

private:
    SPRAT_FUNCTION T preceding(const T &total, int width) const {
        const T before = shuffle_up(scan_by_doubling<Op>(total, width), 1);
        return (own_lane() & (width - 1)) == 0 ? identity_ : before;
    }

    SPRAT_FUNCTION static void take_in(PackOf<T, n> &group, const T &before) {
#pragma unroll unrolled
        for (int i = 0; i < n; ++i) group[i] = Op::of(before, group[i]);
    }

    const OrderedTile &tile_;
    const Scanned<T> &operand_;
    T identity_, *target_;
    PackOf<T, n> groups_[steps];
};

// ---- Appends ----

/// Turns each group's count of pushes into its offset among the block's. Returns their total.
template <class Count> SPRAT_FUNCTION Count find_offsets(Count (&counts)[OrderedTile::steps]) {
    __shared__ Count runs[32];
#pragma unroll
    for (int step = 0; step < OrderedTile::steps; ++step) {
        const Count through = scan_by_doubling<Sum>(counts[step]);
        if (own_lane() == 31) runs[OrderedTile::run_of(step)] = through;
        counts[step] = through - counts[step];
    }
    __syncthreads();
    const Count own = runs[own_lane()], through = scan_by_doubling<Sum>(own);
#pragma unroll
    for (int step = 0; step < OrderedTile::steps; ++step)
        counts[step] += shuffle(through - own, OrderedTile::run_of(step));
    return shuffle(through, 31);
}

/// Where in the stream a block's pushes start.
SPRAT_FUNCTION long find_start(const SpratAppend &stream, long total) {
    __shared__ long levels[Chain<long>::most_levels];
    const long start = total_before<Sum>(Chain<long>{stream.chain, gridDim.x}, blockIdx.x, total, 0L, levels);
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) *stream.count = start + total;
    return start;
}

/// Where no element pushes twice, the values wait in registers. Small ones leave by way of shared memory, side by side.
template <class T> class Filter {
    static constexpr int n = OrderedTile::n, steps = OrderedTile::steps;
    static constexpr bool is_staged = sizeof(T) <= 4;

public:
    using Room = T[is_staged ? SPRAT_PART : 1];

    SPRAT_FUNCTION Filter(const OrderedTile &tile, const Appended<T> &stream, Room &room)
        : tile_(tile), stream_(stream), room_(room) {}

    template <class At, class Values, class Flags> SPRAT_FUNCTION void take(const At &at, const Values &values,
                                                                            const Flags &pushed) {
        tile_.keep(values_, at, values);
        at.for_each([&](int lane) { pushed_ |= unsigned(pushed[lane]) << (tile_.slot_of(at) + lane); });
    }

    SPRAT_FUNCTION void finish() {
        int offsets[steps];
#pragma unroll
        for (int step = 0; step < steps; ++step) offsets[step] = __popc(pushed_ >> (step * n) & ((1 << n) - 1));
        const int total = find_offsets(offsets);
        if (is_staged) put(room_, offsets, SPRAT_PART);
        const long start = find_start(stream_, total);
        const int fitting = int(greatest(0, least(total, stream_.extent[0] - start)));
        T *target = stream_.first() + start;
        if (!is_staged) return put(target, offsets, fitting);
#pragma unroll 4
        for (int i = int(threadIdx.x); i < fitting; i += SPRAT_PART / (n * steps)) target[i] = room_[i];
    }

private:
    SPRAT_FUNCTION void put(T *to, const int (&offsets)[steps], int limit) const {
#pragma unroll
        for (int step = 0; step < steps; ++step) {
            int next = offsets[step];
#pragma unroll
            for (int member = 0; member < n; ++member)
                if ((pushed_ >> (step * n + member) & 1) && (is_staged || next < limit))
                    *aligned(to + next++) = values_[step][member];
        }
    }

    const OrderedTile &tile_;
    const Appended<T> &stream_;
    T *room_;
    PackOf<T, n> values_[steps] = {};
    unsigned pushed_ = 0;
};

/// Where an element may push any number of times, the body runs twice: only to count, and then for good.
template <class T> class Expansion {
public:
    using Room = char[1];

    SPRAT_FUNCTION Expansion(const OrderedTile &tile, const Appended<T> &stream, Room &)
        : tile_(tile), stream_(stream) {}

    SPRAT_FUNCTION bool is_counting() const { return is_counting_; }

    SPRAT_FUNCTION void push(const T &value) {
        const long place = tile_.own(places_);
        tile_.set_own(places_, place + 1);
        if (!is_counting_ && place < stream_.extent[0]) *aligned(stream_.first() + place) = value;
    }

    SPRAT_FUNCTION void stop_counting() {
        if (!is_counting_) return;
        is_counting_ = false;
        const long start = find_start(stream_, find_offsets(places_));
#pragma unroll
        for (long &place : places_) place += start;
    }

    SPRAT_FUNCTION void finish() const {}

private:
    const OrderedTile &tile_;
    const Appended<T> &stream_;
    long places_[OrderedTile::steps] = {};
    bool is_counting_ = true;
};

/// The toolkit makes one atomic of those of a warp.
template <class T> class Unordered {
public:
    using Room = char[1];

    template <class Work> SPRAT_FUNCTION Unordered(const Work &, const Appended<T> &stream, Room &) : stream_(stream) {}

    SPRAT_FUNCTION void push(const T &value) const {
        if (const long place = atomically<Sum>(stream_.count, 1L); place < stream_.extent[0])
            *aligned(stream_.first() + place) = value;
    }
    SPRAT_FUNCTION void finish() const {}

private:
    const Appended<T> &stream_;
};

} // namespace
} // namespace sprat
