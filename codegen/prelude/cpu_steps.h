// The elements that a CPU takes at one time, and how it loads, stores and gathers for them. A part of cpu.h.
#pragma once

#include "stacks.h"
#include "structs.h"

namespace sprat {
namespace {

/// Consecutive columns, of which the first `count` matter.
template <int n> struct Run {
    static constexpr int length = n;

    long first, count;
    bool is_interior = false;

    SPRAT_FUNCTION long operator[](int lane) const { return add(first, long(lane)); }
    SPRAT_FUNCTION Vector<long, n> lanes() const { return first + lane_numbers<long, n>(); }
    SPRAT_FUNCTION auto active() const { return lane_numbers<int, n>() < int(count); }
};

template <int n> SPRAT_FUNCTION Run<n> add(Run<n> run, long offset) { return {add(run.first, offset), run.count}; }

template <int n> using PositionOf = Position<Either<n == 1, long, Run<n>>>;

/// The elements that a kernel takes next. In the interior there are n, and no tap meets the edge of its row.
template <int n, bool interior> struct Step : PositionOf<n> {};

/// The first n elements of a row (`side` is -1) or its last n (1), where only the taps towards that side meet the edge.
template <int n, int side> struct EndStep : Step<n, true> {};

/// A Stack of these takes the same columns of consecutive rows. Beyond the tile's last row it repeats that one.
template <int n> struct RowStep : Step<n, false> {
    long last_row;
};
template <int n> SPRAT_FUNCTION RowStep<n> further(RowStep<n> at, int rows) {
    if (rows > 0) at.outer[2] = least(at.outer[2] + rows, at.last_row);
    return at;
}

template <int n, bool interior, class T> SPRAT_FUNCTION auto load(const Step<n, interior> &at,
                                                                  const Elements<T> &stream) {
    if constexpr (n == 1)
        return stream.source_row(at.outer)[at.column];
    else if constexpr (is_aggregate<T>)
        return load_structs<n>(stream.source_row(at.outer) + at.column.first, at.column.count);
    else
        return load_first<n>(stored(stream.source_row(at.outer)) + at.column.first, at.column.count);
}

/// A core's own prefetcher keeps too few lines in flight for a loop that only reads.
template <int n, bool interior, class T> SPRAT_FUNCTION void fetch_ahead(const Step<n, interior> &at,
                                                                         const Elements<T> &stream) {
    if constexpr (n > 1 && interior)
        __builtin_prefetch(reinterpret_cast<const char *>(stream.source_row(at.outer) + at.column.first) + 4096, 0, 2);
}

template <int n, bool interior, class T, class V>
SPRAT_FUNCTION void store(const Step<n, interior> &at, const Elements<T> &stream, const V &value) {
    if constexpr (n == 1)
        stream.target_row(at.outer)[at.column] = value;
    else if constexpr (is_aggregate<T>)
        store_structs(stream.target_row(at.outer) + at.column.first, value, at.column.count);
    else
        store_first(stored(stream.target_row(at.outer)) + at.column.first, as_stored(value), at.column.count);
}

// ---- Gathers ----

template <class T, Edge rule, int n>
SPRAT_FUNCTION Vector<Stored<T>, n> read_lane_by_lane(const Row<T, rule> &row, Vector<long, n> columns) {
    using V = Vector<Stored<T>, n>;
    const Vector<long, n> inside = folded<rule>(columns, row.low, row.high);
    const V values = each_lane<n>([&](int lane) { return stored(row.data)[inside[lane]]; });
    if constexpr (rule == Edge::Zero)
        return select(is_outside(columns, row.high), V(0), values);
    else
        return values;
}

/// For a run that crosses a row's end, under a rule that gives one value all along each side.
template <class T, Edge rule, int n> SPRAT_FUNCTION Vector<Stored<T>, n> read_masked(const Row<T, rule> &row,
                                                                                     Run<n> run) {
    using V = Vector<Stored<T>, n>;
    const long first = greatest(row.low - n, least(run.first, row.high));
    const long begin = greatest(row.low - first, 0), end = least(row.high - first, n);
    const V inside = load_masked<n>(stored(row.data) + first, begin, end);
    if constexpr (rule == Edge::Zero) return inside;
    const Vector<int, n> lane = lane_numbers<int, n>();
    // An end that the run does not reach may be in another rank's memory.
    const V left(stored(row.data)[folded<rule>(first, row.low, row.high)]);
    const V right(stored(row.data)[folded<rule>(first + n - 1, row.low, row.high)]);
    return select(lane < int(begin), left, select(lane < int(end), inside, right));
}

template <class T, int n, Edge rule>
constexpr bool has_flat_sides = masked_parts<T, n> > 0 && rule != Edge::Wrap &&rule != Edge::Mirror;

template <int n, class T, Edge rule>
SPRAT_RARE_FUNCTION Vector<Stored<T>, n> read_across_edge(const T *data, long low, long high, long first) {
    const Row<T, rule> row{data, low, high, false};
    if constexpr (has_flat_sides<T, n, rule>) return read_masked(row, Run<n>{first, n});
    if constexpr (masked_parts<T, n> > 0 && rule == Edge::Wrap) {
        if (high >= n) {
            first = wrapped(first, high);
            const long before_end = least(high - first, n);
            return select(lane_numbers<int, n>() < int(before_end), load_masked<n>(stored(data) + first, 0, before_end),
                          load_masked<n>(stored(data) - before_end, before_end, n));
        }
    }
    return read_lane_by_lane(row, Run<n>{first, n}.lanes());
}

template <class T, Edge rule, int n> SPRAT_FUNCTION bool is_inside(const Row<T, rule> &row, Run<n> run) {
    return __builtin_expect(run.first >= row.low && run.first <= row.high - run.count, true);
}

template <class T, Edge rule, long n>
SPRAT_RARE_FUNCTION const T *copy_across_edge(Array<T, n> &copy, Row<T, rule> row, long first) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (int lane = 0; lane < n; ++lane) copy.items[lane] = row[add(first, long(lane))];
    return copy.items;
}

template <class T, Edge rule, int n> SPRAT_FUNCTION auto read(const Row<T, rule> &row, Run<n> run) {
    if constexpr (is_aggregate<T>) {
        Array<T, n> copy;
        const bool is_plain = !row.is_zero && is_inside(row, Run<n>{run.first, n});
        return load_structs<n>(is_plain ? row.data + run.first : copy_across_edge(copy, row, run.first), n);
    } else {
        if (row.is_zero) return Vector<Stored<T>, n>{};
        if (is_inside(row, run)) return load_first<n>(stored(row.data) + run.first, run.count);
        return read_across_edge<n, T, rule>(row.data, row.low, row.high, run.first);
    }
}

/// In place: a copy would be loaded in pairs of members, which then have to be shuffled apart.
template <class T, Edge rule>
    requires is_aggregate<T>
SPRAT_FUNCTION const T &read(const Row<T, rule> &row, Inside<long> column) {
    static constexpr T zero{};
    return row.is_zero ? zero : row.data[column.position];
}

/// In a loop a mask costs nothing, and saves a test at every turn. Without one, every lane must be inside.
template <class T, int n> constexpr bool reads_idle_lanes = is_aggregate<T> || masked_parts<T, n> == 0;

template <class T, int n> SPRAT_FUNCTION bool has(Bounds<T> bounds, Run<n> run) {
    return run.first >= bounds.low && run.first <= bounds.high - (reads_idle_lanes<T, n> ? n : run.count);
}

template <class T, Edge rule, int n> SPRAT_FUNCTION auto read(const Row<T, rule> &row, Inside<Run<n>> columns) {
    const auto *first = stored(row.data) + columns.position.first;
    if constexpr (is_aggregate<T>)
        return row.is_zero ? WordsOf<T, n>() : load_structs<n>(first, n);
    else if constexpr (reads_idle_lanes<T, n>)
        return row.is_zero ? Vector<Stored<T>, n>{} : load_all<n>(first);
    else
        return row.is_zero ? Vector<Stored<T>, n>{} : load_masked<n>(first, 0, columns.position.count);
}

template <class T, Edge rule, int n>
SPRAT_FUNCTION Vector<Stored<T>, n> read(const Row<T, rule> &row, Vector<long, n> columns) {
    // Subscripts worked out from indexof are often consecutive after all.
    const Run<n> run{columns[0], n};
    if (row.is_zero || !any(columns != run.lanes())) return read(row, run);
    return read_lane_by_lane(row, columns);
}

/// Subscripts that are `stride` apart from lane to lane, unless they wrap.
template <int stride, int n, class Function> struct Strided {
    long count;
    bool is_inside; ///< They are known not to wrap, nor to meet an edge
    Function in_lane;
};

/// `subscript` takes one element's position. For a row of a Stack, that has the row's number too.
template <int stride, bool shapes_interior = false, class At, class Function> SPRAT_FUNCTION auto
strided(const At &at, Function subscript) {
    const auto in_lane = [&at, subscript](long lane) {
        const Position<long> own{{at.outer[0], at.outer[1], at.outer[2]}, add(at.column.first, lane)};
        if constexpr (requires { at.number; })
            return subscript(Storey<Position<long>>{own, at.number});
        else
            return subscript(own);
    };
    return Strided<stride, decltype(at.column)::length, decltype(in_lane)>{
        at.column.count, shapes_interior && at.column.is_interior, in_lane};
}

template <class T, Edge rule, int stride, int n, class Function>
SPRAT_FUNCTION Vector<Stored<T>, n> read(const Row<T, rule> &row, const Strided<stride, n, Function> &columns) {
    const long first = columns.in_lane(0);
    if (columns.is_inside) return row.is_zero ? Vector<Stored<T>, n>{} : load_all<n>(stored(row.data) + first);
    const bool is_even = subtract(columns.in_lane(n - 1), first) == stride * (n - 1);
    if constexpr (stride == 1) {
        if (__builtin_expect(is_even, true)) return read(row, Run<n>{first, columns.count});
    } else if (__builtin_expect(is_even && !row.is_zero && is_inside(row, Run<n>{first, stride * n}), true)) {
        return load_structs<n>(reinterpret_cast<const Array<T, stride> *>(row.data + first), n).template get<T>(0);
    }
    Array<T, n> values;
#pragma clang loop unroll(disable) vectorize(disable)
    for (int lane = 0; lane < n; ++lane) values.items[lane] = row[columns.in_lane(lane)];
    return load_all<n>(stored(values.items));
}

/// A row that taps read from. The CPU has nothing to prepare.
template <int n, bool interior, class R> SPRAT_FUNCTION R tapped(const Step<n, interior> &, R row) { return row; }

template <long offset, int n, bool interior, class T, Edge rule>
SPRAT_FUNCTION auto tap(const Step<n, interior> &at, const Row<T, rule> &row) {
    const auto columns = add(at.column, offset);
    if constexpr (n == 1) {
        return interior ? (row.is_zero ? T{} : row.data[columns]) : row[columns];
    } else if constexpr (interior) {
        return row.is_zero ? Vector<Stored<T>, n>{} : load_all<n>(stored(row.data) + columns.first);
    } else {
        // Every row has its ends, so on short rows they are too common for a call.
        if constexpr (has_flat_sides<T, n, rule> && offset != 0 && offset * offset <= 4)
            if (!row.is_zero && !is_inside(row, columns)) return read_masked(row, columns);
        return row[columns];
    }
}

/// The row's own vector, shifted, with the few values beyond the end read one by one.
template <long offset, int n, int side, class T, Edge rule>
SPRAT_FUNCTION auto tap(const EndStep<n, side> &at, const Row<T, rule> &row) {
    if constexpr (offset * side <= 0) {
        return tap<offset>(static_cast<const Step<n, true> &>(at), row);
    } else if constexpr (offset * side > 4) {
        return row[add(at.column, offset)];
    } else {
        const Vector<Stored<T>, n> own = tap<0>(at, row);
        return each_lane<n>([&](int lane) {
            const long from = lane + offset;
            return is_outside(from, n) ? Stored<T>(row[at.column.first + from]) : Stored<T>(own[from]);
        });
    }
}

/// A CPU fetches ahead by itself.
struct Lookahead {
    template <class Read> SPRAT_FUNCTION void touch(long, long, Read) {}
};

} // namespace
} // namespace sprat
