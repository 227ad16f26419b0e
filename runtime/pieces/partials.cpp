#include "runtime/pieces/partials.h"

namespace sprat::runtime {

Operation without_results(const Operation &call) {
    Operation discarding = call;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (call.kernel->parameters[i].mode == SPRAT_REDUCE) discarding.arguments[i] = {};
    return discarding;
}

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

long Partials::bytes_before(int parameter, const Cutting &cutting, long row) const {
    const SpratDomain &domain = reduction_.first_domain();
    const long in_each = product(stored_shape(domain)) / domain.tiles[cutting.axis];
    return divide_up(row, domain.tile[cutting.axis]) * in_each * whole_.kernel->parameters[parameter].element_size;
}

} // namespace sprat::runtime
