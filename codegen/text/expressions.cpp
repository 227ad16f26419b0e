#include "codegen/text/expressions.h"

#include "codegen/text/literals.h"
#include "ir/analyses/ranks.h"
#include "ir/analyses/reads.h"
#include "ir/builtins.h"
#include "ir/passes/find_strides.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <span>
#include <utility>

namespace sprat::codegen {
namespace {

using ir::BinaryOp;
using ir::Expr;
using ir::Scalar;
namespace op = ir::op;

/// How tightly the outermost operator of a piece of code binds. Levels that readers confuse are merged into
/// Mixed, whose operands get parentheses whatever C++ would make of them.
enum class Binding : std::uint8_t { Conditional, Or, And, Mixed, Comparison, Sum, Product, Prefix, Primary };

struct Code {
    std::string text;
    Binding binding = Binding::Primary;

    std::string at_least(Binding needed) const { return binding >= needed ? text : "(" + text + ")"; }
};

Binding binding_of(BinaryOp op) {
    if (op == BinaryOp::Add || op == BinaryOp::Subtract) return Binding::Sum;
    if (op <= BinaryOp::Remainder) return Binding::Product;
    if (is_comparison(op)) return Binding::Comparison;
    return op == BinaryOp::And ? Binding::And : op == BinaryOp::Or ? Binding::Or : Binding::Mixed;
}

Code infix(const Code &left, BinaryOp op, const Code &right) {
    const Binding binding = binding_of(op);
    const Binding tighter = binding == Binding::Mixed ? Binding::Prefix : Binding(static_cast<int>(binding) + 1);
    const bool chains = binding != Binding::Mixed && binding != Binding::Comparison;
    return {fmt::format("{} {} {}", left.at_least(chains ? binding : tighter), spelling(op), right.at_least(tighter)),
            binding};
}

/// The prelude's function for an integer operation, where C++'s operator could be undefined.
std::string_view defined_form(BinaryOp op, const Expr &right) {
    const Scalar type = right->type.scalar();
    if (is_floating(type)) return "";
    const std::int64_t known = ir::integer_value(right).value_or(-1);
    const bool is_signed = is_signed_integer(type), is_plain_count = known >= 0 && known < 8 * size_of(type);
    switch (op) {
    case BinaryOp::Add: return is_signed ? "add" : "";
    case BinaryOp::Subtract: return is_signed ? "subtract" : "";
    case BinaryOp::Multiply: return is_signed ? "multiply" : "";
    case BinaryOp::Divide: return known > 0 ? "" : "divide";
    case BinaryOp::Remainder: return known > 0 ? "" : "modulo";
    case BinaryOp::ShiftLeft: return is_plain_count && !is_signed ? "" : "shift_left";
    case BinaryOp::ShiftRight: return is_plain_count ? "" : "shift_right";
    default: return "";
    }
}

class Printer {
public:
    explicit Printer(Form &form) : form_(form), spelling_(form.words.spelling()) {}

    Code code(const Expr &expr) {
        return std::visit([&](const auto &operation) { return code(operation, expr); }, expr->operation);
    }

    Code code(const Expr &expr, bool as_vector) {
        if (!as_vector || form_.varies(expr)) return code(expr);
        return {fmt::format("{}({})", form_.words.type(expr->type, true), code(expr).text)};
    }

    /// `subscripts` are those of every dimension but the last.
    std::string row(ir::ParameterId gather, const std::vector<bool> &absolute, std::span<const Expr> subscripts) {
        std::vector<Spelling::Subscript> positions;
        for (std::size_t d = 0; d < subscripts.size(); ++d) {
            const std::string own = fmt::format("at.outer[{}]", ir::max_rank - absolute.size() + d);
            positions.push_back(position(absolute[d] ? "" : own, subscripts[d]));
        }
        return spelling_.row(form_.words.parameter(gather), positions);
    }

