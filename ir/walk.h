// The traversals that every analysis and pass is written with.
#pragma once

#include "ir/kernel.h"

#include <functional>

namespace sprat::ir {

/// Makes one visitor of several lambdas.
template <class... Cases> struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <class... Cases> Overloaded(Cases...) -> Overloaded<Cases...>;

/// A statement's own blocks, and its own expressions: nothing deeper.
std::vector<Block *> blocks_of(Statement &statement);
std::vector<const Block *> blocks_of(const Statement &statement);
std::vector<Expr *> expressions_of(Statement &statement);
std::vector<const Expr *> expressions_of(const Statement &statement);

/// The kernel's body, then its combiners'.
std::vector<Block *> bodies_of(Kernel &kernel);
std::vector<const Block *> bodies_of(const Kernel &kernel);

/// These visit everything at every depth, outermost first.
void for_each_statement(const Block &block, const std::function<void(const Statement &)> &visit);
void for_each_node(const Expr &expr, const std::function<void(const Expr &)> &visit);
void for_each_node(const Block &block, const std::function<void(const Expr &)> &visit);

bool any_node(const Expr &expr, const std::function<bool(const Expr &)> &matches);
bool any_node(const Block &block, const std::function<bool(const Expr &)> &matches);

/// The jump of `if (condition) leave;`, or null if the branch does anything else.
const Leave *only_leave(const If &branch);

/// These replace each node with what `replace` makes of it, operands first and in program order.
using Rewriter = std::function<Expr(const Expr &)>;
Expr rewrite(const Expr &expr, const Rewriter &replace);
void rewrite(Block &block, const Rewriter &replace);

template <class Form> void for_each(const Block &block, const std::function<void(const Form &)> &visit) {
    for_each_statement(block, [&](const Statement &statement) {
        if (const Form *form = statement.as<Form>()) visit(*form);
    });
}

template <class Form> bool contains(const Block &block) {
    bool found = false;
    for_each_statement(block, [&](const Statement &statement) { found = found || statement.as<Form>(); });
    return found;
}

} // namespace sprat::ir
