#include "codegen/opencl/traits.h"

#include "ir/builtins.h"
#include "ir/reductions.h"
#include "ir/walk.h"
#include "sprat/abi.h"

#include <algorithm>

namespace sprat::codegen::opencl {
namespace {

using ir::Scalar;

constexpr long promised_argument_bytes = 1024, most_buffer_bytes = 16; // for one parameter

bool holds(const ir::Type &type, Scalar wanted) {
    if (type.is_scalar()) return type.scalar() == wanted;
    if (type.array()) return holds(type.array()->element, wanted);
    return std::ranges::any_of(type.record()->fields,
                               [&](const ir::Field &field) { return holds(field.type, wanted); });
}

/// The inexact functions nearly all divide or take a root.
bool divides(const ir::Expr &node) {
    if (const auto *call = node->as<ir::op::Call>())
        return call->function->cost > 8 || call->function->name.ends_with("sqrt");
    return node->as<ir::op::Binary>() && node->as<ir::op::Binary>()->op == ir::BinaryOp::Divide;
}

unsigned needs_of(const ir::Expr &node) {
    unsigned needs = holds(node->type, Scalar::F64) ? SPRAT_NEEDS_DOUBLES : 0;
    const bool computes = !node->operands.empty() && node->operands[0]->type == Scalar::F32;
    if (node->as<ir::op::Convert>() && node->type == Scalar::F32 && node->operands[0]->type == Scalar::F64)
        needs |= SPRAT_NEEDS_SUBNORMALS;
    if (computes) needs |= SPRAT_NEEDS_SUBNORMALS | (divides(node) ? SPRAT_NEEDS_EXACT_DIVISION : 0);
    return needs;
}

unsigned needs_of(const KernelPlan &plan) {
    const ir::Kernel &kernel = plan.scalar;
    unsigned needs =
        !kernel.checks.empty() || plan.appending == ir::Appending::Unordered ? SPRAT_NEEDS_LONG_ATOMICS : 0;
    if (plan.appending == ir::Appending::Filter || plan.appending == ir::Appending::Expansion)
        needs |= SPRAT_NEEDS_COUNTING;
    for (const ir::Variable &variable : kernel.variables)
        if (holds(variable.type, Scalar::F64)) needs |= SPRAT_NEEDS_DOUBLES;
    for (const ir::Parameter &parameter : kernel.parameters) {
        if (parameter.element && holds(*parameter.element, Scalar::F64)) needs |= SPRAT_NEEDS_DOUBLES;
        if ((parameter.reduction || parameter.mode == ir::Mode::Scatter) && holds(*parameter.element, Scalar::F32))
            needs |= SPRAT_NEEDS_SUBNORMALS;
        if (parameter.mode == ir::Mode::Value && parameter.element->size() > small_value_bytes)
            needs |= SPRAT_NEEDS_LAUNCH_IN_MEMORY;
    }
    if (launch_bytes(kernel) + most_buffer_bytes * (std::ssize(kernel.parameters) + 1) > promised_argument_bytes)
        needs |= SPRAT_NEEDS_LAUNCH_IN_MEMORY;
    for (const ir::Block *body : ir::bodies_of(kernel))
        ir::for_each_node(*body, [&](const ir::Expr &node) { needs |= needs_of(node); });
    ir::for_each_statement(kernel.body, [&](const ir::Statement &statement) {
        const auto *update = statement.as<ir::Update>();
        if (update && update->op != ir::UpdateOp::Assign && update->type.size() == 8) needs |= SPRAT_NEEDS_LONG_ATOMICS;
    });
    return needs;
}

} // namespace

Traits traits_of(const KernelPlan &kernel, const Options &options) {
    if (!kernel.is_optimised()) return {"it is too long for a GPU's compiler"};
    if (kernel.gpu_obstacle) return {kernel.gpu_obstacle};
    if (std::ranges::count(kernel.scalar.checks, ir::CheckKind::Conflict, &ir::Check::kind) > 0)
        return {"--check watches its scatter with locks, which OpenCL does not promise to honour"};
    Traits traits{.needs = needs_of(kernel)};
    if (options.fast_math) traits.needs &= ~unsigned{SPRAT_NEEDS_SUBNORMALS | SPRAT_NEEDS_EXACT_DIVISION};
    const auto is_written = [](const ir::Parameter &one) {
        return one.mode == ir::Mode::Out || one.mode == ir::Mode::InOut;
    };
    if (kernel.gpu_compact_axes > 0 && !kernel.gpu_patch && std::ranges::any_of(kernel.scalar.parameters, is_written))
        traits.pack = kernel.gpu_pack;
    return traits;
}

} // namespace sprat::codegen::opencl