    std::string assignment(const Expr &place, const Expr &value) {
        const std::string text = code(value, form_.varies(place)).text;
        if (!form_.varies(place) || place->as<op::Read>()) return fmt::format("{} = {};", code(place).text, text);
        return fmt::format("{}.set({}, {});", code(base_of(place)).text, offset_of(place), text);
    }

private:
    /// A call of a prelude function, whose arguments are all vectors or none.
    Code apply(std::string_view function, const Expr &expr) {
        std::vector<std::string> arguments;
        for (const Expr &operand : expr->operands) arguments.push_back(code(operand, form_.varies(expr)).text);
        return {fmt::format("{}({})", function, fmt::join(arguments, ", "))};
    }

    Code apply_typed(std::string_view function, const Expr &expr) {
        return apply(spelling_.function(function, expr->operands[0]->type.scalar(), expr->type.scalar()), expr);
    }

    std::string offset(const std::string &position, const std::string &by) const {
        return fmt::format("{}({}, {})", spelling_.function("add", Scalar::I64, Scalar::I64), position, by);
    }

    /// Comparisons of vectors, and bools loaded from memory, are vectors of integers until they are made masks.
    Code as_mask(Code lanes, const Expr &expr) const {
        if (expr->type != Scalar::Bool || !form_.varies(expr)) return lanes;
        return {"Mask(" + lanes.text + ")"};
    }

    // What has no vector form is evaluated for each `lane` in turn, with that lane of its varying subscripts.
    Code lane_by_lane(const Expr &place) {
        return as_mask({fmt::format("each_{}<width>([&](int lane) {{ return {}; }})",
                                    place->type.is_scalar() ? "lane" : "struct", path(place))},
                       place);
    }

    /// Sums are taken apart, so that the optimiser can move what does not change out of a loop.
    std::string in_this_lane(const Expr &subscript) {
        const std::vector<Expr> &x = subscript->operands;
        if (!form_.varies(subscript)) return code(subscript).text;
        if (const auto *sum = subscript->as<op::Binary>(); sum && sum->op == BinaryOp::Add && !form_.varies(x[1]))
            return fmt::format("add({}, {})", in_this_lane(x[0]), code(x[1]).text);
        return fmt::format("long({}[lane])", code(subscript).at_least(Binding::Primary));
    }

    /// `own` is what a relative subscript is added to, and is empty for an absolute one.
    Spelling::Subscript position(const std::string &own, const Expr &subscript) {
        if (subscript->as<op::Inside>()) return {position(own, subscript->operands[0]).text, true};
        if (own.empty()) return {in_this_lane(subscript)};
        return {ir::integer_value(subscript) == 0 ? own : offset(own, in_this_lane(subscript))};
    }

    std::string gathered(const Expr &expr, const Spelling::Subscript &column) {
        const op::Gather &gather = *expr->as<op::Gather>();
        const std::span<const Expr> x = expr->operands;
        return spelling_.gathered(form_.words.parameter(gather.parameter),
                                  row(gather.parameter, gather.absolute, x.first(x.size() - 1)), column);
    }

    /// A place in memory or in a uniform value, as one lane finds it.
    std::string path(const Expr &place) {
        const std::vector<Expr> &x = place->operands;
        if (const auto *member = place->as<op::Member>())
            return path(x[0]) + "." + form_.words.field(x[0]->type, member->field);
        if (const auto *gather = place->as<op::Gather>()) {
            const char *own = gather->absolute.back() ? "" : form_.lanes ? "at.column[lane]" : "at.column";
            return gathered(place, position(own, x.back()));
        }
        if (!place->as<op::Element>()) return code(place).at_least(Binding::Primary);
        const std::optional<std::int64_t> known = ir::integer_value(x[1]);
        return spelling_.element(path(x[0]), known >= 0 ? fmt::to_string(*known) : in_this_lane(x[1]),
                                 x[0]->type.array()->length);
    }

    /// How many bytes into its base a place starts.
    std::string offset_of(Expr place) {
        long fixed = 0;
        std::string rest;
        for (; place != base_of(place); place = place->operands[0]) {
            const std::vector<Expr> &x = place->operands;
            if (const auto *member = place->as<op::Member>())
                fixed += x[0]->type.record()->fields[member->field].offset;
            else if (const std::optional<std::int64_t> known = ir::integer_value(x[1]))
                fixed += std::clamp(*known, 0L, x[0]->type.array()->length - 1) * place->type.size();
            else
                rest += fmt::format(" + offset_of<{}, {}>({})", x[0]->type.array()->length, place->type.size(),
                                    code(x[1]).text);
        }
        return fmt::to_string(fixed) + rest;
    }

