#include "ir/passes/hoist_taps.h"

#include "ir/analyses/access.h"
#include "ir/walk.h"

#include <cstdlib>

namespace sprat::ir {
namespace {

constexpr std::size_t most_taps = 64; // beyond this they would only spill

/// Where the rank is open, all four axes are subscripted: those that a stream lacks have extent 1.
Expr with_subscripts(const Expr &bare, RankRange ranks) {
    const auto count = static_cast<std::size_t>(ranks.is_fixed() ? ranks.min : max_rank);
    return gather(bare->as<op::Gather>()->parameter, bare->type, std::vector<bool>(count, false),
                  std::vector<Expr>(count, integer(Scalar::I64, 0)), bare->location);
}

std::optional<Tap> as_tap(const Expr &node) {
    const op::Gather &gather = *node->as<op::Gather>();
    if (gather.absolute.back() || !node->type.is_scalar()) return std::nullopt;
    Tap tap{gather.parameter, gather.absolute, {}};
    for (const Expr &subscript : node->operands) {
        const std::optional<std::int64_t> value = constant_subscript(subscript);
        if (!value) return std::nullopt;
        tap.subscripts.push_back(*value);
    }
    return tap;
}

std::string tap_name(const Tap &tap, std::string name) {
    for (std::size_t d = 0; d < tap.subscripts.size(); ++d) {
        const std::int64_t k = tap.subscripts[d];
        name += tap.absolute[d] ? "_at" : "_";
        name += (k < 0 ? "m" : k > 0 && !tap.absolute[d] ? "p" : "") + std::to_string(std::abs(k));
    }
    return name;
}

} // namespace

void hoist_taps(Kernel &kernel, RankRange domain) {
    rewrite(kernel.body, [&](const Expr &written) -> Expr {
        if (!written->as<op::Gather>()) return written;
        Expr node = written->operands.empty() ? with_subscripts(written, domain) : written;
        const std::optional<Tap> tap = as_tap(node);
        if (!tap) return node;
        for (const Input &input : kernel.inputs)
            if (const auto *known = std::get_if<Tap>(&input.source); known && *known == *tap)
                return kernel.read(input.variable);
        if (kernel.inputs.size() >= most_taps) return node;
        kernel.inputs.push_back({kernel.add_variable(tap_name(*tap, kernel[tap->parameter].name), node->type), *tap});
        return kernel.read(kernel.inputs.back().variable);
    });
}

} // namespace sprat::ir
