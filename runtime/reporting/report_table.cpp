#include "runtime/reporting/report.h"
#include "runtime/streams/box.h"
#include "runtime/text.h"

#include <algorithm>
#include <cmath>

namespace sprat::runtime {
namespace {

using TableRows = std::vector<std::vector<std::string>>;

constexpr std::size_t widest_column = 60;

std::size_t characters(std::string_view utf8) {
    return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string heading(const Report &report) {
    return text("SPRAT report", report.simulated ? " (simulated machine)" : "", ": policy ", report.policy,
                ", objective ", report.objective, report.profile.empty() ? "" : ", profile ", report.profile, "\n  ",
                seconds_text(report.seconds), ", ", joules_text(report.joules), " (", basis_of(report), ")\n");
}

std::string device_table(const Report &report) {
    TableRows rows{{"device", "opened", "source", "energy", "in", "out"}};
    for (const Report::Device &device : report.devices)
        rows.push_back({device.name, device.opened ? "yes" : "no", device.energy_source, joules_text(device.joules),
                        bytes_text(static_cast<double>(device.bytes_in)),
                        bytes_text(static_cast<double>(device.bytes_out))});
    return "\n" + aligned(rows, 3);
}

std::string kernel_table(const Report &report) {
    TableRows rows{{"kernel", "device", "calls", "time"}};
    for (const Report::Kernel &kernel : report.kernels) {
        for (const Report::Kernel::Use &use : kernel.uses) {
            if (use.calls == 0) continue;
            rows.push_back({kernel.name, use.device, text(use.calls), seconds_text(use.seconds)});
            if (!use.watts) continue;
            rows.front().resize(5, "measured power");
            rows.back().push_back(rounded_text(*use.watts) + " W");
        }
        for (const Report::Kernel::Variant &variant : kernel.variants)
            for (const Report::Kernel::Use &use : variant.uses)
                if (use.calls > 0)
                    rows.push_back({"  " + variant.name, use.device, text(use.calls), seconds_text(use.seconds)});
    }
    return rows.size() > 1 ? "\n" + aligned(rows, 2) : "";
}

std::string prediction_table(const Report &report) {
    if (!report.hindsight || report.devices.size() < 2) return "";
    const Report::Hindsight &best = *report.hindsight;
    TableRows rows{{"predicted by the final models", "time", "energy"}};
    for (const auto &[name, seconds, joules] : best.others)
        rows.push_back({placement_name(report, name), seconds_text(seconds), joules_text(joules)});
    std::string calls;
    for (const auto &[device, count] : best.calls)
        if (count > 0) calls += text(calls.empty() ? ": " : ", ", count, " on ", device);
    rows.push_back({"best in hindsight" + calls, seconds_text(best.seconds), joules_text(best.joules)});
    const std::string doubt = doubt_on_predictions(report);
    return text("\n", aligned(rows, 1), doubt.empty() ? "" : text("  ", doubt, "\n"));
}

std::string switch_line(const Report &report, const Report::Switch &move) {
    return text("  switch at call ", move.call, " (", move.kernel, "), ", move.from, " to ", move.to, ": ",
                reason_for(report, move), "\n");
}

std::string remarks(const Report &report, long most_switches) {
    std::string lines;
    const long listed = std::min<long>(std::ssize(report.switches), most_switches);
    for (long i = 0; i < listed; ++i) lines += switch_line(report, report.switches[i]);
    if (report.switch_count > listed)
        lines += text("  and ", counted(report.switch_count - listed, "more switch", "more switches"), "\n");
    for (const Report::Fusion &fusion : report.fusions) lines += text("  ", fusion_text(fusion), "\n");
    for (const std::string &note : report.notes) lines += text("  note: ", note, "\n");
    for (const Report::Device &device : report.devices)
        if (device.metered_joules && device.energy_source == "profile")
            lines += text("  note: ", device.name, "'s energy follows the profile; its meter read ",
                          joules_text(*device.metered_joules), "\n");
    for (const std::string &advice : advice_for(report)) lines += text("  advice: ", advice, "\n");
    if (!report.error.empty()) lines += text("  the run failed: ", report.error, "\n");
    return lines.empty() ? "" : "\n" + lines;
}

} // namespace

std::string aligned(const TableRows &rows, std::size_t left) {
    std::vector<std::size_t> widths;
    for (const auto &row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], std::min(characters(row[column]), widest_column));
    }
    std::string table;
    for (const auto &row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - std::min(characters(row[column]), widths[column]), ' ');
            table += column < left ? text("  ", row[column], padding) : text("  ", padding, row[column]);
        }
        table.erase(table.find_last_not_of(' ') + 1);
        table += '\n';
    }
    return table;
}

std::string pipeline_text(const Report::Pipeline &pipeline) {
    return text("pipeline at ", pipeline.file, ":", pipeline.line, ": ", counted(pipeline.items, "item", "items"),
                " in ", seconds_text(pipeline.seconds), " of the host's time; latency ",
                seconds_text(pipeline.median_latency), " (median), ", seconds_text(pipeline.worst_latency), " (worst)");
}

std::string stage_name(const Report::Pipeline &pipeline, const Report::Pipeline::Stage &stage) {
    return text(&stage == pipeline.stages.data() ? "source" : "stage", " at line ", stage.line);
}

TableRows stage_rows(const Report::Pipeline &pipeline) {
    TableRows rows{{"part", "at once", "items/s", "busy", "calls/launch", ""}};
    for (long i = 0; i < std::ssize(pipeline.stages); ++i) {
        const Report::Pipeline::Stage &stage = pipeline.stages[i];
        const double merged =
            static_cast<double>(stage.batched_calls) / static_cast<double>(std::max(stage.launches, 1L));
        rows.push_back(
            {stage_name(pipeline, stage), text(stage.width),
             rounded_text(stage.items_per_second < 1000 ? stage.items_per_second : std::round(stage.items_per_second),
                          stage.items_per_second < 1000 ? 3 : 15),
             text(rounded_text(100 * stage.busy, 3), "%"), stage.launches > 0 ? rounded_text(merged) : "",
             i == pipeline.bottleneck ? "bottleneck" : ""});
    }
    return rows;
}

TableRows rank_rows(const Report &report) {
    constexpr long most_listed = 32;
    TableRows rows{{"rank", "node", "GPUs", "threads", "memory", "messages", "sent", "in kernels", "waiting"}};
    const long count = std::ssize(report.ranks), step = divide_up(count, most_listed);
    for (long index = 0; index < count; index += step) {
        const Report::Rank &rank = report.ranks[index];
        std::string gpus;
        for (const std::string &name : rank.gpus) gpus += (gpus.empty() ? "" : " ") + name;
        rows.push_back({text(index), rank.node, gpus.empty() ? "none" : gpus, text(rank.threads),
                        bytes_text(static_cast<double>(rank.peak_bytes)), text(rank.messages),
                        bytes_text(static_cast<double>(rank.bytes_sent)), seconds_text(rank.kernel_seconds),
                        seconds_text(rank.waiting_seconds)});
    }
    return rows;
}

std::string to_table(const Report &report, long most_switches) {
    std::string pipelines;
    for (const Report::Pipeline &pipeline : report.pipelines)
        pipelines += text("\n  ", pipeline_text(pipeline), "\n", aligned(stage_rows(pipeline), 1));
    const std::string ranks = report.ranks.empty() ? "" : "\n" + aligned(rank_rows(report), 3);
    return heading(report) + device_table(report) + ranks + kernel_table(report) + pipelines +
           prediction_table(report) + remarks(report, most_switches);
}

} // namespace sprat::runtime