    Code part(const Expr &place) {
        if (!form_.varies(place)) return {path(place)};
        if (ir::is_read_lane_by_lane(place, *form_.lanes)) return lane_by_lane(place);
        return as_mask({fmt::format("{}.{}get<{}>({})", code(base_of(place)).at_least(Binding::Primary),
                                    form_.rows ? "template " : "", form_.words.type(place->type), offset_of(place))},
                       place);
    }

    Code code(const op::Literal &, const Expr &expr) const {
        const std::string text = literal_text(expr);
        if (expr->type != Scalar::Bool && expr->type.size() < 4)
            return {fmt::format("{}({})", spelling_.conversion(expr->type.scalar(), Scalar::I32), text)};
        return {text, text[0] == '-' ? Binding::Prefix : Binding::Primary};
    }

    Code code(const op::Read &read, const Expr &) {
        return {form_.name(read.variable) + (form_.is_stacked(read.variable) ? "[at]" : "")};
    }
    Code code(const op::Member &, const Expr &expr) { return part(expr); }
    Code code(const op::Element &, const Expr &expr) { return part(expr); }

    Code code(const op::Unary &unary, const Expr &expr) {
        if (unary.op == ir::UnaryOp::Negate && is_signed_integer(expr->type.scalar()))
            return apply_typed("negate", expr);
        return {fmt::format("{}{}", spelling(unary.op), code(expr->operands[0]).at_least(Binding::Primary)),
                Binding::Prefix};
    }

    Code code(const op::Binary &binary, const Expr &expr) {
        const std::vector<Expr> &x = expr->operands;
        if (const std::string_view function = defined_form(binary.op, x[1]); !function.empty())
            return apply_typed(function, expr);
        // Clang spreads a scalar over a vector by itself, but not a bool over a mask, nor the left side of a shift.
        const bool spreads =
            form_.varies(expr) && (x[0]->type == Scalar::Bool || binding_of(binary.op) == Binding::Mixed);
        const Code left = code(x[0], spreads);
        const Code result = infix(left, binary.op, code(x[1], spreads));
        return is_comparison(binary.op) ? as_mask(result, expr) : result;
    }

    Code code(const op::Convert &, const Expr &expr) {
        if (expr->type != Scalar::Bool)
            return apply(spelling_.conversion(expr->type.scalar(), expr->operands[0]->type.scalar()), expr);
        const Code operand = code(expr->operands[0]);
        return form_.varies(expr) ? as_mask(operand, expr) : infix(operand, BinaryOp::NotEqual, {"0"});
    }

    Code code(const op::Reinterpret &, const Expr &expr) {
        const Expr &value = expr->operands[0];
        return {spelling_.reinterpreted(form_.words.type(expr->type, form_.varies(expr)), form_.words.type(value->type),
                                        code(value, form_.varies(expr)).text)};
    }

    Code code(const op::Select &, const Expr &expr) {
        const std::vector<Expr> &x = expr->operands;
        if (form_.varies(x[0])) return apply("select", expr);
        const auto side = [&](const Expr &value) { return code(value, form_.varies(expr)).at_least(Binding::Or); };
        return {fmt::format("{} ? {} : {}", code(x[0]).at_least(Binding::Or), side(x[1]), side(x[2])),
                Binding::Conditional};
    }

    Code code(const op::Call &call, const Expr &expr) { return as_mask(apply_typed(call.function->name, expr), expr); }

    Code code(const op::IndexOf &index, const Expr &) const {
        const int d = index.dimension;
        if (!form_.rank && form_.lanes) return {fmt::format("outer_index_of(launch.domain, at.outer, {})", d)};
        if (!form_.rank) return {fmt::format("index_of({}, at, {})", spelling_.domain(), d)};
        if (d == *form_.rank - 1) return {form_.lanes ? "at.column.lanes()" : "at.column"};
        return {fmt::format("at.outer[{}]", ir::max_rank - *form_.rank + d)};
    }

