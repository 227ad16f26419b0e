#include "runtime/calls/reduction.h"

#include <cstring>

namespace sprat::runtime {
namespace {

constexpr long array_alignment = 256, result_alignment = 16;

long partials_bytes(const Axes &stored, long element_size) {
    return round_up(product(stored) * element_size, array_alignment);
}

SpratElements elements_at(const Strided &place) {
    return {place.data, place.data, {place.stride[0], place.stride[1], place.stride[2]}};
}

} // namespace

void Reduction::plan(const Operation &call, const Axes &extent, const std::optional<SpratDomain> &ordered,
                     const Spread &spread, Processor &processor, Scratch &scratch) {
    plan_passes(call, extent, ordered, spread, *processor.device);
    place_results(call, processor, scratch);
    long bytes = 0;
    for (const Pass &pass : std::span(passes_).first(passes_.size() - 1))
        for (const Result &result : results_) bytes += partials_bytes(pass.stored, result.size);
    free_partials_ = bytes > 0 ? scratch.take(processor.pool, bytes) : nullptr;
}

void Reduction::plan_passes(const Operation &call, const Axes &extent, const std::optional<SpratDomain> &ordered,
                            const Spread &spread, Device &device) {
    const SpratKernel &kernel = *call.kernel;
    const auto add_pass = [&](const CombineShape &shape, const Spread &wanted, long fixed_steps, bool row_major) {
        const bool free = (kernel.flags & SPRAT_KERNEL_ANY_ORDER) && wanted.tiles > 0;
        const long steps = free ? steps_for_tiles(shape.extent, wanted.tiles) : fixed_steps;
        const SpratDomain domain = reduction_tiling(shape.extent, shape.kept, steps, row_major);
        passes_.push_back({domain, wanted, shape, stored_shape(domain)});
        passes_.back().domain.rank = call.rank;
    };

    passes_.clear();
    const CombineShape whole{extent, call.kept, {0, 1, 2, 3}};
    if (ordered)
        passes_.push_back({*ordered, spread, whole, extent});
    else
        add_pass(whole, spread, canonical_steps(product(extent)), kernel.flags & SPRAT_KERNEL_PRINTS);
    while ((ordered && passes_.size() == 1) || !is_last_pass(passes_.back().domain, passes_.back().shape.kept)) {
        const Pass &before = passes_.back();
        CombineShape shape = combine_shape(before.stored, before.shape.kept);
        for (int &origin : shape.origin) origin = before.shape.origin[origin];
        const bool in_order = kernel.flags & SPRAT_KERNEL_PRINTS; // its operator may be what prints
        add_pass(shape, in_order ? spread : device.spread(*kernel.combine, product(shape.extent)), combine_steps,
                 false);
    }
}

void Reduction::place_results(const Operation &call, Processor &processor, Scratch &scratch) {
    results_.clear();
    host_bytes_ = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        results_.push_back({i, parameter.element_size});
        if (call.arguments[i].result) host_bytes_ += round_up(parameter.element_size, result_alignment);
    }

    std::byte *for_host = host_bytes_ > 0 ? processor.device->result_area(host_bytes_) : nullptr;
    for (Result &result : results_) {
        const Argument &argument = call.arguments[result.parameter];
        if (argument.result) {
            result.place.data = for_host;
            for_host += round_up(result.size, result_alignment);
        } else if (!argument.stream) {
            Axes shape{};
            for (int axis = 0; axis < axes; ++axis) shape[axis] = call.kept[axis] ? call.extent[axis] : 1;
            result.place = {scratch.take(processor.pool, product(shape) * result.size), dense_strides(shape)};
        }
    }
}

/// Points a pass's result operand at fresh partials or, in the last pass, at the result itself.
void Reduction::aim(Result &result, const Pass &pass, SpratElements &operand) {
    if (&pass == &passes_.back()) {
        result.partials.data = result.place.data;
        for (int axis = 0; axis < axes; ++axis)
            result.partials.stride[axis] = pass.shape.kept[axis] ? result.place.stride[pass.shape.origin[axis]] : 0;
    } else {
        result.partials = {free_partials_, dense_strides(pass.stored)};
        free_partials_ += partials_bytes(pass.stored, result.size);
    }
    operand = elements_at(result.partials);
}

void Reduction::launch(Operation &call, const Operands &operands, Device &device) {
    device.launch(*call.kernel, aim_pass(0, call, operands), passes_.front().spread);
    launch_later_passes(*call.kernel->combine, device);
}

const SpratDomain &Reduction::aim_pass(long index, Operation &call, const Operands &operands) {
    if (index > 0) return aim_later_pass(*call.kernel->combine, passes_[index]);
    for (Result &result : results_)
        if (call.arguments[result.parameter].stream) result.place = operands.target(result.parameter);
    aim_first_pass(call);
    return call.launch.domain();
}

void Reduction::aim_first_pass(Operation &call) {
    for (Result &result : results_) aim(result, passes_.front(), call.operand<SpratElements>(result.parameter));
}

const std::byte *Reduction::values_of(int parameter) const {
    return std::ranges::find(results_, parameter, &Result::parameter)->place.data;
}

void Reduction::launch_later_passes(const SpratKernel &combine, Device &device) {
    for (const Pass &pass : std::span(passes_).subspan(1))
        device.launch(combine, aim_later_pass(combine, pass), pass.spread);
}

const SpratDomain &Reduction::aim_later_pass(const SpratKernel &combine, const Pass &pass) {
    combine_launch_.resize(combine.launch_size);
    const auto operand = [&](std::size_t index) -> SpratElements & {
        return combine_launch_.at<SpratElements>(combine.parameters[index].offset);
    };
    for (std::size_t i = 0; i < results_.size(); ++i) {
        operand(i) = elements_at({results_[i].partials.data, dense_strides(pass.shape.extent)});
        aim(results_[i], pass, operand(results_.size() + i));
    }
    return combine_launch_.domain() = pass.domain;
}

long Reduction::deliver(const Operation &call, Device &device) const {
    if (host_bytes_ == 0) return 0;
    long bytes = 0;
    for (const Result &result : results_) bytes += call.arguments[result.parameter].result ? result.size : 0;
    device.await_results(bytes);
    for (const Result &result : results_)
        if (void *place = call.arguments[result.parameter].result) std::memcpy(place, result.place.data, result.size);
    return bytes;
}

} // namespace sprat::runtime
