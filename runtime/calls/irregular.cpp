#include "runtime/calls/irregular.h"

namespace sprat::runtime {
namespace {

using Word = unsigned long long;

/// A CPU's tile goes over what it scans twice, and holds back what it appends, so that should fit in a core's cache.
SpratDomain ordered_for_cpu(const SpratKernel &kernel, const Axes &extent, long wanted) {
    constexpr long assumed_pushes = 16, widest_vector = 32;
    long bytes = 0, unit = kernel.vectorised ? widest_vector : 1;
    for (const SpratParameter &parameter : parameters_of(kernel)) {
        if (parameter.mode == SPRAT_SCAN) bytes += parameter.element_size, unit = SPRAT_PART;
        if (parameter.mode == SPRAT_APPEND)
            bytes += parameter.element_size * (kernel.flags & SPRAT_KERNEL_EXPANDS ? assumed_pushes : 1);
    }
    const long most = std::max(SPRAT_STAGE_BYTES / 2 / std::max(bytes, 1L), 1L);
    return ordered_cpu_tiling(extent, std::min(divide_up(product(extent), wanted), most), unit);
}

/// Enough tiles to fill a large GPU twice over, and no more, since each block has to merge its bins.
SpratDomain binned_for_gpu(const SpratKernel &kernel, const Axes &extent) {
    constexpr long wanted = 16384;
    const long steps = std::max(steps_for_tiles(extent, wanted), canonical_steps(product(extent)));
    return reduction_tiling(extent, {}, round_up(steps, std::max(kernel.gpu_pack / 4, 1)));
}

long state_words(const Operation &call, int index, const SpratDomain &domain) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    const long columns = domain.extent[last_axis], tiles = tile_count(domain);
    switch (parameter.mode) {
    case SPRAT_SCAN: return box_of(domain).volume() / columns * chain_words(parameter, columns);
    case SPRAT_APPEND:
        return 1 + (call.kernel->flags & SPRAT_KERNEL_ORDERED ? SPRAT_CHAIN_WORDS(tiles, long{sizeof(long)}) : 0);
    case SPRAT_SCATTER:
        return call.arguments[index].layout.span() * parameter.owners * long{sizeof(SpratOwner) / sizeof(Word)};
    default: return 0;
    }
}

} // namespace

std::optional<SpratDomain> irregular_tiling(const SpratKernel &kernel, const Axes &extent, const Spread &spread) {
    const bool is_gpu = spread.tiles == 0;
    if (kernel.flags & SPRAT_KERNEL_ORDERED)
        return is_gpu ? ordered_gpu_tiling(extent) : ordered_for_cpu(kernel, extent, spread.tiles);
    if (is_gpu && (kernel.flags & SPRAT_KERNEL_HAS_BINS) && !kernel.combine) return binned_for_gpu(kernel, extent);
    return std::nullopt;
}

long chain_words(const SpratParameter &scan, long columns) {
    const long parts = divide_up(columns, SPRAT_PART);
    return parts > 1 ? SPRAT_CHAIN_WORDS(parts, scan.element_size) : 0;
}

SpratDomain tiling_of(const SpratKernel &kernel, const Axes &extent, const Spread &spread) {
    const std::optional<SpratDomain> irregular = irregular_tiling(kernel, extent, spread);
    return irregular ? *irregular
                     : map_tiling(extent, spread.tiles, kernel.vectorised, kernel.flags & SPRAT_KERNEL_UNEVEN);
}

std::byte *take_zeroed(Processor &processor, Scratch &scratch, long bytes) {
    std::byte *memory = scratch.take(processor.pool, bytes);
    const std::byte zero{};
    processor.device->fill(Transfer(memory, memory, bytes), {&zero, 1});
    return memory;
}

void attach_state(Operation &call, Processor &processor, Scratch &scratch) {
    constexpr long own_line = 16; // the count of tiles begun is busy, so nothing shares its cache line
    const SpratKernel &kernel = *call.kernel;
    SpratDomain &domain = call.launch.domain();
    const long first_words = kernel.flags & SPRAT_KERNEL_ORDERED ? own_line : 0;
    long words = first_words;
    for (int i = 0; i < kernel.parameter_count; ++i) words += state_words(call, i, domain);
    domain.state =
        words > 0 ? reinterpret_cast<Word *>(take_zeroed(processor, scratch, words * long{sizeof(Word)})) : nullptr;

    Word *next = domain.state + first_words;
    for (int i = 0; i < kernel.parameter_count; next += state_words(call, i++, domain)) {
        const SpratParameter &parameter = kernel.parameters[i];
        if (parameter.mode == SPRAT_SCAN && domain.extent[last_axis] == box_of(domain).extent()[last_axis]) {
            const long columns = domain.extent[last_axis];
            const long rows_before = dot(box_of(domain).low, dense_strides(std::to_array(domain.extent))) / columns;
            call.launch.at<SpratScan>(parameter.offset).chains = next - rows_before * chain_words(parameter, columns);
        }
        if (parameter.mode == SPRAT_SCATTER)
            call.launch.at<SpratScatter>(parameter.offset).owners = reinterpret_cast<SpratOwner *>(next);
        if (parameter.mode != SPRAT_APPEND) continue;
        auto &append = call.launch.at<SpratAppend>(parameter.offset);
        append.count = reinterpret_cast<long *>(next);
        append.chain = next + 1;
    }
}

std::optional<Error> give_count(const Operation &call, long count) {
    if (!call.appended) return std::nullopt;
    *call.appended = count;
    const int index = append_index(*call.kernel);
    const long capacity = call.arguments[index].layout.length();
    if (count <= capacity || call.is_part) return std::nullopt;
    return Error(text(call.name, ": ", counted(count, "value was", "values were"), " pushed to '",
                      call.kernel->parameters[index].name, "', which holds ", capacity),
                 call.site);
}

} // namespace sprat::runtime
