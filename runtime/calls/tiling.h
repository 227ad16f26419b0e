#pragma once

// How domains are cut into tiles. Everything here is a pure function of shapes.

#include "runtime/streams/box.h"

#include <span>

namespace sprat::runtime {

/// Which axes a reduction's result keeps. An axis of extent 1 is never kept.
using KeptAxes = std::array<bool, axes>;

/// Rewrites a domain and its operands' strides with as few and as long rows as the strides allow.
/// Elements keep their row-major order, and the last axis keeps stride 1.
void merge_axes(Axes &extent, std::span<Axes> strides);

/// Cuts a map's domain into about `wanted` tiles: runs of the row-major order, or for a vectorised kernel with
/// loops, boxes of several rows.
SpratDomain map_tiling(const Axes &extent, long wanted, bool vectorised = true, bool has_loops = false);

/// Cuts the domain of a pass into the parts that its blocks store.
SpratDomain pass_tiling(const Axes &extent, const SpratPass &pass, int sweeps);

/// The elements per lane that fix the order of a reduction's first pass, and of those that combine its tiles.
long canonical_steps(long length);
constexpr long combine_steps = 16;

/// Steps that give about `wanted` tiles, for a reduction whose order is free.
long steps_for_tiles(const Axes &extent, long wanted);

/// Cuts a reduction's domain so that each lane takes about `steps` elements.
/// With `row_major`, running the tiles one after another visits the elements in row-major order.
SpratDomain reduction_tiling(const Axes &extent, const KeptAxes &kept, long steps, bool row_major = false);

/// Cuts an ordered kernel's domain, as abi.h says. A CPU's tiles have about `length` elements, and parts of rows are
/// multiples of `unit`.
SpratDomain ordered_cpu_tiling(const Axes &extent, long length, long unit);
SpratDomain ordered_gpu_tiling(const Axes &extent);

long tile_count(const SpratDomain &domain);

/// The part of its domain that a launch runs.
constexpr Box box_of(const SpratDomain &launch) { return {std::to_array(launch.start), std::to_array(launch.end)}; }

/// The shape of what a pass over `domain` stores.
Axes stored_shape(const SpratDomain &domain);

/// Whether that is the reduction's result.
bool is_last_pass(const SpratDomain &domain, const KeptAxes &kept);

/// The domain of a pass that combines dense partial results.
struct CombineShape {
    Axes extent{1, 1, 1, 1};
    KeptAxes kept{};
    std::array<int, axes> origin{}; ///< for a kept axis, the one it was before
};
CombineShape combine_shape(const Axes &stored, const KeptAxes &kept);

} // namespace sprat::runtime
