#include "ir/analyses/splitting.h"

#include "ir/analyses/irregular.h"
#include "ir/analyses/uniformity.h"
#include "ir/reductions.h"
#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {

std::optional<std::string> obstacle_to_splitting(const Kernel &kernel, const RankRange &ranks) {
    if (std::ranges::any_of(bodies_of(kernel), [](const Block *body) { return contains<Print>(*body); }))
        return "it prints";
    if (!kernel.checks.empty()) return "it is built with --check";
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Parameter &parameter = kernel.parameters[index];
        if (parameter.mode == Mode::Scatter && !accumulation_of(kernel, static_cast<ParameterId>(index)))
            return "scatter '" + parameter.name + "' does more than accumulate, and the processors share no memory";
    }
    const bool scans = has_mode(kernel, Mode::Scan);
    if (scans && ranks.max == 1) return "it scans along its only dimension";
    if (reduces(kernel) && (scans || has_mode(kernel, Mode::Append))) return "it reduces, and also scans or appends";
    return std::nullopt;
}

bool has_ragged_loops(const Kernel &kernel) {
    if (!contains<Loop>(kernel.body)) return false;
    const Uniformity along_first(kernel, 0), between_rows = Uniformity::between_rows(kernel, std::nullopt);
    bool found = false;
    for_each<Loop>(kernel.body, [&](const Loop &loop) {
        std::set<LabelId> inner;
        for_each<Scope>(loop.body, [&](const Scope &scope) { inner.insert(scope.label); });
        for_each<Leave>(loop.body, [&](const Leave &leave) {
            found = found || (!inner.contains(leave.label) &&
                              (along_first.diverges(leave.label) || between_rows.diverges(leave.label)));
        });
    });
    return found;
}

} // namespace sprat::ir
