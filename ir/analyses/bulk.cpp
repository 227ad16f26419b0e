#include "ir/analyses/bulk.h"

#include "ir/analyses/cost.h"
#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {
namespace {

/// A struct is copied member by member, and an array in one piece.
long members_of(const Type &type) {
    if (!type.record()) return 1;
    long total = 0;
    for (const Field &field : type.record()->fields) total += members_of(field.type);
    return total;
}

long bulk_of(const Expr &expr) {
    long total = static_cast<long>(operations_in(expr));
    for_each_node(expr, [&](const Expr &node) {
        total += node->as<op::Gather>() ? bulk::gather : node->as<op::Select>() ? bulk::branch : 0;
    });
    return total;
}

long bulk_of(const Kernel &kernel, const Block &block, long loops) {
    long total = 0;
    for (const Statement &statement : block) {
        if (total > bulk::most_to_optimise) break;
        if (const auto *declare = statement.as<Declare>()) total += members_of(kernel[declare->variable].type) - 1;
        if (const auto *assign = statement.as<Assign>()) total += members_of(assign->value->type) - 1;
        if (statement.as<If>()) total += bulk::branch;
        if (statement.as<Loop>()) total += bulk::loop + loops;
        for (const Expr *expr : expressions_of(statement)) total += bulk_of(*expr);
        for (const Block *inner : blocks_of(statement))
            total += bulk_of(kernel, *inner, statement.as<Loop>() ? loops + 1 : loops);
    }
    return total;
}

} // namespace

long bulk_of(const Kernel &kernel) {
    long total = bulk::parameter * std::ssize(kernel.parameters);
    for (const Block *body : bodies_of(kernel)) total += bulk_of(kernel, *body, 0);
    return total;
}

long local_bytes(const Kernel &kernel, const Block &block) {
    long own = 0, inner = 0;
    for (const Statement &statement : block) {
        if (const auto *declare = statement.as<Declare>()) own += kernel[declare->variable].type.size();
        for (const Block *nested : blocks_of(statement)) inner = std::max(inner, local_bytes(kernel, *nested));
    }
    return own + inner;
}

} // namespace sprat::ir
