#include "ir/passes/insert_checks.h"

#include "ir/walk.h"

namespace sprat::ir {
namespace {

class CheckInserter {
public:
    explicit CheckInserter(Kernel &kernel) : kernel_(kernel) {}

    Expr operator()(const Expr &node) {
        std::vector<Expr> x = node->operands;
        if (may_divide_by_zero(*node)) x[1] = check(CheckKind::Divisor, *node, "", {x[1]});
        if (may_be_clamped(*node))
            x[1] = check(CheckKind::Array, *node, name_of(x[0]), {x[1], integer(Scalar::I64, length_of(x[0]))});
        if (const auto *gather = node->as<op::Gather>(); gather && kernel_[gather->parameter].edges.empty())
            for (std::size_t d = 0; d < x.size(); ++d)
                if (gather->absolute[d])
                    x[d] = check(CheckKind::Gather, *node, kernel_[gather->parameter].name,
                                 {x[d], extent_of(gather->parameter, static_cast<int>(d))});
        return with_operands(node, std::move(x));
    }

    void check_updates(Block &block) {
        for (Statement &statement : block) {
            for (Block *inner : blocks_of(statement)) check_updates(*inner);
            auto *update = std::get_if<Update>(&statement.form);
            if (!update || update->op == UpdateOp::Load) continue;
            const std::string &name = kernel_[update->parameter].name;
            update->dropped_check = add_check(CheckKind::Scatter, statement.location, name);
            if (update->op == UpdateOp::Assign)
                update->conflict_check = add_check(CheckKind::Conflict, statement.location, name);
        }
    }

private:
    static long length_of(const Expr &array) { return array->type.array()->length; }

    static bool may_divide_by_zero(const Node &node) {
        const auto *binary = node.as<op::Binary>();
        return binary && (binary->op == BinaryOp::Divide || binary->op == BinaryOp::Remainder) &&
               !is_floating(node.type.scalar()) && integer_value(node.operands[1]).value_or(0) == 0;
    }

    static bool may_be_clamped(const Node &node) {
        if (!node.as<op::Element>()) return false;
        const std::int64_t subscript = integer_value(node.operands[1]).value_or(-1);
        return subscript < 0 || subscript >= length_of(node.operands[0]);
    }

    std::string name_of(const Expr &array) const {
        if (const auto *member = array->as<op::Member>())
            return array->operands[0]->type.record()->fields[member->field].name;
        if (array->as<op::Element>()) return name_of(array->operands[0]);
        const auto *read = array->as<op::Read>();
        return read ? kernel_[read->variable].name : "";
    }

    int add_check(CheckKind kind, const Location &at, std::string subject) {
        kernel_.checks.push_back({kind, at.file ? at : kernel_.location, std::move(subject)});
        return static_cast<int>(kernel_.checks.size()) - 1;
    }

    Expr check(CheckKind kind, const Node &at, std::string subject, std::vector<Expr> operands) {
        return checked(kind, add_check(kind, at.location, std::move(subject)), std::move(operands));
    }

    Kernel &kernel_;
};

} // namespace

void insert_checks(Kernel &kernel) {
    CheckInserter inserter(kernel);
    rewrite(kernel.body, inserter);
    inserter.check_updates(kernel.body);
}

} // namespace sprat::ir
