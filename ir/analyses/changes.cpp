#include "ir/analyses/changes.h"

#include "ir/walk.h"

namespace sprat::ir {

Changes::Changes(const Block &block) {
    for_each_statement(block, [&](const Statement &statement) {
        if (const auto *declare = statement.as<Declare>()) declared_[declare->variable] = declare->value;
        if (const auto *assign = statement.as<Assign>()) assigned_.insert(*root_variable(assign->place));
        if (const auto *print = statement.as<Print>(); print && print->result) assigned_.insert(*print->result);
        if (const auto *update = statement.as<Update>(); update && update->result)
            assigned_.insert(*root_variable(update->result));
    });
}

bool Changes::spare(const Expr &expr) const {
    return !any_node(expr, [this](const Expr &node) {
        const auto *read = node->as<op::Read>();
        return read && (assigns(read->variable) || declared_.contains(read->variable));
    });
}

bool Changes::stays_as_declared(VariableId variable) const {
    const auto found = declared_.find(variable);
    const auto changes = [this](const Expr &node) { return node->as<op::Read>() && assigns(*root_variable(node)); };
    return found != declared_.end() && found->second && !assigns(variable) && !any_node(found->second, changes);
}

Expr Changes::spelled_out(const Expr &expr, const std::function<bool(VariableId)> &wanted) const {
    int replacements_left = 16;
    const Rewriter replace = [&](const Expr &node) {
        const auto *read = node->as<op::Read>();
        if (!read || !node->type.is_scalar() || is_floating(node->type.scalar())) return node;
        const auto found = declared_.find(read->variable);
        if (found == declared_.end() || !found->second || assigns(read->variable)) return node;
        if ((wanted && !wanted(read->variable)) || replacements_left-- <= 0) return node;
        return rewrite(found->second, replace);
    };
    return rewrite(expr, replace);
}

} // namespace sprat::ir
