#include "ir/passes/mask_lanes.h"

#include "ir/analyses/cost.h"
#include "ir/walk.h"

#include <algorithm>
#include <map>
#include <utility>

namespace sprat::ir {
namespace {

// In operations.
constexpr double cheaper_than_a_branch = 16, costly_side = 48;

Expr both(Expr mask, Expr condition) { return binary(BinaryOp::And, std::move(mask), std::move(condition)); }

Expr negated(Expr condition) { return unary(UnaryOp::Not, std::move(condition)); }

class Masker {
public:
    Masker(Kernel &kernel, Uniformity &uniformity) : kernel_(kernel), uniformity_(uniformity) {
        masks_.push_back(new_mask("active"));
        kernel_.inputs.push_back({masks_.back(), ActiveLanes{}});
    }

    Block masked(Block block) {
        Block result;
        for (Statement &statement : block) {
            for (Expr *expr : expressions_of(statement)) *expr = skipping_idle_sides(*expr, running());
            Output output{result, statement.location};
            std::visit([&](const auto &form) { mask(form, output); }, statement.form);
        }
        return result;
    }

private:
    struct Output {
        Block &block;
        Location location;

        template <class Form> void add(Form form) { block.push_back({std::move(form), location}); }
    };

    VariableId new_mask(std::string name) {
        const VariableId mask = kernel_.add_variable(std::move(name), Scalar::Bool);
        uniformity_.add_varying(mask);
        return mask;
    }

    VariableId declare_mask(std::string name, Expr lanes, Output &output) {
        const VariableId mask = new_mask(std::move(name));
        output.add(Declare{mask, std::move(lanes)});
        return mask;
    }

    Expr running() const { return kernel_.read(masks_.back()); }
    std::size_t depth() const { return masks_.size() - 1; }

    /// Vectors work out both sides of ?:, && and ||. This skips a costly side that none of `lanes` needs.
    Expr skipping_idle_sides(const Expr &expr, const Expr &lanes) const {
        std::vector<Expr> x = expr->operands;
        const auto *binary = expr->as<op::Binary>();
        const bool is_or = binary && binary->op == BinaryOp::Or;
        const bool is_lazy = expr->as<op::Select>() || is_or || (binary && binary->op == BinaryOp::And);
        for (std::size_t side = 0; side < x.size(); ++side) {
            const bool may_skip = side > 0 && is_lazy && x[side]->type.is_scalar() && uniformity_.varies(x[0]) &&
                                  operations_in(x[side]) > costly_side &&
                                  operations_in(expr->operands[0]) <= cheaper_than_a_branch;
            x[side] = skipping_idle_sides(x[side], lanes);
            if (may_skip)
                x[side] = select(any_lane(both(lanes, side == 2 || is_or ? negated(x[0]) : x[0])), x[side],
                                 literal(x[side]->type.scalar(), 0)); // subscript_terms allows for this zero
        }
        return with_operands(expr, std::move(x));
    }

    void mask(const Declare &declare, Output &output) {
        declared_at_[declare.variable] = depth();
        output.add(declare);
    }

    void mask(const Assign &assign, Output &output) {
        const bool lanes_have_parted = depth() > declared_at_[*root_variable(assign.place)];
        output.add(lanes_have_parted ? Assign{assign.place, select(running(), assign.value, assign.place)} : assign);
    }

    void mask(const If &branch, Output &output) {
        if (!uniformity_.varies(branch.condition)) {
            output.add(If{branch.condition, masked(branch.then_block), masked(branch.else_block)});
            return;
        }
        if (const auto *leave = leave_of_running_mask(branch)) {
            stop_lanes(branch.condition, leave->label, output);
            return;
        }
        const VariableId taken = declare_mask("taken", both(running(), branch.condition), output);
        std::optional<VariableId> others;
        if (!branch.else_block.empty())
            others = declare_mask("others", both(running(), negated(kernel_.read(taken))), output);
        run_under(taken, branch.then_block, output);
        if (others) run_under(*others, branch.else_block, output);
    }

    /// `if (c) leave` needs no mask of its own when it leaves the construct whose mask is running.
    const Leave *leave_of_running_mask(const If &branch) {
        const Leave *leave = only_leave(branch);
        return leave && inside_at_[leave->label] == depth() ? leave : nullptr;
    }

    void run_under(VariableId lanes, const Block &block, Output &output) {
        masks_.push_back(lanes);
        Block body = masked(block);
        if (operations_in(block) > cheaper_than_a_branch)
            output.add(If{any_lane(running()), std::move(body), {}});
        else
            output.block.insert(output.block.end(), body.begin(), body.end());
        masks_.pop_back();
    }

    void mask(const Scope &scope, Output &output) {
        enter(scope.label, output);
        output.add(Scope{scope.label, masked(scope.body)});
        if (uniformity_.diverges(scope.label)) masks_.pop_back();
    }

    void mask(const Loop &loop, Output &output) {
        enter(loop.label, output);
        Block body = masked(loop.body);
        // With no lane running, even a uniform test may never end the loop.
        if (depth() > 0)
            body.insert(body.begin(), {If{negated(any_lane(running())), {{Leave{loop.label}, output.location}}, {}},
                                       output.location});
        output.add(Loop{loop.label, std::move(body)});
        if (uniformity_.diverges(loop.label)) masks_.pop_back();
    }

    void enter(LabelId label, Output &output) {
        if (uniformity_.diverges(label)) masks_.push_back(declare_mask("running", running(), output));
        inside_at_[label] = depth();
    }

    void mask(const Leave &leave, Output &output) {
        if (inside_at_[leave.label] == depth())
            output.add(leave);
        else
            stop_lanes(running(), leave.label, output);
    }

    /// The running mask is cleared last, since `lanes` may be that one.
    void stop_lanes(const Expr &lanes, LabelId until_end_of, Output &output) {
        for (std::size_t level = inside_at_[until_end_of]; level <= depth(); ++level) {
            const Expr mask = kernel_.read(masks_[level]);
            output.add(Assign{mask, both(mask, negated(lanes))});
        }
    }

    /// Lanes take turns, so whatever differs between them is worked out for all of them first.
    void mask(Update update, Output &output) {
        const auto name = [&](Expr &operand) {
            if (!uniformity_.varies(operand) || operand->as<op::Read>()) return;
            const VariableId variable =
                kernel_.add_variable(kernel_[update.parameter].name + "_operand", operand->type);
            uniformity_.add_varying(variable);
            output.add(Declare{variable, std::exchange(operand, kernel_.read(variable))});
        };
        std::ranges::for_each(update.subscripts, name);
        name(update.offset);
        std::ranges::for_each(update.values, name);
        update.lanes = running();
        output.add(std::move(update));
    }

    // These two are obstacles.
    static void mask(const Print &print, Output &output) { output.add(print); }
    static void mask(const Push &push, Output &output) { output.add(push); }

    Kernel &kernel_;
    Uniformity &uniformity_;
    std::vector<VariableId> masks_; ///< One for the body, and one for each enclosing construct that parts lanes
    std::map<VariableId, std::size_t> declared_at_;
    std::map<LabelId, std::size_t> inside_at_;
};

} // namespace

void mask_lanes(Kernel &kernel, Uniformity &uniformity) {
    kernel.body = Masker(kernel, uniformity).masked(kernel.body);
}

} // namespace sprat::ir
