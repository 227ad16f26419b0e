#include "ir/analyses/uniformity.h"

#include "ir/walk.h"

#include <algorithm>
#include <map>

namespace sprat::ir {

/// One walk over the body, which marks what follows from the marks so far.
class Uniformity::Propagation {
public:
    explicit Propagation(Uniformity &marks) : marks_(marks) {}

    void walk(const Block &block) {
        for (const Statement &statement : block) std::visit([&](const auto &form) { walk(form); }, statement.form);
    }

private:
    // `depth_` counts the enclosing constructs in which lanes part ways. Lanes have parted since some
    // earlier point exactly when it is greater than it was there.
    void walk(const Block &block, bool parts_lanes) {
        depth_ += parts_lanes;
        walk(block);
        depth_ -= parts_lanes;
    }

    void walk(const Declare &declare) {
        declared_at_[declare.variable] = depth_;
        if (declare.value && marks_.varies(declare.value)) marks_.varying_.insert(declare.variable);
    }
    void walk(const Assign &assign) {
        const VariableId variable = *root_variable(assign.place);
        if (depth_ > declared_at_[variable] || marks_.varies(assign.place) || marks_.varies(assign.value))
            marks_.varying_.insert(variable);
    }
    void walk(const If &branch) {
        const bool parts_lanes = marks_.varies(branch.condition);
        walk(branch.then_block, parts_lanes);
        walk(branch.else_block, parts_lanes);
    }
    void walk(const Scope &scope) { walk(scope.label, scope.body); }
    void walk(const Loop &loop) { walk(loop.label, loop.body); }
    void walk(LabelId label, const Block &body) {
        inside_at_[label] = depth_ + marks_.diverges(label);
        walk(body, marks_.diverges(label));
    }
    void walk(const Leave &leave) {
        if (depth_ > inside_at_[leave.label]) marks_.divergent_.insert(leave.label);
    }
    void walk(const Update &update) {
        if (update.result) marks_.varying_.insert(*root_variable(update.result));
    }
    void walk(const Print &) {}
    void walk(const Push &) {}

    Uniformity &marks_;
    int depth_ = 0;
    std::map<VariableId, int> declared_at_;
    std::map<LabelId, int> inside_at_;
};

Uniformity::Uniformity(const Kernel &kernel, std::optional<int> row_dimension)
    : Uniformity(kernel, row_dimension, Neighbours::Columns) {}

Uniformity Uniformity::between_rows(const Kernel &kernel, std::optional<int> rank) {
    return {kernel, rank ? std::optional(*rank - 1) : std::nullopt, Neighbours::Rows};
}

Uniformity Uniformity::within_patch(const Kernel &kernel, int rank) { return {kernel, rank - 1, Neighbours::Both}; }

Uniformity::Uniformity(const Kernel &kernel, std::optional<int> row_dimension, Neighbours neighbours)
    : row_dimension_(row_dimension), neighbours_(neighbours) {
    for (const Parameter &parameter : kernel.parameters) {
        if (parameter.variable && parameter.mode != Mode::Value) varying_.insert(*parameter.variable);
        if (parameter.pushed) varying_.insert(*parameter.pushed);
    }
    for (const Input &input : kernel.inputs) varying_.insert(input.variable);

    const auto marks = [this] { return varying_.size() + divergent_.size(); };
    std::size_t before = 0;
    do {
        before = marks();
        Propagation(*this).walk(kernel.body);
    } while (marks() != before);
}

bool Uniformity::spreads_along(int from_last) const {
    return from_last == 0 ? neighbours_ != Neighbours::Rows : from_last == 1 && neighbours_ != Neighbours::Columns;
}

bool Uniformity::is_source_of_variation(const Node &node) const {
    if (const auto *read = node.as<op::Read>()) return varies(read->variable);
    if (const auto *index = node.as<op::IndexOf>())
        return spreads_along(row_dimension_ ? *row_dimension_ - index->dimension : 1);
    if (const auto *test = node.as<op::IsInside>()) // one test serves a vector's run of columns
        return neighbours_ != Neighbours::Columns && !test->absolute && spreads_along(test->from_last);
    const auto *gather = node.as<op::Gather>();
    if (!gather) return false;
    const std::vector<bool> &absolute = gather->absolute;
    for (int from_last = 0; from_last < std::ssize(absolute); ++from_last)
        if (!absolute.rbegin()[from_last] && spreads_along(from_last)) return true;
    return absolute.empty();
}

bool Uniformity::varies(const Expr &expr) const {
    if (expr->as<op::AnyLane>()) return false;
    return is_source_of_variation(*expr) ||
           std::ranges::any_of(expr->operands, [this](const Expr &operand) { return varies(operand); });
}

} // namespace sprat::ir
