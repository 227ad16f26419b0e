#include "runtime/settings.h"

#include "energy/text.h"
#include "runtime/devices/cpu/limits.h"
#include "runtime/text.h"

#include <algorithm>
#include <cstdlib>

namespace sprat::runtime {
namespace {

std::string_view trimmed_variable(const Environment &environment, const char *name) {
    const char *value = environment(name);
    return value ? energy::trimmed(value) : "";
}

Fusion read_fusion(std::string_view value) {
    constexpr std::array<std::string_view, 3> names{"auto", "off", "always"};
    const auto *found = value.empty() ? names.begin() : std::ranges::find(names, energy::lower_case(value));
    if (found == names.end())
        throw energy::SettingError(text("SPRAT_FUSION: error: unknown value ", energy::in_quotes(value),
                                        "; the valid ones are ", energy::listed(names)));
    return static_cast<Fusion>(found - names.begin());
}

bool read_variants(std::string_view value) {
    const std::string word = energy::lower_case(value);
    if (!word.empty() && word != "on" && word != "off")
        throw energy::SettingError(
            text("SPRAT_VARIANTS: error: unknown value ", energy::in_quotes(value), "; the valid ones are on and off"));
    return word != "off";
}

int read_threads(std::string_view value) {
    if (value.empty()) return std::min(allowed_threads(), most_threads);
    const std::optional<long> count = parse_integer(value);
    if (!count || *count < 1 || *count > most_threads)
        throw energy::SettingError(text("SPRAT_THREADS: error: unknown value ", energy::in_quotes(value),
                                        "; the valid ones are the whole numbers from 1 to ", most_threads));
    return static_cast<int>(*count);
}

std::optional<long> read_gpu_memory(std::string_view value) {
    if (value.empty()) return std::nullopt;
    constexpr std::array<std::string_view, 4> units{"", "k", "m", "g"};
    constexpr long most_count = 1L << 32;
    const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    const std::optional<long> count = parse_integer(value.substr(0, digits));
    std::string ending = energy::lower_case(energy::trimmed(value.substr(digits)));
    if (ending.size() > 1 && (ending.substr(1) == "b" || ending.substr(1) == "ib")) ending.resize(1);
    const auto *unit = std::ranges::find(units, ending);
    if (!count || *count < 1 || unit == units.end() || (unit != units.begin() && *count > most_count))
        throw energy::SettingError(text("SPRAT_GPU_MEMORY: error: unknown value ", energy::in_quotes(value),
                                        "; give a number of bytes above 0, or one followed by K, M or G, as in 512M"));
    return *count << 10 * (unit - units.begin());
}

SpratInstructionSet read_instruction_set(std::string_view value) {
    const SpratInstructionSet best = best_instruction_set();
    if (value.empty()) return best;
    const auto *found = std::ranges::find(instruction_set_names, energy::lower_case(value));
    if (found == instruction_set_names.end())
        throw energy::SettingError(text("SPRAT_CPU: error: unknown value ", energy::in_quotes(value),
                                        "; the valid ones are ", energy::listed(instruction_set_names)));
    const auto wanted = static_cast<SpratInstructionSet>(found - instruction_set_names.begin());
    if (wanted > best)
        throw energy::SettingError(
            text("SPRAT_CPU: error: this CPU lacks ", *found, "; the most it has is ", instruction_set_names[best]));
    return wanted;
}

std::string read_cache_folder(const Environment &environment) {
    const std::string_view named = trimmed_variable(environment, "SPRAT_CACHE");
    if (!named.empty()) return energy::lower_case(named) == "off" ? "" : std::string(named);
    if (const std::string_view home = trimmed_variable(environment, "XDG_CACHE_HOME"); home.starts_with('/'))
        return text(home, "/sprat");
    const std::string_view home = trimmed_variable(environment, "HOME");
    return home.empty() ? "" : text(home, "/.cache/sprat");
}

} // namespace

energy::Policy read_policy(std::string_view value) {
    return energy::parse_policy(std::string(value).c_str()).value_or(energy::Policy::Auto);
}

Settings read_settings(const Environment &environment, const energy::ProfileSearch &search) {
    Settings settings;
    settings.policy = read_policy(trimmed_variable(environment, "SPRAT_POLICY"));
    settings.fusion = read_fusion(trimmed_variable(environment, "SPRAT_FUSION"));
    settings.uses_variants = read_variants(trimmed_variable(environment, "SPRAT_VARIANTS"));
    settings.cache_folder = read_cache_folder(environment);
    if (const std::string_view name = trimmed_variable(environment, "SPRAT_OPENCL"); !name.empty())
        settings.opencl = energy::lower_case(name);
    settings.cores = online_cores();
    settings.threads = read_threads(trimmed_variable(environment, "SPRAT_THREADS"));
    settings.instruction_set = read_instruction_set(trimmed_variable(environment, "SPRAT_CPU"));
    settings.gpu_memory = read_gpu_memory(trimmed_variable(environment, "SPRAT_GPU_MEMORY"));
    settings.profile = energy::load_profile(search, settings.cores);
    settings.objective = energy::parse_objective(environment("SPRAT_OBJECTIVE"))
                             .value_or(settings.profile.objective.value_or(energy::Objective::Energy));

    const std::string_view report = trimmed_variable(environment, "SPRAT_REPORT");
    settings.report_table = energy::lower_case(report) == "stderr";
    if (!settings.report_table) settings.report_path = report;
    settings.trace_path = trimmed_variable(environment, "SPRAT_TRACE");
    if (energy::lower_case(settings.trace_path) == "stderr")
        throw energy::SettingError(
            "SPRAT_TRACE: error: a trace is a file for a viewer; give a path such as trace.json");
    return settings;
}

Settings read_settings() {
    return read_settings([](const char *name) { return std::getenv(name); }, energy::ProfileSearch::from_environment());
}

} // namespace sprat::runtime
