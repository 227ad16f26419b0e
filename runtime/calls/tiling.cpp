#include "runtime/calls/tiling.h"

#include <bit>
#include <utility>

namespace sprat::runtime {
namespace {

constexpr long max_lanes = SPRAT_MAX_LANES;
constexpr long widest_vector = 32; // part of one takes as long as all of it

long floor_power_of_two(long value) { return static_cast<long>(std::bit_floor(static_cast<unsigned long>(value))); }

long lanes_for(long row) {
    return static_cast<long>(std::bit_ceil(static_cast<unsigned long>(std::min(row, max_lanes))));
}

SpratDomain domain_of(const Axes &extent, const Axes &tile) {
    SpratDomain domain{};
    for (int axis = 0; axis < axes; ++axis) {
        domain.extent[axis] = domain.end[axis] = extent[axis];
        domain.tile[axis] = tile[axis];
        domain.tiles[axis] = tile[axis] >= extent[axis] ? 1 : divide_up(extent[axis], tile[axis]);
    }
    return domain;
}

/// A tile of `width` columns and about `rows` rows, taken from the axes that are not kept, innermost first.
Axes spanning_tile(const Axes &extent, const KeptAxes &kept, long width, long rows, bool row_major) {
    Axes tile{1, 1, 1, width};
    if (row_major && width < extent[last_axis]) return tile;
    for (int axis = last_axis - 1; axis >= 0 && rows > 1; --axis) {
        if (kept[axis] && row_major) break;
        if (kept[axis]) continue;
        tile[axis] = std::min(extent[axis], rows);
        rows /= tile[axis];
    }
    return tile;
}

/// Narrow domains need deep tiles to keep the partial results few, but a short one needs its parallelism more.
long least_tile_length(long length) { return std::clamp(floor_power_of_two(length / 256), 16L, max_lanes); }

} // namespace

void merge_axes(Axes &extent, std::span<Axes> strides) {
    int into = last_axis;
    for (int axis = last_axis - 1; axis >= 0; --axis) {
        if (extent[axis] == 1) continue;
        const long count = std::exchange(extent[axis], 1);
        const auto continues = [&](const Axes &stride) { return stride[axis] == stride[into] * extent[into]; };
        if (!std::ranges::all_of(strides, continues)) {
            --into;
            for (Axes &stride : strides) stride[into] = stride[axis];
        }
        extent[into] *= count;
    }
}

SpratDomain map_tiling(const Axes &extent, long wanted, bool vectorised, bool has_loops) {
    if (wanted <= 1) return domain_of(extent, extent);
    const long length = divide_up(product(extent), wanted), row = extent[last_axis];
    // Rows may share what a loop reads, if one tile holds them.
    const long rows = std::min(extent[last_axis - 1], floor_power_of_two(std::min(length / widest_vector, 32L)));
    if (vectorised && has_loops && rows > std::max(1L, length / row))
        return domain_of(extent, {1, 1, rows, round_up(length / rows, widest_vector)});
    if (length >= row) return domain_of(extent, spanning_tile(extent, {}, row, length / row, true));
    const long even_share = divide_up(row, divide_up(row, length));
    const long unit = std::clamp(floor_power_of_two(even_share), vectorised ? widest_vector : 1, max_lanes);
    return domain_of(extent, {1, 1, 1, round_up(even_share, unit)});
}

SpratDomain pass_tiling(const Axes &extent, const SpratPass &pass, int sweeps) {
    Axes tile{};
    for (int axis = 0; axis < axes; ++axis)
        tile[axis] = pass.block[axis] - 2 * round_up(sweeps * pass.radius[axis], axis == last_axis ? 4 : 1);
    const auto tiles = [&](int axis) {
        const long margins = pass.flush[axis] ? pass.block[axis] - tile[axis] : 0;
        return std::max(divide_up(extent[axis] - margins, tile[axis]), 1L);
    };
    if (pass.block[1] == 0) { // a long journey wastes less at its start, but a large GPU wants many blocks
        constexpr long wanted_blocks = 1300;
        const long across = tiles(2) * tiles(3);
        const long length = std::max({extent[1] * across / wanted_blocks, 6 * sweeps * pass.radius[1], 8L});
        tile[1] = divide_up(extent[1], divide_up(extent[1], length));
    }
    SpratDomain domain = domain_of(extent, tile);
    for (int axis = 0; axis < axes; ++axis) domain.tiles[axis] = tiles(axis);
    domain.sweeps = sweeps;
    return domain;
}

long canonical_steps(long length) { return std::clamp(floor_power_of_two(length >> 18), 1L, 32L); }

long steps_for_tiles(const Axes &extent, long wanted) {
    const long row = extent[last_axis];
    return divide_up(extent[0] * extent[1] * extent[2] * divide_up(row, max_lanes), wanted);
}

SpratDomain reduction_tiling(const Axes &extent, const KeptAxes &kept, long steps, bool row_major) {
    const long row = extent[last_axis], lanes = lanes_for(row);
    long width = lanes, rows = std::max(steps, 32L);
    if (!kept[last_axis]) {
        const long steps_in_row = divide_up(row, max_lanes);
        width = max_lanes * std::min(steps, steps_in_row);
        rows = std::max(steps, least_tile_length(product(extent)) / lanes) / steps_in_row;
    }
    SpratDomain domain = domain_of(extent, spanning_tile(extent, kept, width, rows, row_major));
    domain.lanes = static_cast<int>(lanes);
    domain.keeps_columns = kept[last_axis];
    return domain;
}

SpratDomain ordered_cpu_tiling(const Axes &extent, long length, long unit) {
    const long row = extent[last_axis];
    return domain_of(extent, length >= row ? spanning_tile(extent, {}, row, length / row, true)
                                           : Axes{1, 1, 1, round_up(length, unit)});
}

SpratDomain ordered_gpu_tiling(const Axes &extent) {
    const auto places = static_cast<long>(std::bit_ceil(std::clamp<unsigned long>(extent[last_axis], 4, SPRAT_PART)));
    SpratDomain domain =
        domain_of({1, 1, extent[0] * extent[1] * extent[2], extent[last_axis]}, {1, 1, SPRAT_PART / places, places});
    std::ranges::copy(extent, domain.extent);
    std::ranges::copy(extent, domain.end);
    domain.lanes = static_cast<int>(places);
    return domain;
}

long tile_count(const SpratDomain &domain) {
    return domain.tiles[0] * domain.tiles[1] * domain.tiles[2] * domain.tiles[3];
}

Axes stored_shape(const SpratDomain &domain) {
    return {domain.tiles[0], domain.tiles[1], domain.tiles[2],
            domain.keeps_columns ? domain.extent[last_axis] : domain.tiles[last_axis]};
}

bool is_last_pass(const SpratDomain &domain, const KeptAxes &kept) {
    for (int axis = 0; axis < axes; ++axis)
        if (!kept[axis] && domain.tiles[axis] > 1) return false;
    return true;
}

CombineShape combine_shape(const Axes &stored, const KeptAxes &kept) {
    // The last axis stays last even with extent 1: a result's other axes need not have stride 1.
    CombineShape shape;
    int into = last_axis;
    for (int axis = last_axis; axis >= 0; --axis) {
        if (stored[axis] == 1) continue;
        if (axis != last_axis && (kept[axis] || shape.kept[into])) --into;
        shape.extent[into] *= stored[axis];
        shape.kept[into] = kept[axis];
        shape.origin[into] = axis;
    }
    return shape;
}

} // namespace sprat::runtime
