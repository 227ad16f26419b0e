#include "runtime/calls/sorting.h"

#include "runtime/calls/irregular.h"

#include <utility>

namespace sprat::runtime {
namespace {

long tile_length(const SpratKernel &kernel, long length, const Spread &spread) {
    constexpr long least_cpu_length = 4096; // each tile has 256 counts to hand on
    if (spread.tiles == 0) return long{SPRAT_SORT_THREADS} * kernel.gpu_pack;
    long bytes = 0;
    for (const SpratParameter &parameter : parameters_of(kernel)) bytes += parameter.element_size;
    return std::max(std::min(divide_up(length, spread.threads), SPRAT_STAGE_BYTES / bytes), least_cpu_length);
}

} // namespace

SpratDomain Sorting::plan(const Operation &call, const Spread &spread, Processor &processor, Scratch &scratch) {
    const long length = call.extent[last_axis];
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        buffers_.at(i) = scratch.take(processor.pool, length * call.kernel->parameters[i].element_size);
    SpratDomain domain = ordered_cpu_tiling(call.extent, tile_length(*call.kernel, length, spread), 1);
    constexpr long counts_bytes = sizeof SpratSort::totals[0];
    domain.state = reinterpret_cast<unsigned long long *>(
        take_zeroed(processor, scratch, long{sizeof(SpratSort)} + tile_count(domain) * counts_bytes));
    return domain;
}

void Sorting::launch(Operation &call, const Spread &spread, Device &device) const {
    const SpratKernel &kernel = *call.kernel;
    const auto operand = [&](int index) -> SpratElements & {
        return call.launch.at<SpratElements>(kernel.parameters[index].offset);
    };
    SpratDomain &domain = call.launch.domain();
    const SpratDomain moving = domain;

    // Every tile that counts adds to the same totals, so those are fewer.
    constexpr long most_counting_tiles = 2048;
    const long joined = spread.tiles == 0 ? divide_up(tile_count(moving), most_counting_tiles) : 1;
    domain.tile[last_axis] *= joined;
    domain.tiles[last_axis] = divide_up(tile_count(moving), joined);
    device.launch(kernel, domain, spread);

    domain = moving;
    std::array others = buffers_;
    const long digits = kernel.parameters[0].element_size;
    for (domain.round = 1; domain.round <= digits; ++domain.round) {
        for (int i = 0; i < kernel.parameter_count; ++i) {
            operand(i).source = operand(i).target;
            operand(i).target = std::exchange(others.at(i), static_cast<std::byte *>(operand(i).target));
        }
        device.launch(kernel, domain, spread);
    }
    for (int i = 0; i < kernel.parameter_count && digits % 2 == 1; ++i)
        device.copy(Transfer(others.at(i), buffers_.at(i), call.extent[last_axis] * kernel.parameters[i].element_size));
}

} // namespace sprat::runtime
