#include "fuzzer.h"
#include "simulated_run.h"

using namespace sprat;
using energy::Policy;

namespace {

/// A profile with no [simulation] gets one, so that no real GPU is opened, with a CPU that is worth leaving.
void run_with(energy::Profile profile, Policy policy) {
    if (!profile.simulation) profile.simulation.emplace().cpu.usual.element = energy::Seconds(1e-2);
    const energy::SimulatedGpus gpus = profile.simulation->gpu;
    const energy::Objective objective = profile.objective.value_or(energy::Objective::Energy);
    try {
        fuzz::simulated_run({.policy = policy, .objective = objective, .profile = profile, .report_table = true});
    } catch (const runtime::Error &error) {
        const bool may_fail = policy == Policy::Gpu || gpus.fault_at_launch > 0 || gpus.fault_at_transfer > 0;
        fuzz::require(may_fail, "only a GPU that is forced, or that dies, stops a run", error.what());
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    constexpr std::array policies{Policy::Auto, Policy::Aed, Policy::Gpu};
    try {
        run_with(energy::parse_profile(fuzz::as_text(data, size), "sprat.toml", 4), policies[size % policies.size()]);
    } catch (const energy::SettingError &error) {
        fuzz::require_error_about("sprat.toml:", error.what());
    }
    return 0;
}
