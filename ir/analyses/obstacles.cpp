#include "ir/analyses/obstacles.h"

#include "ir/analyses/cost.h"
#include "ir/analyses/counters.h"
#include "ir/analyses/irregular.h"
#include "ir/analyses/reads.h"
#include "ir/walk.h"

#include <fmt/format.h>

namespace sprat::ir {
namespace {

using Reason = std::optional<std::string>;

constexpr long most_array_bytes = 4096; // every lane has a copy, on the stack
constexpr double operations_to_hide_a_read = 12, operations_to_hide_an_update = 8;

std::string too_large(const std::string &name) {
    return fmt::format("the elements of '{}' are structs with room for more than {} of their widest member", name,
                       most_words_to_transpose);
}

Reason obstacle_in(const Parameter &parameter) {
    if (parameter.combiner() && parameter.mode == Mode::Reduce)
        return fmt::format("'{}' is reduced by a function", parameter.name);
    if (parameter.variable && parameter.mode != Mode::Value && !can_transpose(*parameter.element))
        return too_large(parameter.name);
    return std::nullopt;
}

std::string name_of(const Expr &base, const Kernel &kernel) {
    if (const auto *gather = base->as<op::Gather>()) return kernel[gather->parameter].name;
    if (const auto *read = base->as<op::Read>()) return kernel[read->variable].name;
    return base->as<op::Select>() ? name_of(base_of(base->operands[1]), kernel) : "memcpy";
}

/// `is_base`: only a member or an element of the node's value is used.
Reason obstacle_in(const Expr &node, bool is_base, const Kernel &kernel, const Uniformity &uniformity) {
    const std::vector<Expr> &x = node->operands;
    const Expr &base = base_of(node);
    if (node->as<op::Element>() && !base->as<op::Gather>() && uniformity.varies(base) && uniformity.varies(x[1]))
        return fmt::format("{} '{}' has a subscript that differs between elements",
                           base->type.array() ? "the local array" : "an array in", name_of(base, kernel));
    if (!is_base && !can_transpose(node->type) && uniformity.varies(node) && is_read_lane_by_lane(node, uniformity))
        return too_large(name_of(base, kernel));
    if (node->as<op::Reinterpret>()) {
        if (node->type == Scalar::Bool || x[0]->type == Scalar::Bool) return "memcpy copies a bool";
        if (!(node->type.is_scalar() && x[0]->type.is_scalar()) && uniformity.varies(node))
            return "memcpy copies a struct or an array";
    }
    for (const Expr &operand : x)
        if (Reason reason = obstacle_in(operand, node != base, kernel, uniformity)) return reason;
    return std::nullopt;
}

/// As in the rows of a sparse matrix. Lanes would read one by one, and all wait for the longest.
bool walks_own_range(const Loop &loop, const Uniformity &uniformity) {
    const std::optional<Counter> counter = counter_of(loop, Changes(loop.body));
    return counter && uniformity.varies(counter->turns) &&
           operations_in(loop.body) < operations_to_hide_a_read * scattered_reads(loop.body, uniformity);
}

Reason obstacle_in(const Statement &statement, const Kernel &kernel, const Uniformity &uniformity) {
    if (statement.as<Print>()) return "it calls printf";
    if (const auto *update = statement.as<Update>()) {
        if (update->result) return "it uses an atomic's result";
        if (!update->type.is_scalar()) return "it scatters a whole struct";
    }
    if (statement.as<Push>())
        return uses_atomic_results(kernel) ? "it uses an atomic's result" : "an element may push more than once";
    if (const auto *declare = statement.as<Declare>(); declare && uniformity.varies(declare->variable)) {
        const Variable &variable = kernel[declare->variable];
        if (variable.type.size() > most_array_bytes)
            return fmt::format("the {} '{}' is larger than {} bytes", variable.type.array() ? "array" : "struct",
                               variable.name, most_array_bytes);
    }
    if (const auto *loop = statement.as<Loop>(); loop && walks_own_range(*loop, uniformity))
        return "each element gathers from a range of its own, for which scalar code is faster";
    for (const Expr *expr : expressions_of(statement))
        if (Reason reason = obstacle_in(*expr, false, kernel, uniformity)) return reason;
    return std::nullopt;
}

} // namespace

std::optional<Obstacle> obstacle_to_vectors(const Kernel &kernel, const Uniformity &uniformity) {
    if (!kernel.checks.empty()) return Obstacle{"--check tests an operand", kernel.checks.front().location};
    for (const Parameter &parameter : kernel.parameters)
        if (Reason reason = obstacle_in(parameter)) return Obstacle{*reason, kernel.location};
    std::optional<Obstacle> first;
    for_each_statement(kernel.body, [&](const Statement &statement) {
        if (first) return;
        if (Reason reason = obstacle_in(statement, kernel, uniformity)) first = {*reason, statement.location};
    });
    if (first) return first;
    double updates = 0;
    for_each<Update>(kernel.body, [&](const Update &) { ++updates; });
    if (operations_written(kernel.body) < operations_to_hide_an_update * updates)
        return Obstacle{"it does little but scatter, for which scalar code is faster", kernel.location};
    return std::nullopt;
}

} // namespace sprat::ir
