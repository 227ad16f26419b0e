#include "page.h"

#include "charts.h"
#include "runtime/text.h"
#include "svg.h"

#include <algorithm>

namespace sprat::tools {
namespace {

using runtime::Report;
using runtime::text;

constexpr std::size_t most_plotted_kernels = 24, most_listed_switches = 50;

// The colours stay distinct for colour-blind readers.
constexpr const char *head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { max-width: 1080px; margin: 26px auto; padding: 0 24px; color: #1d2530; background: #fff;
       font: 14px/1.45 "Helvetica Neue", Arial, "Liberation Sans", sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 25px } h2 { margin: 22px 0 0; font-size: 17px } h3 { margin: 0; font-size: 14px }
p { margin: 0 0 8px } p, small, th { color: #5b6675; font-weight: normal } small { font-size: 12px }
mark { margin-left: 10px; padding: 2px 9px; border-radius: 10px; vertical-align: 2px; color: #6b4a00;
       background: #ffefc2; font-size: 11px; font-weight: 600; letter-spacing: .05em; text-transform: uppercase }
.columns { display: grid; gap: 0 40px; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)) }
.kernels { display: grid; gap: 18px 30px; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)) }
.figures { display: grid; gap: 12px; margin-top: 14px; grid-template-columns: repeat(auto-fit, minmax(200px, 1fr)) }
.figures div { padding: 8px 14px; border-radius: 6px; background: #f3f5f8 }
.figures b { display: block; font-size: 23px; line-height: 1.25 }
.advice, .failure { margin: 10px 0; padding: 8px 14px; border-left: 4px solid #e0a100; color: inherit; background: #fffaea }
.failure { border-color: #c0392b; background: #fdf0ee }
table { width: 100%; margin-top: 6px; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 18px 4px 0; border-bottom: 1px solid #e4e8ee; text-align: left; overflow-wrap: normal }
figure { margin: 0; break-inside: avoid } figure > small { display: block; text-align: center }
svg { display: block; width: 100%; font-size: 12.5px; fill: currentColor }
.cpu { color: #1f6fb5 } .gpu0 { color: #e2711d } .gpu1 { color: #b5519c } .gpu2 { color: #8c6d1f }
.link { color: #39434f } .overhead { color: #f4d3b5 } .resting { color: #bcc4cf } .track { color: #f3f5f8 }
.best { color: #169c76 } .quiet { color: #5b6675; font-size: 11.5px } .name { font-size: 15px; font-weight: 600 }
svg * { fill: currentColor } rect { shape-rendering: crispEdges } .middle { text-anchor: middle } .end { text-anchor: end }
.grid { stroke: #e4e8ee } .switch { stroke: #1d2530; stroke-dasharray: 2 3 } .area { opacity: .16 } .sample { opacity: .5 }
svg .curve { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
svg .guessed { stroke-width: 1.3; stroke-dasharray: 4 3 }
svg .threshold { fill: none; stroke: #1d2530; stroke-width: 1.2; stroke-dasharray: 5 3 }
svg .crossing { fill: #fff; stroke: #1d2530; stroke-width: 1.6 }
</style>
)";

std::string element(const char *tag, std::string_view words) {
    return text("<", tag, ">", escaped(words), "</", tag, ">");
}

std::string block(const char *style, const std::string &markup) {
    return text("<div class=\"", style, "\">\n", markup, "</div>\n");
}

/// `badge` says what kind of figures it holds.
std::string section(const char *title, std::string_view badge, std::string_view caption, const std::string &markup) {
    return text("<section><h2>", title, badge.empty() ? "" : element("mark", badge), "</h2>\n",
                caption.empty() ? "" : element("p", caption), markup, "</section>\n");
}

std::string row(const char *tag, const std::vector<std::string> &cells) {
    std::string markup = "<tr>";
    for (const std::string &cell : cells) markup += element(tag, cell);
    return markup + "</tr>\n";
}

const char *unless_real(const Report &report, const char *real = "") { return report.simulated ? "simulated" : real; }

std::string header(const Report &report, std::string_view title) {
    const auto figure = [](std::string_view value, std::string_view meaning) {
        return text("<div>", element("b", value), element("small", meaning), "</div>\n");
    };
    std::string figures =
        figure(metric_text(report.seconds, "s"), report.simulated ? "time, simulated" : "time, measured") +
        figure(metric_text(report.joules, "J"), report.simulated ? "energy, simulated" : basis_of(report)) +
        figure(text(report.switch_count), report.switch_count == 1 ? "switch of processor" : "switches of processor");
    if (report.hindsight && report.devices.size() > 1)
        figures += figure(report.objective == "time" ? metric_text(report.hindsight->seconds, "s")
                                                     : metric_text(report.hindsight->joules, "J"),
                          "best in hindsight, a prediction");
    return text("<h1>", escaped(title), report.simulated ? element("mark", "simulated machine") : "", "</h1>\n",
                element("p", text("A SPRAT run with policy ", report.policy, " and objective ", report.objective,
                                  report.profile.empty() ? "" : ", on profile ", report.profile)),
                report.error.empty() ? "" : block("failure", "The run failed: " + escaped(report.error)),
                block("figures", figures));
}

std::string advice(const Report &report) {
    std::string markup;
    for (const std::string &words : advice_for(report)) markup += block("advice", escaped(words));
    return markup.empty() ? "" : section("Advice", "", "", markup);
}

std::string timeline(const Report &report) {
    if (report.timeline.empty()) return section("Where the work ran", "", "This report holds no timeline.", "");
    const bool queued = !report.simulated && std::ranges::any_of(report.timeline, [](const Report::Span &span) {
        return span.device != "cpu" && span.activity == "kernels";
    });
    return section(
        "Where the work ran", unless_real(report),
        text("Paler is partly busy.", queued ? " A GPU's kernels are placed by estimate, from their launches." : "",
             report.differences.empty() ? ""
                                        : " Below: the predicted saving that each idle processor has accumulated, "
                                          "and the threshold for moving there (dashed)."),
        timeline_chart(report));
}

std::string costs(const Report &report) {
    const std::string doubt = doubt_on_predictions(report);
    std::string markup;
    if (!report.shares.empty())
        markup += section("Energy by cause", unless_real(report, "estimated"),
                          "Work counts for what it adds to a processor's draw at rest.", energy_chart(report));
    if (report.hindsight && report.devices.size() > 1)
        markup += section("Other placements", report.simulated ? "simulated prediction" : "predicted",
                          "The same calls under the final models, with the cost of moving.",
                          prediction_chart(report) + (doubt.empty() ? "" : block("advice", escaped(doubt))));
    return block("columns", markup);
}

double seconds_of(const Report::Kernel *kernel) {
    double seconds = 0;
    for (const Report::Kernel::Use &use : kernel->uses) seconds += use.seconds > 0 ? use.seconds : 0;
    return seconds;
}

std::string kernel_figure(const Report::Kernel &kernel) {
    std::string calls, verdicts;
    for (const Report::Kernel::Use &use : kernel.uses)
        if (use.calls > 0)
            calls += text(" <small class=\"", colour_of(use.device), "\">● ", use.calls, " on ", escaped(use.device),
                          "</small>");
    for (const std::string &verdict : verdicts_on(kernel)) verdicts += element("small", verdict);
    return text("<figure><h3>", escaped(kernel.name), calls, "</h3>\n", model_chart(kernel), verdicts, "</figure>\n");
}

std::string models(const Report &report) {
    std::vector<const Report::Kernel *> kernels;
    for (const Report::Kernel &kernel : report.kernels)
        if (!kernel.models.empty()) kernels.push_back(&kernel);
    if (kernels.empty()) return "";
    std::ranges::stable_sort(kernels, std::greater(), seconds_of);
    const bool all = kernels.size() <= most_plotted_kernels;
    if (!all) kernels.resize(most_plotted_kernels);
    std::string markup;
    for (const Report::Kernel *kernel : kernels) markup += kernel_figure(*kernel);
    return section("Time of a call against its length", unless_real(report),
                   text("Dots are timed calls, lines are the fitted models (dashed far from any dot), "
                        "and a ring marks where they cross.",
                        all ? "" : text(" These are the ", most_plotted_kernels, " kernels that took longest.")),
                   block("kernels", markup));
}

std::string switches(const Report &report) {
    if (report.switches.empty()) return "";
    std::string rows = row("th", {"call", "kernel", "from", "to", "why"});
    const std::span listed(report.switches.data(), std::min(report.switches.size(), most_listed_switches));
    for (const Report::Switch &move : listed)
        rows += row("td", {text(move.call), move.kernel, move.from, move.to, reason_for(report, move)});
    const bool all = report.switch_count == std::ssize(listed);
    return section("Switches", "", all ? "" : text("The first ", listed.size(), " of ", report.switch_count, "."),
                   text("<table>", rows, "</table>"));
}

std::string totals(const Report &report) {
    std::string devices = row("th", {"device", "energy", "source", "in", "out"});
    for (const Report::Device &device : report.devices)
        devices += row("td", {device.name + (device.opened ? "" : " (not opened)"), metric_text(device.joules, "J"),
                              device.energy_source, metric_text(static_cast<double>(device.bytes_in), "B"),
                              metric_text(static_cast<double>(device.bytes_out), "B")});
    std::string kernels = row("th", {"kernel", "device", "calls", "time"});
    const auto list = [&](const std::string &name, const std::vector<Report::Kernel::Use> &uses) {
        for (const Report::Kernel::Use &use : uses)
            if (use.calls > 0) kernels += row("td", {name, use.device, text(use.calls), metric_text(use.seconds, "s")});
    };
    for (const Report::Kernel &kernel : report.kernels) {
        list(kernel.name, kernel.uses);
        for (const Report::Kernel::Variant &variant : kernel.variants)
            list(text(kernel.name, " as ", variant.name), variant.uses);
    }
    std::string notes;
    for (const Report::Fusion &fusion : report.fusions) notes += element("p", fusion_text(fusion));
    for (const std::string &note : report.notes) notes += element("p", note);
    return block("columns", section("Devices", unless_real(report), "", text("<table>", devices, "</table>")) +
                                section("Kernels", unless_real(report), "", text("<table>", kernels, "</table>"))) +
           (notes.empty() ? "" : section("Notes", "", "", notes));
}

std::string table_of(const std::vector<std::vector<std::string>> &cells) {
    std::string rows;
    for (const std::vector<std::string> &one : cells) rows += row(rows.empty() ? "th" : "td", one);
    return text("<table>", rows, "</table>");
}

std::string ranks(const Report &report) {
    return report.ranks.empty() ? "" : section("Ranks", "", "", table_of(rank_rows(report)));
}

std::string pipelines(const Report &report) {
    std::string markup;
    for (const Report::Pipeline &pipeline : report.pipelines)
        markup += element("p", pipeline_text(pipeline)) + table_of(stage_rows(pipeline));
    return markup.empty() ? "" : section("Pipelines", "", "", markup);
}

} // namespace

std::string to_html(const Report &report, std::string_view title) {
    return text(head, element("title", text(title, " · SPRAT report")), "\n", header(report, title), timeline(report),
                costs(report), models(report), advice(report), switches(report), pipelines(report), ranks(report),
                totals(report), "</html>\n");
}

} // namespace sprat::tools
