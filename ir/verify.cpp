#include "ir/verify.h"

#include "ir/builtins.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace sprat::ir {
namespace {

bool is_promoted(const Type &type) { return type.is_scalar() && type.size() >= 4; }
bool is_promoted_integer(const Type &type) { return is_promoted(type) && !is_floating(type.scalar()); }

bool suits(BinaryOp op, const Type &type) {
    if (op == BinaryOp::And || op == BinaryOp::Or) return type == Scalar::Bool;
    if (is_comparison(op) || op <= BinaryOp::Divide) return is_promoted(type);
    return is_promoted_integer(type);
}

bool suits(UnaryOp op, const Type &type) {
    if (op == UnaryOp::Not) return type == Scalar::Bool;
    return op == UnaryOp::Negate ? is_promoted(type) : is_promoted_integer(type);
}

class Verifier {
public:
    explicit Verifier(const Kernel &kernel) : kernel_(kernel) {}

    std::optional<std::string> run() && {
        for (const Parameter &parameter : kernel_.parameters) {
            require(parameter.reduction.has_value() == (parameter.mode == Mode::Reduce || parameter.mode == Mode::Scan),
                    "a misplaced reduction");
            const Combiner *combiner = parameter.combiner();
            if (!combiner) continue;
            require(std::ssize(combiner->identity) == parameter.element->size(), "an identity of the wrong size");
            visible_ = {combiner->left, combiner->right, combiner->result};
            check(combiner->body);
        }
        visible_.clear();
        for (const Parameter &parameter : kernel_.parameters) {
            if (!parameter.variable) continue;
            visible_.insert(*parameter.variable);
            if (parameter.pushed) visible_.insert(*parameter.pushed);
            if (parameter.mode == Mode::Value || parameter.mode == Mode::In) read_only_.insert(*parameter.variable);
        }
        for (const Input &input : kernel_.inputs) visible_.insert(input.variable);
        check(kernel_.body);
        return std::move(fault_);
    }

private:
    void require(bool holds, std::string_view otherwise) {
        if (!holds && !fault_) fault_ = fmt::format("{} near line {}", otherwise, line_);
    }

    void check(const Block &block) {
        for (const Statement &statement : block) {
            line_ = statement.location.line;
            for (const Expr *expr : expressions_of(statement))
                for_each_node(*expr, [&](const Expr &node) { check(*node); });
            std::visit([&](const auto &form) { check(form); }, statement.form);
        }
        for (const Statement &statement : block)
            if (const auto *declare = statement.as<Declare>()) visible_.erase(declare->variable);
    }

    void check(const Declare &declare) {
        require(declared_.insert(declare.variable).second && visible_.insert(declare.variable).second,
                "a variable declared twice");
        require(!declare.value || declare.value->type == kernel_[declare.variable].type, "a mistyped initialiser");
    }
    void check(const Assign &assign) {
        const std::optional<VariableId> root = root_variable(assign.place);
        require(root && !kernel_[*root].constant && !read_only_.contains(*root), "an assignment to no writable place");
        require(assign.place->type == assign.value->type, "a mistyped assignment");
    }
    void check(const If &branch) {
        require(branch.condition->type == Scalar::Bool, "a condition that is not Bool");
        check(branch.then_block);
        check(branch.else_block);
    }
    void check(const Scope &scope) { check(scope.label, scope.body); }
    void check(const Loop &loop) { check(loop.label, loop.body); }
    void check(LabelId label, const Block &body) {
        require(labelled_.insert(label).second, "a label used twice");
        open_.insert(label);
        check(body);
        open_.erase(label);
    }
    void check(const Leave &leave) { require(open_.contains(leave.label), "a jump to no enclosing label"); }
    void check(const Print &print) { require(!print.arguments.empty(), "printf without a format"); }
    void check(const Update &update) {
        const auto is_long = [](const Expr &expr) { return expr->type == Scalar::I64; };
        const auto fits = [&](const Expr &expr) { return expr->type == update.type; };
        require(kernel_[update.parameter].mode == Mode::Scatter && update.subscripts.size() == update.absolute.size() &&
                    std::ranges::all_of(update.subscripts, is_long) && is_long(update.offset),
                "a malformed scatter");
        const std::size_t values = update.op == UpdateOp::Load ? 0 : update.op == UpdateOp::CompareExchange ? 2 : 1;
        require(update.values.size() == values && std::ranges::all_of(update.values, fits) &&
                    (!update.result || (update.result->as<op::Read>() && fits(update.result))) &&
                    (update.op == UpdateOp::Assign || is_promoted(update.type)),
                "a mistyped scatter");
    }
    void check(const Push &push) {
        const Parameter &stream = kernel_[push.parameter];
        require(stream.mode == Mode::Append && push.value->type == stream.element, "a mistyped push");
    }

    void check(const Node &node) {
        const std::vector<Expr> &x = node.operands;
        if (const auto *read = node.as<op::Read>()) {
            require(visible_.contains(read->variable) || kernel_[read->variable].constant,
                    "'" + kernel_[read->variable].name + "' out of scope");
            require(node.type == kernel_[read->variable].type, "a mistyped read");
        } else if (const auto *unary = node.as<op::Unary>()) {
            require(suits(unary->op, x[0]->type), "a mistyped unary operation");
        } else if (const auto *binary = node.as<op::Binary>()) {
            require(x[0]->type == x[1]->type && suits(binary->op, x[0]->type), "a mistyped binary operation");
        } else if (const auto *call = node.as<op::Call>()) {
            require(std::ranges::equal(x, call->function->parameters, {}, &Node::type), "a mistyped call");
        } else if (const auto *gather = node.as<op::Gather>()) {
            require(kernel_[gather->parameter].mode == Mode::Gather && x.size() == gather->absolute.size() &&
                        std::ranges::all_of(x, [](const Expr &subscript) { return subscript->type == Scalar::I64; }),
                    "a malformed gather");
        } else if (node.as<op::Element>()) {
            require(x[1]->type == Scalar::I64, "a subscript that is not long");
        } else if (node.as<op::Select>()) {
            require(x[0]->type == Scalar::Bool && x[1]->type == x[2]->type, "a mistyped select");
        } else if (node.as<op::Reinterpret>()) {
            require(x[0]->type.size() == node.type.size(), "a reinterpretation that changes size");
        }
    }

    const Kernel &kernel_;
    std::set<VariableId> visible_, declared_, read_only_;
    std::set<LabelId> open_, labelled_;
    std::optional<std::string> fault_;
    int line_ = 0;
};

} // namespace

std::optional<std::string> verify(const Kernel &kernel) { return Verifier(kernel).run(); }

} // namespace sprat::ir
