#pragma once

#include "energy/profile.h"
#include "sprat/abi.h"

#include <functional>
#include <string>

namespace sprat::runtime {

constexpr int most_threads = 1024;

/// When several calls run in one pass over memory.
enum class Fusion : std::uint8_t {
    Auto,
    Off,
    Always, ///< wherever they can, at any size and without timing it
};

/// Everything that the environment and the profile say about a run.
struct Settings {
    energy::Policy policy = energy::Policy::Auto;
    energy::Objective objective = energy::Objective::Energy;
    Fusion fusion = Fusion::Auto;
    bool uses_variants = true;   ///< of kernels that have a body
    std::string opencl = "auto"; ///< or "off", or part of a name, in lower case
    energy::Profile profile;
    std::string report_path; ///< empty for no JSON report
    bool report_table = false;
    std::string trace_path;   ///< empty for no trace
    std::string cache_folder; ///< empty for no cache
    int cores = 1;            ///< of the machine, for its power
    int threads = 1;          ///< the most that a call may use
    SpratInstructionSet instruction_set = SPRAT_X86_64;
    std::optional<long> gpu_memory; ///< the most bytes to take on each

    int rank = 0, ranks = 1;
    bool feeds_report = false; ///< of all the ranks
    bool has_callers = false;  ///< code that uses sprat.h, and may ask for a report at any time

    [[nodiscard]] bool reports_at_exit() const {
        return feeds_report || report_table || !report_path.empty() || !trace_path.empty();
    }
    [[nodiscard]] bool explains() const { return has_callers || reports_at_exit(); }
};

/// Gives a variable's value, or null.
using Environment = std::function<const char *(const char *name)>;

// These throw energy::SettingError.
energy::Policy read_policy(std::string_view value);
Settings read_settings(const Environment &environment, const energy::ProfileSearch &search);
Settings read_settings();

} // namespace sprat::runtime
