#include "ir/analyses/slopes.h"

#include "ir/walk.h"

namespace sprat::ir {
namespace {

Expr slope_literal(std::int64_t value) { return integer(Scalar::I64, value); }

struct Differentiator {
    const Predicate &is_unknown, &is_fixed;
    std::vector<Slope::Widening> widenings;

    /// Null if `expr` is not linear.
    Expr per_unit(const Expr &expr) {
        if (is_unknown(expr)) return slope_literal(1);
        if (is_fixed(expr)) return slope_literal(0);
        if (!is_word(expr->type)) return nullptr;
        if (const auto *binary = expr->as<op::Binary>()) return per_unit(binary->op, expr->operands);

        const auto *unary = expr->as<op::Unary>();
        if (!unary && !(expr->as<op::Convert>() && is_word(expr->operands[0]->type))) return nullptr;
        const Expr &operand = expr->operands[0];
        Expr inner = per_unit(operand);
        if (inner && expr->type.size() > operand->type.size() && !is_unknown(operand))
            widenings.push_back({expr, inner});
        return inner && unary ? minus(slope_literal(0), inner) : inner;
    }

    Expr per_unit(BinaryOp op, const std::vector<Expr> &x) {
        const Expr left = per_unit(x[0]), right = left ? per_unit(x[1]) : nullptr;
        if (!right) return nullptr;
        if (op == BinaryOp::Add) return plus(left, right);
        if (op == BinaryOp::Subtract) return minus(left, right);
        if (op == BinaryOp::Multiply && is_fixed(x[0])) return times(convert(Scalar::I64, x[0]), right);
        if (op == BinaryOp::Multiply && is_fixed(x[1])) return times(left, convert(Scalar::I64, x[1]));
        const std::int64_t count = integer_value(x[1]).value_or(-1);
        return op == BinaryOp::ShiftLeft && count >= 0 && count < 31 ? times(left, slope_literal(1L << count))
                                                                     : nullptr;
    }

    static bool is_word(const Type &type) {
        return type.is_scalar() && !is_floating(type.scalar()) && type.size() >= 4;
    }
};

} // namespace

std::optional<Slope> slope_of(const Expr &expr, const Predicate &is_unknown, const Predicate &is_fixed) {
    Differentiator differentiator{is_unknown, is_fixed};
    Expr per_unit = differentiator.per_unit(expr);
    if (!per_unit) return std::nullopt;
    return Slope{std::move(per_unit), std::move(differentiator.widenings)};
}

Expr evaluated_at(const Expr &expr, const Predicate &is_unknown, const Expr &value) {
    return rewrite(expr,
                   [&](const Expr &node) { return is_unknown(node) ? convert(node->type.scalar(), value) : node; });
}

Expr plus(const Expr &a, const Expr &b) {
    return integer_value(a) == 0 ? b : integer_value(b) == 0 ? a : binary(BinaryOp::Add, a, b);
}

Expr minus(const Expr &a, const Expr &b) { return integer_value(b) == 0 ? a : binary(BinaryOp::Subtract, a, b); }

Expr times(const Expr &a, const Expr &b) {
    if (integer_value(a) == 0 || integer_value(b) == 1) return a;
    return integer_value(b) == 0 || integer_value(a) == 1 ? b : binary(BinaryOp::Multiply, a, b);
}

} // namespace sprat::ir
