#include "runtime/pieces/partials.h"

#include "runtime/streams/access.h"

#include <cstring>

namespace sprat::runtime {

void Partials::plan(const Operation &discarding) {
    whole_ = discarding;
    reduction_.plan(whole_, whole_.extent, std::nullopt, Spread{}, machine_[host], scratch_);
    reduction_.aim_first_pass(whole_);
}

SpratDomain Partials::tiling(const Cutting &cutting, Rows rows) const {
    SpratDomain domain = reduction_.first_domain();
    domain.tiles[cutting.axis] = divide_up(rows.count(), domain.tile[cutting.axis]);
    return domain;
}

Strided Partials::place(int parameter, const Cutting &cutting, Rows rows) {
    const SpratElements &all = whole_.operand<SpratElements>(parameter);
    const Axes stride{all.stride[0], all.stride[1], all.stride[2], 1};
    const long tiles_before = rows.first / reduction_.first_domain().tile[cutting.axis];
    const long size = whole_.kernel->parameters[parameter].element_size;
    return {static_cast<std::byte *>(all.target) + tiles_before * stride[cutting.axis] * size, stride};
}

void Partials::finish(const Operation &call) {
    reduction_.launch_later_passes(*call.kernel->combine, *machine_[host].device);
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const Argument &argument = call.arguments[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        if (argument.result) std::memcpy(argument.result, reduction_.values_of(i), parameter.element_size);
        if (argument.has_data()) Access(machine_, storage_).read(argument, reduction_.values_of(i), host);
    }
}

} // namespace sprat::runtime
