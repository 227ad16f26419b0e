#pragma once

#include "energy/units.h"

#include <optional>
#include <string_view>

namespace sprat::energy {

/// How calls are placed. `Auto` is planner.h's rule, `Aed` is aed.h's, and `Heft` is heft.h's.
enum class Policy { Auto, Aed, Cpu, Gpu, Split, Heft };

/// What a policy tries to use least of. `Edp` is energy times time.
enum class Objective { Energy, Time, Edp };

std::string_view name(Policy policy);
std::string_view name(Objective objective);

/// Read the values of SPRAT_POLICY and SPRAT_OBJECTIVE, ignoring letter case and surrounding spaces. A null or blank
/// value gives nothing, and an unknown one throws a SettingError that lists the valid ones.
std::optional<Policy> parse_policy(const char *value);
std::optional<Objective> parse_objective(const char *value);

/// Whether the policy moves the program between processors.
constexpr bool switches(Policy policy) { return policy == Policy::Auto || policy == Policy::Aed; }
constexpr bool opens_every_gpu(Policy policy) { return policy == Policy::Split || policy == Policy::Heft; }
constexpr bool needs_models(Policy policy) { return switches(policy) || opens_every_gpu(policy); }

/// Prices a stretch of time under an objective. Every cost that a policy compares comes from here; under `Time` a
/// "joule" is a second at one watt.
class Tariff {
public:
    /// `spent` and `elapsed` are the run's totals so far, which only `Edp` reads.
    constexpr explicit Tariff(Objective objective, Joules spent = {}, Seconds elapsed = {})
        : share_(objective == Objective::Time ? 0 : 1), surcharge_(surcharge(objective, spent, elapsed)) {}

    /// The cost of `time`, during which the whole machine draws `power`.
    [[nodiscard]] constexpr Joules cost(Watts power, Seconds time) const {
        return (power * share_ + surcharge_) * time;
    }

private:
    static constexpr Watts surcharge(Objective objective, Joules spent, Seconds elapsed) {
        if (objective == Objective::Time) return Watts(1);
        return objective == Objective::Edp && elapsed > Seconds(0) ? spent / elapsed : Watts(0);
    }

    double share_;
    Watts surcharge_;
};

} // namespace sprat::energy
