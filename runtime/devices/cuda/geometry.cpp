#include "runtime/devices/cuda/geometry.h"

#include "runtime/calls/operation.h"
#include "runtime/devices/compact.h"
#include "runtime/error.h"

#include <bit>
#include <optional>
#include <span>

namespace sprat::runtime::cuda {
namespace {

constexpr long warp = 32;
constexpr unsigned ordered_threads = 256;
constexpr long most_blocks_x = 0x7fffffff, most_blocks_y_z = 65535;

unsigned blocks_along_x(const SpratKernel &kernel, long threads, long block) {
    const long blocks = divide_up(threads, block);
    if (blocks > most_blocks_x) fail(kernel.name, ": the domain is too large for one launch on the GPU");
    return static_cast<unsigned>(blocks);
}

/// The widest block that leaves few threads beyond the end of a row.
long block_width(long threads_in_row, long rows, BlockShape shape) {
    long width = static_cast<long>(std::bit_ceil(static_cast<unsigned long>(std::min(threads_in_row, shape.threads))));
    if (rows == 1) return std::max(width, warp);
    width = std::min(width, shape.width);
    while (width > warp && round_up(threads_in_row, width) - threads_in_row > threads_in_row / 8) width /= 2;
    return width;
}

Geometry map_geometry(const SpratKernel &kernel, const SpratDomain &domain, long pack, BlockShape shape) {
    const Axes extent = box_of(domain).extent();
    const long rows = extent[2], threads_in_row = divide_up(extent[3] + pack - 1, pack);
    const long width = block_width(threads_in_row, rows, shape), height = std::min(shape.threads / width, rows);
    return {{blocks_along_x(kernel, threads_in_row, width),
             static_cast<unsigned>(std::min(divide_up(rows, height), most_blocks_y_z)),
             static_cast<unsigned>(std::min(extent[0] * extent[1], most_blocks_y_z))},
            {static_cast<unsigned>(width), static_cast<unsigned>(height), 1}};
}

std::optional<Geometry> compact_geometry(const SpratKernel &kernel, const SpratDomain &launch, BlockShape shape) {
    if (!kernel.gpu_compact_entry || !is_compact(kernel, launch)) return std::nullopt;
    Geometry geometry = map_geometry(kernel, launch, kernel.gpu_pack, shape);
    geometry.compact = true;
    const Axes extent = box_of(launch).extent();
    const bool covers =
        long{geometry.grid[1]} * geometry.block[1] >= extent[2] && geometry.grid[2] == extent[0] * extent[1];
    return covers ? std::optional(geometry) : std::nullopt;
}

Geometry reduce_geometry(const SpratKernel &kernel, const SpratDomain &domain, BlockShape shape) {
    const long threads = tile_count(domain) * std::max(1, domain.lanes / 4);
    // Small blocks spread a small launch over more multiprocessors.
    const long block = std::clamp(round_up(threads / 128, warp), warp, shape.threads);
    return {{blocks_along_x(kernel, threads, block), 1, 1}, {static_cast<unsigned>(block), 1, 1}};
}

} // namespace

Geometry geometry_of(const SpratKernel &kernel, const SpratDomain &domain, BlockShape shape) {
    if (const SpratPass *pass = kernel.pass)
        return {{blocks_along_x(kernel, tile_count(domain), 1), 1, 1},
                {static_cast<unsigned>(pass->gpu_threads), 1, 1}};
    if (kernel.flags & (SPRAT_KERNEL_ORDERED | SPRAT_KERNEL_SORTS))
        return {{blocks_along_x(kernel, tile_count(domain), 1), 1, 1},
                {kernel.flags & SPRAT_KERNEL_SORTS ? unsigned{SPRAT_SORT_THREADS} : ordered_threads, 1, 1}};
    if (kernel.combine || (kernel.flags & SPRAT_KERNEL_HAS_BINS)) return reduce_geometry(kernel, domain, shape);
    const std::optional<Geometry> compact = compact_geometry(kernel, domain, shape);
    return compact ? *compact : map_geometry(kernel, domain, 1, shape);
}

} // namespace sprat::runtime::cuda