    Code code(const op::ExtentOf &extent, const Expr &) const {
        const int d = extent.dimension;
        if (extent.gather)
            return {fmt::format("{}{}.extent[{}]", spelling_.launch(), form_.words.parameter(*extent.gather), d)};
        if (!form_.rank) return {fmt::format("extent_of({}, {})", spelling_.domain(), d)};
        return {fmt::format("{}domain.extent[{}]", spelling_.launch(), ir::max_rank - *form_.rank + d)};
    }

    Code code(const op::Gather &gather, const Expr &expr) {
        if (!form_.varies(expr)) return {path(expr)};
        const std::vector<Expr> &x = expr->operands;
        const auto varies = [this](const Expr &subscript) { return form_.varies(subscript); };
        if (std::ranges::none_of(x, varies)) return as_mask({gathered(expr, position("at.column", x.back()))}, expr);
        if (x.back()->as<op::Strided>()) return as_mask({gathered(expr, {code(x.back()).text})}, expr);
        if (!expr->type.is_scalar() || x.back()->as<op::Inside>() || std::any_of(x.begin(), x.end() - 1, varies))
            return lane_by_lane(expr);
        const std::string last = code(x.back()).text;
        return as_mask({gathered(expr, {gather.absolute.back() ? last : offset("at.column.lanes()", last)})}, expr);
    }

    Code code(const op::IsInside &test, const Expr &expr) {
        const Expr &subscript = expr->operands[0];
        const int axis = ir::max_rank - 1 - test.from_last;
        std::string own = test.from_last == 0 ? "at.column" : fmt::format("at.outer[{}]", axis);
        if (form_.varies(subscript)) own = test.from_last == 0 ? "at.column.lanes()" : "Lanes<long>(" + own + ")";
        const std::string text = code(subscript).text;
        return as_mask({spelling_.is_inside(form_.words.parameter(test.parameter), axis,
                                            test.absolute ? text : offset(own, text))},
                       expr);
    }

    /// As a function of one element's position.
    Code code(const op::Strided &run, const Expr &expr) {
        const ir::Uniformity *lanes = std::exchange(form_.lanes, nullptr);
        const std::string subscript = code(expr->operands[0]).text;
        form_.lanes = lanes;
        return {fmt::format("strided<{}{}>(at, [&](auto at) {{ return {}; }})", run.stride,
                            ir::offset_of_strided(expr) ? ", true" : "", subscript)};
    }

    Code code(const op::Inside &, const Expr &expr) { return apply("inside", expr); }

    Code code(const op::Checked &checked, const Expr &expr) {
        std::string operands;
        for (const Expr &operand : expr->operands) operands += ", " + code(operand).text;
        const std::string_view name = checked.kind == ir::CheckKind::Divisor ? "checked_divisor" : "checked_subscript";
        const Scalar type = expr->type.scalar();
        return {fmt::format("{}({}, at, {}{})", spelling_.function(name, type, type), spelling_.domain(), checked.check,
                            operands)};
    }

    Code code(const op::AnyLane &, const Expr &expr) {
        if (!form_.is_stacked(expr->operands[0])) return apply(spelling_.any_lane(), expr);
        return {fmt::format("stack.in_any([&](auto at) {{ return {}; }})", code(expr->operands[0]).text)};
    }

    Form &form_;
    const Spelling &spelling_;
};

} // namespace

std::string expression_text(Form &form, const ir::Expr &expr) { return Printer(form).code(expr).text; }

std::string expression_text(Form &form, const ir::Expr &expr, bool as_vector) {
    return Printer(form).code(expr, as_vector).text;
}

std::string assignment_text(Form &form, const ir::Expr &place, const ir::Expr &value) {
    return Printer(form).assignment(place, value);
}

std::string row_text(Form &form, const ir::Tap &tap) {
    std::vector<Expr> outer;
    for (std::size_t d = 0; d + 1 < tap.subscripts.size(); ++d)
        outer.push_back(ir::integer(Scalar::I64, tap.subscripts[d]));
    return Printer(form).row(tap.parameter, tap.absolute, outer);
}

} // namespace sprat::codegen
