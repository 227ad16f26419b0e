#include "ir/reductions.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace sprat::ir {
namespace {

Expr number_of_type(Scalar type, int value) { return convert(type, integer(Scalar::I32, value)); }

Expr greatest(Scalar type) {
    if (is_floating(type)) return floating(type, std::numeric_limits<double>::infinity());
    if (is_signed_integer(type)) return literal(type, (1ULL << (8 * size_of(type) - 1)) - 1);
    return number_of_type(type, -1);
}

Expr least(Scalar type) {
    if (is_floating(type)) return unary(UnaryOp::Negate, greatest(type));
    return is_signed_integer(type) ? unary(UnaryOp::Complement, greatest(type)) : number_of_type(type, 0);
}

Expr identity_of(ReduceOp op, Scalar type) {
    switch (op) {
    case ReduceOp::Multiply:
    case ReduceOp::And: return number_of_type(type, 1);
    case ReduceOp::BitAnd: return number_of_type(type, -1);
    case ReduceOp::Min: return greatest(type);
    case ReduceOp::Max: return least(type);
    default: return number_of_type(type, 0);
    }
}

} // namespace

bool reduces(const Kernel &kernel) { return std::ranges::count(kernel.parameters, Mode::Reduce, &Parameter::mode) > 0; }

Bytes identity_of(const Parameter &result) {
    if (const Combiner *combiner = result.combiner()) return combiner->identity;
    const Scalar type = result.element->scalar();
    const std::uint64_t bits = identity_of(std::get<ReduceOp>(*result.reduction), type)->as<op::Literal>()->bits;
    Bytes bytes(static_cast<std::size_t>(size_of(type)));
    std::memcpy(bytes.data(), &bits, bytes.size());
    return bytes;
}

bool reduces_in_any_order(const Kernel &kernel) {
    return std::ranges::all_of(kernel.parameters, [](const Parameter &parameter) {
        if (parameter.mode != Mode::Reduce) return true;
        if (parameter.combiner()) return false;
        const ReduceOp op = std::get<ReduceOp>(*parameter.reduction);
        return !is_floating(parameter.element->scalar()) || (op != ReduceOp::Add && op != ReduceOp::Multiply);
    });
}

Kernel combining_kernel(const Kernel &kernel) {
    // The combiners refer to the kernel's variables and labels, so those come along.
    Kernel combine{.name = kernel.name + "_combine",
                   .is_static = true,
                   .location = kernel.location,
                   .variables = kernel.variables,
                   .labels = kernel.labels};
    std::vector<Parameter> results;
    for (const Parameter &result : kernel.parameters) {
        if (result.mode != Mode::Reduce) continue;
        const VariableId part = combine.add_variable(result.name + "_part", *result.element);
        combine.parameters.push_back({result.name + "_part", Mode::In, result.element, part});
        combine.body.push_back({Assign{combine.read(*result.variable), combine.read(part)}, kernel.location});
        results.push_back(result);
    }
    combine.parameters.insert(combine.parameters.end(), results.begin(), results.end());
    return combine;
}

} // namespace sprat::ir
