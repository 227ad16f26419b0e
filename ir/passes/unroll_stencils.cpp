#include "ir/passes/unroll_stencils.h"

#include "ir/walk.h"

#include <map>

namespace sprat::ir {
namespace {

constexpr long most_nodes = 1000;        // room for a 7 x 7 convolution
constexpr long most_nodes_in_loop = 150; // and for the components of a point

/// Scope { counter = first; Loop { if (is_done) leave; turn; counter = next; } }
struct ForLoop {
    VariableId counter;
    Expr first, is_done, next;
    Block turn;
};

std::optional<ForLoop> as_for_loop(const Scope &scope) {
    if (scope.body.size() != 2) return std::nullopt;
    const auto *declare = scope.body[0].as<Declare>();
    const auto *loop = scope.body[1].as<Loop>();
    if (!declare || !declare->value || !loop || loop->body.size() < 2) return std::nullopt;

    const auto *test = loop->body.front().as<If>();
    const auto *leave = test && test->then_block.size() == 1 ? test->then_block[0].as<Leave>() : nullptr;
    const auto *step = loop->body.back().as<Assign>();
    if (!leave || leave->label != scope.label || !test->else_block.empty()) return std::nullopt;
    if (!step || !step->place->as<op::Read>() || root_variable(step->place) != declare->variable) return std::nullopt;

    ForLoop found{declare->variable, declare->value, test->condition, step->value,
                  Block(loop->body.begin() + 1, loop->body.end() - 1)};
    bool is_plain = true;
    for_each_statement(found.turn, [&](const Statement &statement) {
        const auto *assign = statement.as<Assign>();
        const auto *jump = statement.as<Leave>();
        is_plain = is_plain && !(assign && root_variable(assign->place) == found.counter) &&
                   !(jump && jump->label == loop->label);
    });
    return is_plain ? std::optional(std::move(found)) : std::nullopt;
}

bool is_any_gather(const Expr &node) { return node->as<op::Gather>(); }

bool is_relative_gather(const Expr &node) {
    const auto *gather = node->as<op::Gather>();
    return gather && !gather->absolute.empty() && !gather->absolute.back();
}

/// Copies statements with every loop written out, and with variables and labels of their own.
/// Each function gives false if that cannot be done within the budget.
class Unroller {
public:
    Unroller(Kernel &kernel, long &budget) : kernel_(kernel), budget_(budget) {}

    bool copy(const Statement &statement, Block &into) {
        location_ = statement.location;
        return std::visit([&](const auto &form) { return copy(form, into); }, statement.form) && --budget_ > 0;
    }

private:
    bool copy(const Block &block, Block &into) {
        for (const Statement &statement : block)
            if (!copy(statement, into)) return false;
        return true;
    }

    Expr copy(const Expr &expr) {
        Expr copied = rewrite(expr, [this](const Expr &node) {
            const auto *read = node->as<op::Read>();
            return read && values_.contains(read->variable) ? values_.at(read->variable) : node;
        });
        for_each_node(copied, [this](const Expr &) { --budget_; });
        return copied;
    }

    bool copy(const Declare &declare, Block &into) {
        const Variable old = kernel_[declare.variable];
        const VariableId variable = kernel_.add_variable(old.name, old.type);
        into.push_back({Declare{variable, declare.value ? copy(declare.value) : nullptr}, location_});
        values_[declare.variable] = kernel_.read(variable);
        return true;
    }

    bool copy(const Assign &assign, Block &into) {
        into.push_back({Assign{copy(assign.place), copy(assign.value)}, location_});
        return true;
    }

    bool copy(const If &branch, Block &into) {
        If copied{copy(branch.condition)};
        if (const std::optional<std::int64_t> known = integer_value(copied.condition))
            return copy(*known ? branch.then_block : branch.else_block, into);
        const Location at = location_;
        if (!copy(branch.then_block, copied.then_block) || !copy(branch.else_block, copied.else_block)) return false;
        into.push_back({std::move(copied), at});
        return true;
    }

    bool copy(const Scope &scope, Block &into) {
        Scope copied{labels_[scope.label] = kernel_.add_label(kernel_[scope.label])};
        const Location at = location_;
        const std::optional<ForLoop> loop = as_for_loop(scope);
        if (!(loop ? write_out(*loop, copied.body) : copy(scope.body, copied.body))) return false;
        into.push_back({std::move(copied), at});
        return true;
    }

    bool write_out(const ForLoop &loop, Block &into) {
        for (Expr counter = copy(loop.first); integer_value(counter) && budget_ > 0; counter = copy(loop.next)) {
            values_[loop.counter] = counter;
            const std::optional<std::int64_t> is_done = integer_value(copy(loop.is_done));
            if (is_done != 0) return is_done.has_value();
            if (!copy(loop.turn, into)) return false;
        }
        return false;
    }

    bool copy(const Leave &leave, Block &into) {
        into.push_back({labels_.contains(leave.label) ? Leave{labels_.at(leave.label)} : leave, location_});
        return true;
    }

    static bool copy(const Loop &, Block &) { return false; }
    static bool copy(const Print &, Block &) { return false; }
    static bool copy(const Update &, Block &) { return false; }
    static bool copy(const Push &, Block &) { return false; }

    Kernel &kernel_;
    long &budget_;
    Location location_;
    std::map<VariableId, Expr> values_;
    std::map<LabelId, LabelId> labels_;
};

bool unroll(Statement &statement, Kernel &kernel, long &budget, long allowed) {
    Block unrolled;
    long left = allowed;
    if (!Unroller(kernel, left).copy(statement, unrolled)) return false;
    statement = std::move(unrolled.front());
    budget -= allowed - left;
    return true;
}

void unroll_within(Block &block, Kernel &kernel, long &budget, bool is_in_loop) {
    for (Statement &statement : block) {
        const auto *scope = statement.as<Scope>();
        if (scope && as_for_loop(*scope) && any_node(scope->body, is_in_loop ? is_any_gather : is_relative_gather) &&
            unroll(statement, kernel, budget, is_in_loop ? std::min(budget, most_nodes_in_loop) : budget))
            continue;
        for (Block *inner : blocks_of(statement))
            unroll_within(*inner, kernel, budget, is_in_loop || statement.as<Loop>());
    }
}

} // namespace

void unroll_stencils(Kernel &kernel) {
    long budget = most_nodes;
    unroll_within(kernel.body, kernel, budget, false);
}

} // namespace sprat::ir
