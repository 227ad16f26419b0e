#include "runtime/devices/compact.h"

#include "runtime/calls/operation.h"

namespace sprat::runtime {
namespace {

bool are_small(std::span<const long> numbers) {
    return std::ranges::all_of(numbers, [](long number) { return std::abs(number) < SPRAT_COMPACT_LIMIT; });
}

bool has_small_operand(const SpratParameter &parameter, const SpratDomain &launch) {
    if (parameter.element_size == 0 || !(spans_domain(parameter.mode) || parameter.mode == SPRAT_GATHER)) return true;
    const void *operand = reinterpret_cast<const std::byte *>(&launch) + parameter.offset;
    if (parameter.mode != SPRAT_GATHER) return are_small(static_cast<const SpratElements *>(operand)->stride);
    const auto &window = *static_cast<const SpratWindow *>(operand);
    return are_small(window.stride) && are_small(window.low) && are_small(window.high) && are_small(window.extent);
}

} // namespace

bool is_compact(const SpratKernel &kernel, const SpratDomain &launch) {
    if (kernel.gpu_compact_axes == 0 || !are_small(launch.extent) ||
        launch.extent[0] * launch.extent[1] >= SPRAT_COMPACT_LIMIT)
        return false;
    const auto unused_axes = std::span(launch.extent).first(SPRAT_AXES - kernel.gpu_compact_axes);
    const bool has_few_axes = kernel.flags & SPRAT_KERNEL_POSITION_BLIND
                                  ? std::ranges::all_of(unused_axes, [](long extent) { return extent == 1; })
                                  : launch.rank <= kernel.gpu_compact_axes;
    return has_few_axes && std::ranges::all_of(parameters_of(kernel), [&](const SpratParameter &parameter) {
               return has_small_operand(parameter, launch);
           });
}

} // namespace sprat::runtime
