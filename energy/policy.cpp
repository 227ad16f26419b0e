#include "energy/policy.h"

#include "energy/error.h"
#include "energy/text.h"

#include <algorithm>
#include <array>

namespace sprat::energy {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 6> policy_names{"auto", "aed", "cpu", "gpu", "split", "heft"};
constexpr std::array<std::string_view, 3> objective_names{"energy", "time", "edp"};

template <class Choice>
std::optional<Choice> parse_choice(const char *variable, const char *value, std::span<const std::string_view> names) {
    const std::string_view written = trimmed(value != nullptr ? value : "");
    if (written.empty()) return std::nullopt;
    const auto found = std::ranges::find(names, lower_case(written));
    if (found != names.end()) return static_cast<Choice>(found - names.begin());
    throw SettingError(std::string(variable) + ": error: unknown value " + in_quotes(written) +
                       "; the valid ones are " + listed(names));
}

} // namespace

std::string_view name(Policy policy) { return policy_names.at(static_cast<size_t>(policy)); }

std::string_view name(Objective objective) { return objective_names.at(static_cast<size_t>(objective)); }

std::optional<Policy> parse_policy(const char *value) {
    return parse_choice<Policy>("SPRAT_POLICY", value, policy_names);
}

std::optional<Objective> parse_objective(const char *value) {
    return parse_choice<Objective>("SPRAT_OBJECTIVE", value, objective_names);
}

} // namespace sprat::energy
