#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {
namespace {

// Each list is written once, for const and mutable trees alike.

template <class Part, class Whole> std::vector<Part *> list_blocks(Whole &statement) {
    if (auto *branch = std::get_if<If>(&statement.form)) return {&branch->then_block, &branch->else_block};
    if (auto *scope = std::get_if<Scope>(&statement.form)) return {&scope->body};
    if (auto *loop = std::get_if<Loop>(&statement.form)) return {&loop->body};
    return {};
}

template <class Part, class Whole> std::vector<Part *> list_expressions(Whole &statement) {
    if (auto *declare = std::get_if<Declare>(&statement.form); declare && declare->value) return {&declare->value};
    if (auto *assign = std::get_if<Assign>(&statement.form)) return {&assign->place, &assign->value};
    if (auto *branch = std::get_if<If>(&statement.form)) return {&branch->condition};
    if (auto *push = std::get_if<Push>(&statement.form)) return {&push->value};
    std::vector<Part *> found;
    if (auto *update = std::get_if<Update>(&statement.form)) {
        for (auto &subscript : update->subscripts) found.push_back(&subscript);
        found.push_back(&update->offset);
        for (auto &value : update->values) found.push_back(&value);
        for (auto *optional : {&update->result, &update->lanes})
            if (*optional) found.push_back(optional);
    }
    if (auto *print = std::get_if<Print>(&statement.form))
        for (auto &argument : print->arguments)
            if (auto *value = std::get_if<Expr>(&argument)) found.push_back(value);
    return found;
}

template <class Part, class Whole> std::vector<Part *> list_bodies(Whole &kernel) {
    std::vector<Part *> found{&kernel.body};
    for (auto &parameter : kernel.parameters)
        if (parameter.combiner()) found.push_back(&std::get<Combiner>(*parameter.reduction).body);
    return found;
}

} // namespace

std::vector<Block *> blocks_of(Statement &statement) { return list_blocks<Block>(statement); }
std::vector<const Block *> blocks_of(const Statement &statement) { return list_blocks<const Block>(statement); }
std::vector<Expr *> expressions_of(Statement &statement) { return list_expressions<Expr>(statement); }
std::vector<const Expr *> expressions_of(const Statement &statement) { return list_expressions<const Expr>(statement); }
std::vector<Block *> bodies_of(Kernel &kernel) { return list_bodies<Block>(kernel); }
std::vector<const Block *> bodies_of(const Kernel &kernel) { return list_bodies<const Block>(kernel); }

void for_each_statement(const Block &block, const std::function<void(const Statement &)> &visit) {
    for (const Statement &statement : block) {
        visit(statement);
        for (const Block *inner : blocks_of(statement)) for_each_statement(*inner, visit);
    }
}

void for_each_node(const Expr &expr, const std::function<void(const Expr &)> &visit) {
    visit(expr);
    for (const Expr &operand : expr->operands) for_each_node(operand, visit);
}

void for_each_node(const Block &block, const std::function<void(const Expr &)> &visit) {
    for_each_statement(block, [&](const Statement &statement) {
        for (const Expr *expr : expressions_of(statement)) for_each_node(*expr, visit);
    });
}

bool any_node(const Expr &expr, const std::function<bool(const Expr &)> &matches) {
    return matches(expr) ||
           std::ranges::any_of(expr->operands, [&](const Expr &operand) { return any_node(operand, matches); });
}

bool any_node(const Block &block, const std::function<bool(const Expr &)> &matches) {
    bool found = false;
    for_each_node(block, [&](const Expr &node) { found = found || matches(node); });
    return found;
}

const Leave *only_leave(const If &branch) {
    return branch.then_block.size() == 1 && branch.else_block.empty() ? branch.then_block[0].as<Leave>() : nullptr;
}

Expr rewrite(const Expr &expr, const Rewriter &replace) {
    std::vector<Expr> operands;
    operands.reserve(expr->operands.size());
    for (const Expr &operand : expr->operands) operands.push_back(rewrite(operand, replace));
    return replace(with_operands(expr, std::move(operands)));
}

void rewrite(Block &block, const Rewriter &replace) {
    for (Statement &statement : block) {
        for (Expr *expr : expressions_of(statement)) *expr = rewrite(*expr, replace);
        for (Block *inner : blocks_of(statement)) rewrite(*inner, replace);
    }
}

} // namespace sprat::ir
