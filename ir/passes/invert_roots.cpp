#include "ir/passes/invert_roots.h"

#include "ir/analyses/changes.h"
#include "ir/builtins.h"
#include "ir/walk.h"

#include <map>

namespace sprat::ir {
namespace {

/// Programs cannot call it, and may have a variable of that name.
const Builtin reciprocal_sqrt{"reciprocal_sqrtf", "sprat::reciprocal_sqrt", Scalar::F32, {Scalar::F32}, 4};

bool is_binary(BinaryOp op, const Expr &expr) { return expr->as<op::Binary>() && expr->as<op::Binary>()->op == op; }

/// Null stands for 1.
Expr product_of(const Expr &a, const Expr &b) { return a && b ? binary(BinaryOp::Multiply, a, b) : a ? a : b; }

/// 1 / x is `inverted / rest`.
struct Reciprocal {
    Expr inverted, rest;
};

class Inverter {
public:
    Inverter(Kernel &kernel, const Block &body) : kernel_(kernel), changes_(body) {}

    void invert(Block &block) {
        Block result;
        for (Statement &statement : block) {
            for (Expr *expr : expressions_of(statement))
                *expr = rewrite(*expr, [&](const Expr &node) { return without_division(node); });
            for (Block *inner : blocks_of(statement)) invert(*inner);
            if (const auto *declare = statement.as<Declare>())
                if (const std::optional<Declare> inverse = inverse_of(*declare))
                    result.push_back({*inverse, statement.location});
            result.push_back(std::move(statement));
        }
        block = std::move(result);
    }

private:
    Reciprocal reciprocal_of(const Expr &x) const {
        if (const auto *called = x->as<op::Call>(); called && called->function->c_name == "sqrtf")
            return {call(reciprocal_sqrt, x->operands), nullptr};
        if (const auto *read = x->as<op::Read>(); read && inverses_.contains(read->variable))
            return {kernel_.read(inverses_.at(read->variable)), nullptr};
        if (!is_binary(BinaryOp::Multiply, x)) return {nullptr, x};
        const Reciprocal left = reciprocal_of(x->operands[0]), right = reciprocal_of(x->operands[1]);
        return {product_of(left.inverted, right.inverted), product_of(left.rest, right.rest)};
    }

    Expr without_division(const Expr &node) const {
        if (!is_binary(BinaryOp::Divide, node)) return node;
        const auto [inverted, rest] = reciprocal_of(node->operands[1]);
        if (!inverted) return node;
        const Expr product = product_of(node->operands[0], inverted);
        return rest ? binary(BinaryOp::Divide, product, rest, node->location) : product;
    }

    /// A companion that holds the variable's reciprocal. The optimiser drops whichever of the two goes unused.
    std::optional<Declare> inverse_of(const Declare &declare) {
        if (!declare.value || changes_.assigns(declare.variable)) return std::nullopt;
        const auto [inverted, rest] = reciprocal_of(declare.value);
        if (rest) return std::nullopt;
        const VariableId inverse = kernel_.add_variable(kernel_[declare.variable].name + "_inverse", Scalar::F32);
        inverses_[declare.variable] = inverse;
        return Declare{inverse, inverted};
    }

    Kernel &kernel_;
    Changes changes_;
    std::map<VariableId, VariableId> inverses_;
};

} // namespace

void invert_roots(Kernel &kernel) {
    for (Block *body : bodies_of(kernel)) Inverter(kernel, *body).invert(*body);
}

} // namespace sprat::ir
