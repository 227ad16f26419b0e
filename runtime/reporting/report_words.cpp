// What the table, the page and the trace say in sentences.

#include "energy/text.h"
#include "runtime/reporting/report.h"
#include "runtime/text.h"

#include <algorithm>
#include <cmath>

namespace sprat::runtime {
namespace {

// Advice is for a habit, or for a great deal of data; and for transfers, only if they show in the run's time.
constexpr long least_repeats = 8;
constexpr double least_copied_bytes = 1e6, least_share = 0.01, least_gain = 1.25;
constexpr std::size_t most_advice = 10;

bool is_measured(std::string_view source) { return source == "nvml" || source == "rapl"; }

std::string times_text(long count) { return count == 1 ? "once" : text(count, " times"); }

const char *remedy_for(std::string_view call) {
    return call == "streamRead" || call == "streamSet"
               ? "Compute these values in a kernel, or send them all at once."
               : "Look less often, or reduce the stream in a kernel and fetch only the result.";
}

/// For transfers that were never made, because they kept the program off the GPU.
std::string advice_on_cpu(const Report &report, const Report::Movement &moved) {
    if (moved.count < least_repeats || !report.hindsight || !report.hindsight->undisturbed) return "";
    if (!doubt_on_predictions(report).empty()) return "";
    const Report::Hindsight &best = *report.hindsight;
    const Report::Prediction &ideal = *best.undisturbed;
    if (!(cost_of(report, best.seconds, best.joules) > least_gain * cost_of(report, ideal.seconds, ideal.joules)))
        return "";
    return text(moved.call, " would have crossed a GPU's link ", times_text(moved.count), " (", bytes_text(moved.bytes),
                "). With no transfers for the host, the run is predicted to need ", seconds_text(ideal.seconds),
                " and ", joules_text(ideal.joules), ". ", remedy_for(moved.call));
}

std::string advice_on(const Report &report, const Report::Movement &moved) {
    if (moved.cause == "host_on_cpu") return advice_on_cpu(report, moved);
    const bool habit = moved.count >= least_repeats;
    if (moved.cause == "overlap" && (habit || moved.bytes >= least_copied_bytes))
        return text(moved.call, " had '", moved.parameter, "' copied ", times_text(moved.count), " on ", moved.device,
                    " (", bytes_text(moved.bytes), "), because it overlaps what the call writes. ",
                    "Write to another stream, or pass views that do not overlap.");

    const double share = moved.seconds / report.seconds;
    if (!(share >= least_share) || (!habit && moved.cause != "exit")) return "";
    const std::string amount = text(" (", bytes_text(moved.bytes), ", an estimated ",
                                    rounded_text(std::round(100 * std::min(share, 1.0))), "% of the run's time). ");
    if (moved.cause == "exit")
        return text("streams that were still live at exit were copied back from ", moved.device, amount,
                    "Free large streams before the end.");
    if (moved.cause != "host") return "";
    return text(moved.call, " crossed ", moved.device, "'s link ", times_text(moved.count), amount,
                remedy_for(moved.call));
}

} // namespace

double cost_of(const Report &report, double seconds, double joules) {
    return report.objective == "time" ? seconds : report.objective == "edp" ? seconds * joules : joules;
}

std::string joules_text(double joules) {
    if (std::isnan(joules)) return "unknown";
    if (joules > 0 && joules < 1e-3) return rounded_text(joules * 1e6) + " uJ";
    return rounded_text(joules, joules < 1e4 ? 4 : 7) + " J";
}

std::string basis_of(const Report &report) {
    if (report.simulated) return "both simulated, not measured";
    std::vector<std::string_view> measured;
    bool from_profile = false, built_in = false;
    for (const Report::Device &device : report.devices) {
        if (is_measured(device.energy_source))
            measured.emplace_back(device.name);
        else
            (device.energy_source == "profile" ? from_profile : built_in) = true;
    }
    if (!measured.empty())
        return text("energy measured for ", energy::listed(measured), ", and estimated for the rest");
    const char *powers = !from_profile ? "built-in" : built_in ? "built-in and the profile's" : "the profile's";
    return text("energy estimated from ", powers, " powers, not measured");
}

std::string reason_for(const Report &report, const Report::Switch &move) {
    if (!move.reason.empty()) return move.reason;
    const auto cost_text = report.objective == "time" ? seconds_text : joules_text;
    return text("it would have saved ", cost_text(move.accumulated), ", and the threshold was ",
                cost_text(move.threshold));
}

std::string fusion_text(const Report::Fusion &fusion) {
    std::string kernels;
    for (const std::string &name : fusion.kernels) kernels += (kernels.empty() ? "" : ", ") + name;
    if (fusion.outcome == "apart")
        return text("apart: ", kernels,
                    fusion.launches > 0 ? text(" (", counted(fusion.launches, "time", "times"), ")") : "", ": ",
                    fusion.reason);
    return text(fusion.outcome, ": ", kernels, " on ", fusion.device, ": ", fusion.calls, " calls in ",
                counted(fusion.launches, "launch", "launches"),
                fusion.unstored > 0
                    ? text(", with ", counted(fusion.unstored, "temporary", "temporaries"), " never stored")
                    : "");
}

std::string doubt_on_predictions(const Report &report) {
    if (!report.hindsight) return "";
    if (!report.ranks.empty())
        return "These predictions are for rank 0's rows, and leave out its waits for the other ranks.";
    const bool left_cpu = std::ranges::count(report.devices, true, &Report::Device::opened) > 1;
    const auto &others = report.hindsight->others;
    const auto own = std::ranges::find(others, left_cpu ? "run" : "cpu", &Report::Prediction::name);
    if (own == others.end()) return "";
    const double ratio = cost_of(report, own->seconds, own->joules) / cost_of(report, report.seconds, report.joules);
    if (!(std::max(ratio, 1 / ratio) > least_gain)) return "";
    return text("These predictions are not to be relied on: they give this run ", seconds_text(own->seconds), " and ",
                joules_text(own->joules), ", and it took ", seconds_text(report.seconds), " and ",
                joules_text(report.joules), ".");
}

std::string placement_name(const Report &report, const std::string &name) {
    if (name == "run") return "as it ran";
    const auto untimed = [&](const Report::Model &model) { return model.device == name && model.samples.empty(); };
    const bool guessed = std::ranges::any_of(
        report.kernels, [&](const Report::Kernel &kernel) { return std::ranges::any_of(kernel.models, untimed); });
    return text("all on ", name, guessed ? " (partly untimed)" : "");
}

std::vector<std::string> advice_for(const Report &report) {
    std::vector<std::string> advice;
    for (const Report::Movement &moved : report.movements) {
        const std::string words = advice_on(report, moved);
        if (words.empty() || advice.size() == most_advice) continue;
        advice.push_back(moved.file.empty() ? words : text(moved.file, ":", moved.line, ": ", words));
    }
    return advice;
}

} // namespace sprat::runtime
