#include "devices.h"

#include "runtime/error.h"
#include "runtime/machine.h"
#include "runtime/reporting/report.h"

namespace sprat::tools {
namespace {

using runtime::text;
using Rows = std::vector<std::vector<std::string>>;

std::string description_of(runtime::Device &device) {
    try {
        return device.description();
    } catch (const runtime::Error &error) {
        return text("unusable: ", error.what());
    }
}

Rows processor_rows(runtime::Machine &machine) {
    Rows rows;
    for (int index = 0; index < machine.size(); ++index)
        rows.push_back({machine[index].name, description_of(*machine[index].device)});
    if (rows.size() == 1) rows.push_back({"gpu", "none: " + machine.why_no_gpu()});
    return rows;
}

std::string meter_of(runtime::Machine &machine, int index) {
    try {
        const std::unique_ptr<runtime::EnergyCounter> counter = machine.counter(index);
        if (!counter) return "none";
        return counter->read() ? std::string(counter->name()) : "none: " + counter->problem();
    } catch (const runtime::Error &error) {
        return text("none: ", error.what());
    }
}

Rows meter_rows(runtime::Machine &machine) {
    Rows rows;
    for (int index = 0; index < machine.size(); ++index)
        rows.push_back({machine[index].name, meter_of(machine, index)});
    return rows;
}

Rows setting_rows(const runtime::Settings &settings) {
    const std::string &path = settings.profile.path;
    Rows rows{{"policy", std::string(name(settings.policy))},
              {"objective", std::string(name(settings.objective))},
              {"profile", path.empty() ? "none found, so every figure is a built-in estimate" : path},
              {"cache", settings.cache_folder.empty() ? "off" : settings.cache_folder}};
    if (settings.gpu_memory)
        rows.push_back({"GPU memory", "at most " + runtime::bytes_text(static_cast<double>(*settings.gpu_memory))});
    return rows;
}

Rows figure_rows(const energy::Figures &figures, int gpus) {
    Rows rows;
    const auto add = [&](const std::string &owner, const char *key, const auto &figure) {
        rows.push_back({owner, key, runtime::rounded_text(figure.value.value(), 6), std::string(name(figure.source))});
    };
    add("machine", "base_watts", figures.base);
    add("cpu", "idle_watts", figures.cpu.idle);
    add("cpu", "busy_watts", figures.cpu.busy);
    for (int index = 0; index < gpus; ++index) {
        const std::string owner = runtime::device_name(index + 1);
        const energy::GpuFigures &gpu = figures.gpu(index);
        add(owner, "idle_watts", gpu.idle);
        add(owner, "open_watts", gpu.open);
        add(owner, "busy_watts", gpu.busy);
        add(owner, "transfer_watts", gpu.transfer);
        add(owner, "open_seconds", gpu.open_time);
        add(owner, "link_bytes_per_second", gpu.link);
    }
    return rows;
}

std::string section(const char *heading, const Rows &rows) {
    return text(heading, "\n", runtime::aligned(rows, rows.front().size()));
}

} // namespace

std::string describe_devices(const runtime::Settings &settings) {
    runtime::Machine machine(runtime::find_hardware(settings), {});
    const bool simulated = settings.profile.simulation.has_value();
    const energy::Figures &figures = settings.profile.figures;
    std::string description = section(
        simulated ? "Processors (simulated, as the profile describes them)" : "Processors", processor_rows(machine));
    Rows unused;
    for (const auto &[name, reason] : runtime::unused_devices(settings)) unused.push_back({name, reason});
    if (!unused.empty()) description += section("\nOpenCL devices and drivers that are not used", unused);
    if (!simulated)
        description += section(figures.prefer_meters ? "\nMeters, which replace a run's powers as it goes"
                                                     : "\nMeters, which replace a run's estimated powers as it goes",
                               meter_rows(machine));
    return description + section("\nSettings", setting_rows(settings)) +
           section("\nFigures, and where each comes from", figure_rows(figures, machine.size() - 1));
}

} // namespace sprat::tools
