#include "ir/analyses/irregular.h"

#include "ir/walk.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace sprat::ir {
namespace {

/// Follows the most pushes that an element can have made on reaching each point, counting up to two.
class PushCounter {
public:
    int most = 0;

    /// Nothing for a point that is never reached.
    using Count = std::optional<int>;

    Count after(const Block &block, Count count) {
        for (const Statement &statement : block) {
            if (!count) break;
            if (statement.as<Push>()) {
                most = std::max(most, *(count = std::min(*count + 1, 2)));
            } else if (const auto *branch = statement.as<If>()) {
                count = std::max(after(branch->then_block, count), after(branch->else_block, count));
            } else if (const auto *scope = statement.as<Scope>()) {
                count = after(scope->body, count);
                count = std::max(count, leaving_[scope->label]);
            } else if (const auto *loop = statement.as<Loop>()) {
                if (after(loop->body, count) > count) most = 2; // a turn that pushes can be followed by another
                count = leaving_[loop->label];
            } else if (const auto *leave = statement.as<Leave>()) {
                leaving_[leave->label] = std::max(leaving_[leave->label], count);
                count.reset();
            }
        }
        return count;
    }

private:
    std::map<LabelId, Count> leaving_;
};

} // namespace

bool has_mode(const Kernel &kernel, Mode mode) {
    return std::ranges::count(kernel.parameters, mode, &Parameter::mode) > 0;
}

bool is_irregular(const Kernel &kernel) {
    return has_mode(kernel, Mode::Scan) || has_mode(kernel, Mode::Scatter) || has_mode(kernel, Mode::Append);
}

bool uses_atomic_results(const Kernel &kernel) {
    bool found = false;
    for_each<Update>(kernel.body, [&](const Update &update) { found = found || update.result; });
    return found;
}

Appending appending_of(const Kernel &kernel) {
    if (!has_mode(kernel, Mode::Append)) return Appending::None;
    if (uses_atomic_results(kernel)) return Appending::Unordered;
    PushCounter counter;
    counter.after(kernel.body, 0);
    return counter.most > 1 ? Appending::Expansion : Appending::Filter;
}

std::optional<Accumulation> accumulation_of(const Kernel &kernel, ParameterId scatter) {
    std::optional<Accumulation> found;
    bool holds = true;
    for_each<Update>(kernel.body, [&](const Update &update) {
        if (update.parameter != scatter) return;
        holds = holds && !update.result && update.op >= UpdateOp::Add && update.op <= UpdateOp::Max &&
                (!found || (found->op == update.op && update.type == found->type));
        if (holds) found = {update.op, update.type.scalar()};
    });
    return holds ? found : std::nullopt;
}

long assigned_places(const Kernel &kernel, ParameterId scatter) {
    const long size = kernel[scatter].element.value().size();
    long spacing = 0;
    for_each<Update>(kernel.body, [&](const Update &update) {
        if (update.parameter == scatter && update.op == UpdateOp::Assign)
            spacing = std::gcd(std::gcd(spacing, size),
                               std::gcd(update.type.size(), integer_value(update.offset).value_or(0)));
    });
    return spacing == 0 ? 0 : size / spacing;
}

} // namespace sprat::ir
