#include "energy/profile.h"

#include "energy/processor.h"
#include "energy/profile_table.h"
#include "energy/text.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <set>

namespace sprat::energy {
namespace {

/// A kind of table, and the keys that it takes.
struct Section {
    std::string_view place;
    std::span<const std::string_view> keys;

    [[nodiscard]] bool takes(std::string_view key) const { return std::ranges::find(keys, key) != keys.end(); }
};

template <class... Names> constexpr auto names(Names... each) {
    return std::array<std::string_view, sizeof...(each)>{each...};
}

constexpr auto top_keys = names("version", "objective", "prefer", "base_watts", "cpu", "gpu", "simulation");
constexpr auto cpu_keys = names("idle_watts", "busy_watts");
constexpr auto gpu_keys =
    names("idle_watts", "open_watts", "busy_watts", "transfer_watts", "open_seconds", "link_bytes_per_second");
constexpr auto simulation_keys = names("noise", "spikes", "seed", "cpu", "gpu");
constexpr auto speed_keys = names("launch_seconds", "element_seconds", "busy_watts");
constexpr auto simulated_cpu_keys = names("launch_seconds", "element_seconds", "busy_watts", "workers", "kernels");
constexpr auto simulated_gpu_keys =
    names("count", "open_seconds", "close_seconds", "launch_seconds", "element_seconds", "memory_bytes", "link_seconds",
          "link_bytes_per_second", "busy_watts", "fault_at_launch", "fault_at_transfer", "kernels");

constexpr Section top_section{"above the first table", top_keys};
constexpr Section cpu_section{"under [cpu]", cpu_keys};
constexpr Section gpu_section{"under [gpu]", gpu_keys};
constexpr Section simulation_section{"under [simulation]", simulation_keys};
constexpr Section simulated_cpu_section{"under [simulation.cpu]", simulated_cpu_keys};
constexpr Section simulated_gpu_section{"under [simulation.gpu]", simulated_gpu_keys};
constexpr Section kernel_section{"", speed_keys};

constexpr Range rate{.least = 1};

/// The N of [gpu.N].
std::optional<int> gpu_number(std::string_view key) {
    int number = -1;
    std::from_chars(key.data(), key.data() + key.size(), number);
    return number >= 0 && number < max_gpus && std::to_string(number) == key ? std::optional(number) : std::nullopt;
}

std::string advice_for_unknown(const std::string &key, const Section &section) {
    std::string places;
    for (const Section &other :
         {top_section, cpu_section, gpu_section, simulation_section, simulated_cpu_section, simulated_gpu_section})
        if (other.takes(key)) places += (places.empty() ? "" : " or ") + std::string(other.place);
    if (!places.empty()) return "it belongs " + places;
    if (key.find_first_of("0123456789") != std::string::npos && (key.starts_with("gpu") || key[0] <= '9'))
        return "one GPU's figures go under [gpu.N], with N from 0 to " + std::to_string(max_gpus - 1);
    if (const auto meant = nearest(key, section.keys)) return "did you mean " + in_quotes(*meant) + "?";
    return "the valid ones here are " + listed(section.keys);
}

enum class Numbered { Refused, Allowed };

void check_keys(const ProfileTable &table, const Section &section, Numbered gpus = Numbered::Refused) {
    std::set<std::string> seen;
    for (const std::string &written : table.keys()) {
        const std::string key = lower_case(written);
        if (!section.takes(key) && !(gpus == Numbered::Allowed && gpu_number(key)))
            table.fail_unknown(written, advice_for_unknown(key, section));
        if (!seen.insert(key).second) table.fail(written, table.describe(written) + " is given twice; keep one");
    }
}

template <class T> void read(const ProfileTable &table, std::string_view key, T &into, Range range = {}) {
    if (const auto value = table.number(key, range)) into = static_cast<T>(*value);
}

template <class T> void read(const ProfileTable &table, std::string_view key, Figure<T> &into, Range range = {}) {
    if (const auto value = table.number(key, range)) into = {T(*value), Source::Profile};
}

// ---- What placement knows beforehand ----

/// The GPU's were measured on an H200. The CPU's are assumed, and come to 40 W and 270 W at 16 cores.
Figures estimated_figures(int cores) {
    const double count = std::max(cores, 1);
    return {.base = {Watts(50)},
            .cpu = {.idle = {Watts(8 + 2 * count)}, .busy = {Watts(30 + 15 * count)}},
            .every_gpu = {.idle = {Watts(80)},
                          .open = {Watts(118)},
                          .busy = {Watts(460)},
                          .transfer = {Watts(150)},
                          .open_time = {Seconds(0.57)},
                          .link = {BytesPerSecond(12e9)}},
            .particular_gpus = {}};
}

std::string describe(const Figure<Watts> &figure) {
    return number_text(figure.value.value()) + (figure.source == Source::Estimate ? ", the built-in estimate" : "");
}

void check_not_below_idle(const ProfileTable &table, const std::string &key, const Figure<Watts> &working,
                          const Figure<Watts> &idle) {
    if (working.value >= idle.value) return;
    const std::string fix = working.source == Source::Estimate ? "set " + key + " too"
                            : idle.source == Source::Estimate  ? "set idle_watts too"
                                                               : "it is the whole draw, idle power included";
    table.fail(table.has(key) ? key : "idle_watts", table.describe(key) + " (" + describe(working) +
                                                        ") is below 'idle_watts' (" + describe(idle) + "); " + fix);
}

void read_cpu(const ProfileTable &table, CpuFigures &cpu) {
    check_keys(table, cpu_section);
    read(table, "idle_watts", cpu.idle);
    read(table, "busy_watts", cpu.busy);
    check_not_below_idle(table, "busy_watts", cpu.busy, cpu.idle);
}

/// Keeps the estimate of an in-between state in proportion on a smaller card than the one it was measured on.
void fit_estimate(GpuFigures &gpu, Figure<Watts> GpuFigures::*state) {
    if ((gpu.*state).source == Source::Profile) return;
    const GpuFigures known = estimated_figures(1).every_gpu;
    const double share = ((known.*state).value - known.idle.value) / (known.busy.value - known.idle.value);
    const Watts scaled = gpu.idle.value + (gpu.busy.value - gpu.idle.value) * share;
    (gpu.*state).value = std::clamp((known.*state).value, gpu.idle.value, scaled);
}

void read_gpu(const ProfileTable &table, GpuFigures &gpu, Numbered inner) {
    check_keys(table, gpu_section, inner);
    read(table, "idle_watts", gpu.idle);
    read(table, "open_watts", gpu.open);
    read(table, "busy_watts", gpu.busy);
    read(table, "transfer_watts", gpu.transfer);
    read(table, "open_seconds", gpu.open_time);
    read(table, "link_bytes_per_second", gpu.link, rate);
    check_not_below_idle(table, "busy_watts", gpu.busy, gpu.idle);
    fit_estimate(gpu, &GpuFigures::open);
    fit_estimate(gpu, &GpuFigures::transfer);
}

Figures read_figures(const ProfileTable &top, int cores) {
    Figures figures = estimated_figures(cores);
    figures.prefer_meters = top.choice("prefer", names("profile", "meters")) == 1U;
    read(top, "base_watts", figures.base);
    read_cpu(top.table("cpu"), figures.cpu);
    const ProfileTable gpus = top.table("gpu");
    read_gpu(gpus, figures.every_gpu, Numbered::Allowed);
    for (const std::string &key : gpus.keys())
        if (const auto number = gpu_number(key))
            read_gpu(gpus.table(key), figures.particular_gpus[*number] = figures.every_gpu, Numbered::Refused);
    return figures;
}

// ---- The simulated machine ----

void read_speed(const ProfileTable &table, SimulatedSpeed &speed) {
    read(table, "launch_seconds", speed.launch);
    read(table, "element_seconds", speed.element);
    if (const auto watts = table.number("busy_watts")) speed.busy = Watts(*watts);
}

void read_speeds(const ProfileTable &table, SimulatedProcessor &processor) {
    read_speed(table, processor.usual);
    const ProfileTable kernels = table.table("kernels");
    for (const std::string &name : kernels.keys()) {
        const ProfileTable kernel = kernels.table(name);
        check_keys(kernel, kernel_section);
        read_speed(kernel, processor.kernels[name] = processor.usual);
    }
}

Simulation read_simulation(const ProfileTable &table) {
    Simulation simulation;
    check_keys(table, simulation_section);
    read(table, "noise", simulation.noise, {.most = 10});
    read(table, "spikes", simulation.spikes, {.most = 1});
    read(table, "seed", simulation.seed, {.most = 0x1p53, .whole = true});

    const ProfileTable cpu = table.table("cpu");
    check_keys(cpu, simulated_cpu_section);
    read_speeds(cpu, simulation.cpu);
    read(cpu, "workers", simulation.cpu_workers, {.least = 1, .most = 1024, .whole = true});

    const ProfileTable gpu = table.table("gpu");
    check_keys(gpu, simulated_gpu_section);
    read_speeds(gpu, simulation.gpu);
    read(gpu, "count", simulation.gpu.count, {.most = max_gpus, .whole = true});
    read(gpu, "open_seconds", simulation.gpu.open_time);
    read(gpu, "close_seconds", simulation.gpu.close_time);
    read(gpu, "memory_bytes", simulation.gpu.memory);
    read(gpu, "link_seconds", simulation.gpu.link_latency);
    read(gpu, "link_bytes_per_second", simulation.gpu.link, rate);
    read(gpu, "fault_at_launch", simulation.gpu.fault_at_launch, {.whole = true});
    read(gpu, "fault_at_transfer", simulation.gpu.fault_at_transfer, {.whole = true});
    return simulation;
}

// ---- The whole file ----

/// Comes before any other check, since a newer format's keys would otherwise look like slips.
void check_version(const ProfileTable &top) {
    const auto version = top.number("version", {.least = 1, .whole = true});
    if (version && *version > profile_version)
        top.fail("version", "'version' is " + number_text(*version) +
                                ", but this program reads profiles up to version " + std::to_string(profile_version) +
                                "; rebuild it with a newer SPRAT");
}

std::optional<Objective> read_objective(const ProfileTable &top) {
    const std::array choices{name(Objective::Energy), name(Objective::Time), name(Objective::Edp)};
    const auto chosen = top.choice("objective", choices);
    return chosen ? std::optional(static_cast<Objective>(*chosen)) : std::nullopt;
}

std::string variable(const char *name) {
    const char *value = std::getenv(name);
    return std::string(trimmed(value != nullptr ? value : ""));
}

std::string find_profile(const ProfileSearch &search) {
    if (!search.named.empty()) return search.named;
    std::string local = search.folder.empty() ? "sprat.toml" : search.folder + "/sprat.toml";
    if (access(local.c_str(), F_OK) == 0) return local;
    std::string personal = search.config_folder + "/sprat/profile.toml";
    if (!search.config_folder.empty() && access(personal.c_str(), F_OK) == 0) return personal;
    return "";
}

} // namespace

ProfileSearch ProfileSearch::from_environment() {
    ProfileSearch search{
        .named = variable("SPRAT_PROFILE"), .folder = "", .config_folder = variable("XDG_CONFIG_HOME")};
    const std::string home = variable("HOME");
    if (search.config_folder.empty() && !home.empty()) search.config_folder = home + "/.config";
    return search;
}

Profile load_profile(const ProfileSearch &search, int cores) {
    const std::string path = find_profile(search);
    if (path.empty()) return {.figures = estimated_figures(cores)};
    return parse_profile(read_profile_file(path), path, cores);
}

Profile parse_profile(std::string_view bytes, const std::string &path, int cores) {
    const ProfileText text(bytes, path);
    const ProfileTable top = ProfileTable::parse(text);
    check_version(top);
    check_keys(top, top_section);
    const ProfileTable simulation = top.table("simulation");
    return {.path = path,
            .objective = read_objective(top),
            .figures = read_figures(top, simulation.present() ? Simulation::assumed_cores : cores),
            .simulation = simulation.present() ? std::optional(read_simulation(simulation)) : std::nullopt};
}

} // namespace sprat::energy
