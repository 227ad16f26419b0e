#include "ir/analyses/loops.h"

#include "ir/analyses/irregular.h"
#include "ir/walk.h"

#include <map>
#include <set>

namespace sprat::ir {
namespace {

/// What a value is worked out from.
struct Origins {
    std::set<VariableId> variables;
    std::optional<CountedLoop> bound; ///< The first extent or integer value among them
};

bool steps_a_counter(const Assign &assign) {
    const auto *step = assign.value->as<op::Binary>();
    return assign.place->as<op::Read>() && step && (step->op == BinaryOp::Add || step->op == BinaryOp::Subtract) &&
           integer_value(assign.value->operands[1]);
}

class Finder {
public:
    explicit Finder(const Kernel &kernel) {
        for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
            const Parameter &parameter = kernel.parameters[i];
            if (parameter.mode == Mode::Value && parameter.element->is_scalar() &&
                !is_floating(parameter.element->scalar()))
                values_[*parameter.variable] = static_cast<ParameterId>(i);
        }
        for_each_statement(kernel.body, [&](const Statement &statement) {
            if (const auto *declare = statement.as<Declare>(); declare && declare->value)
                initialisers_[declare->variable] = declare->value;
        });
    }

    void find(const Block &block, std::optional<std::size_t> within, std::vector<CountedLoop> &found) const {
        for (const Statement &statement : block) {
            std::optional<std::size_t> innermost = within;
            const auto *loop = statement.as<Loop>();
            if (const std::optional<CountedLoop> bound = loop ? bound_of(*loop) : std::nullopt) {
                innermost = found.size();
                found.push_back({loop->label, bound->parameter, bound->dimension, within});
            }
            for (const Block *inner : blocks_of(statement)) find(*inner, innermost, found);
        }
    }

private:
    std::optional<CountedLoop> bound_of(const Loop &loop) const {
        std::set<VariableId> counters;
        for_each_statement(loop.body, [&](const Statement &statement) {
            if (const auto *assign = statement.as<Assign>(); assign && steps_a_counter(*assign))
                counters.insert(*root_variable(assign->place));
        });
        for (const Statement &statement : loop.body) {
            const auto *test = statement.as<If>();
            if (!test || test->then_block.size() != 1 || !test->then_block[0].as<Leave>()) continue;
            if (std::optional<CountedLoop> bound = bound_in(test->condition, counters)) return bound;
        }
        return std::nullopt;
    }

    std::optional<CountedLoop> bound_in(const Expr &test, const std::set<VariableId> &counters) const {
        const auto *binary = test->as<op::Binary>();
        if (test->as<op::Unary>() || (binary && !is_comparison(binary->op))) {
            for (const Expr &part : test->operands)
                if (std::optional<CountedLoop> bound = bound_in(part, counters)) return bound;
            return std::nullopt;
        }
        Origins origins;
        trace(test, origins);
        // A counter that must hit an extent exactly may miss it.
        const bool is_ordering = binary && binary->op != BinaryOp::Equal && binary->op != BinaryOp::NotEqual;
        if (!is_ordering && origins.bound && origins.bound->dimension) return std::nullopt;
        for (const VariableId counter : counters)
            if (origins.variables.contains(counter)) return origins.bound;
        return std::nullopt;
    }

    void trace(const Expr &expr, Origins &origins) const {
        if (expr->as<op::Gather>() || expr->as<op::Element>() || is_real(expr->type)) return;
        if (const auto *extent = expr->as<op::ExtentOf>(); extent && !origins.bound)
            origins.bound = {.parameter = extent->gather, .dimension = extent->dimension};
        if (const auto *read = expr->as<op::Read>(); read && origins.variables.insert(read->variable).second) {
            if (values_.contains(read->variable) && !origins.bound)
                origins.bound = {.parameter = values_.at(read->variable)};
            if (initialisers_.contains(read->variable)) trace(initialisers_.at(read->variable), origins);
        }
        for (const Expr &operand : expr->operands) trace(operand, origins);
    }

    static bool is_real(const Type &type) { return type.is_scalar() && is_floating(type.scalar()); }

    std::map<VariableId, ParameterId> values_;
    std::map<VariableId, Expr> initialisers_;
};

} // namespace

std::vector<CountedLoop> counted_loops(const Kernel &kernel) {
    std::vector<CountedLoop> found;
    Finder(kernel).find(kernel.body, std::nullopt, found);
    return found;
}

bool needs_own_extents(const Kernel &kernel) {
    bool reads_extents = false;
    for_each_node(kernel.body, [&](const Expr &node) {
        const auto *extent = node->as<op::ExtentOf>();
        reads_extents = reads_extents || (extent && !extent->gather);
    });
    std::size_t loops = 0;
    for_each_statement(kernel.body, [&](const Statement &statement) { loops += statement.as<Loop>() ? 1 : 0; });
    return (reads_extents || uses_atomic_results(kernel)) && loops > counted_loops(kernel).size();
}

} // namespace sprat::ir
