#include "ir/analyses/access.h"

#include "ir/analyses/irregular.h"
#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {

std::optional<std::int64_t> constant_subscript(const Expr &subscript) {
    constexpr std::int64_t limit = 1 << 30;
    const std::optional<std::int64_t> value = integer_value(subscript);
    return value && -limit < *value && *value < limit ? value : std::nullopt;
}

Reach reach_of(const Kernel &kernel, ParameterId gather) {
    Reach reach;
    reach.fill(Offsets{});
    for_each_node(kernel.body, [&](const Expr &node) {
        const auto *read = node->as<op::Gather>();
        if (!read || read->parameter != gather) return;
        for (std::size_t d = 0; d < node->operands.size(); ++d) {
            std::optional<Offsets> &axis = reach.at(max_rank - node->operands.size() + d);
            const std::optional<std::int64_t> offset = constant_subscript(node->operands[d]);
            if (axis && offset && !read->absolute[d])
                axis = {std::min(axis->lowest, *offset), std::max(axis->highest, *offset)};
            else
                axis.reset();
        }
    });
    return reach;
}

bool is_position_blind(const Kernel &kernel) {
    // A checked kernel names the element at fault, and a printing one keeps to the elements' order.
    bool blind = kernel.checks.empty() && !contains<Print>(kernel.body);
    for_each_node(kernel.body, [&](const Expr &node) {
        blind = blind && !node->as<op::IndexOf>() && !node->as<op::ExtentOf>() && !node->as<op::Gather>();
    });
    for_each<Update>(kernel.body, [&](const Update &update) {
        blind = blind && !update.absolute.empty() && std::ranges::count(update.absolute, false) == 0;
    });
    return blind && !has_mode(kernel, Mode::Scan);
}

} // namespace sprat::ir
