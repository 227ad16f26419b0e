#include "charts.h"

#include "runtime/text.h"
#include "svg.h"

#include <algorithm>
#include <cmath>

namespace sprat::tools {
namespace {

using runtime::Report;
using runtime::text;

// ---- The timeline ----

constexpr double page_width = 1080, gutter = 132, top_margin = 26;
constexpr double work_height = 30, link_height = 12, lane_gap = 12, difference_height = 78, difference_gap = 18;
constexpr double seam = 0.2; ///< neighbours overlap by this, or rounding would leave gaps
constexpr std::size_t most_marked_switches = 100;

bool is_gpu(std::string_view device) { return device != "cpu"; }

std::string tip_for(const Report::Span &span) {
    const std::string what = span.activity == "in"    ? "transfer in, " + runtime::bytes_text(span.bytes)
                             : span.activity == "out" ? "transfer out, " + runtime::bytes_text(span.bytes)
                             : span.kernel.empty()    ? span.activity
                                                      : span.kernel;
    return text(what, span.count > 1 ? text(" (", span.count, " of them)") : "", ": ", metric_text(span.busy, "s"));
}

void draw_lane(Svg &svg, const Report &report, const std::string &device, const Axis &x, double top) {
    svg.label({0, top + 20}, device, "name " + colour_of(device));
    svg.label({gutter - 8, top + 19}, "kernels", "quiet end");
    svg.box({x.from, top}, {x.to - x.from, work_height}, "track");
    if (is_gpu(device)) {
        svg.label({gutter - 8, top + work_height + 12}, "transfers", "quiet end");
        svg.box({x.from, top + work_height + 2}, {x.to - x.from, link_height}, "track");
    }
    for (const Report::Span &span : report.timeline) {
        if (span.device != device) continue;
        const double left = x(span.start), width = std::max(x(span.end) - left + seam, 1.0);
        const double duty = span.end > span.start ? span.busy / (span.end - span.start) : 1;
        const double opacity = 0.3 + 0.7 * std::clamp(duty, 0.0, 1.0);
        if (span.activity == "kernels") {
            svg.box({left, top}, {width, work_height}, colour_of(device), tip_for(span), opacity);
        } else if (span.activity == "in" || span.activity == "out") {
            svg.box({left, top + work_height + 2}, {width, link_height}, "link", tip_for(span), opacity);
        } else {
            svg.box({left, top}, {width, work_height}, "overhead", tip_for(span));
            if (width > 56) svg.label({left + width / 2, top + 19}, span.activity, "middle");
        }
    }
}

using NamedStage = std::pair<std::string, const Report::Pipeline::Stage *>;

std::vector<NamedStage> stages_to_draw(const Report &report) {
    constexpr std::size_t most = 32;
    std::vector<NamedStage> stages;
    for (const Report::Pipeline &pipeline : report.pipelines)
        for (const Report::Pipeline::Stage &stage : pipeline.stages)
            if (!stage.spans.empty() && stages.size() < most) stages.emplace_back(stage_name(pipeline, stage), &stage);
    return stages;
}

void draw_stage(Svg &svg, const NamedStage &stage, const Axis &x, double top) {
    svg.label({gutter - 8, top + 10}, stage.first, "quiet end");
    svg.box({x.from, top}, {x.to - x.from, link_height}, "track");
    for (const auto &[start, end, busy] : stage.second->spans)
        svg.box({x(start), top}, {std::max(x(end) - x(start) + seam, 1.0), link_height}, colour_of("cpu"), "",
                0.3 + 0.7 * (end > start ? std::clamp(busy / (end - start), 0.0, 1.0) : 1));
}

/// The rule starts afresh at each switch, so the curves break there.
void draw_difference(Svg &svg, const Report &report, const Report::Difference &difference, const Axis &x, double top) {
    double highest = 0;
    for (const auto &[time, accumulated, threshold] : difference.points)
        highest = std::max({highest, accumulated, std::isfinite(threshold) ? threshold : 0});
    const Axis y = Axis::linear(highest * 1.1, top + difference_height, top);
    svg.label({0, top + 26}, difference.device, "name " + colour_of(difference.device));
    svg.label({0, top + 43}, "would", "quiet");
    svg.label({0, top + 57}, "have saved", "quiet");
    svg.left_axis(x, y, 4, report.objective == "time" ? "s" : "J");

    std::vector<Svg::Point> saving, limit;
    const auto flush = [&] {
        if (saving.empty()) return;
        svg.path(limit, "threshold");
        svg.path(saving, "curve " + colour_of(difference.device));
        if (saving.size() == 1) svg.dot(saving[0], 2.5, colour_of(difference.device));
        saving.insert(saving.end(), {{saving.back()[0], y.from}, {saving.front()[0], y.from}});
        svg.path(saving, "area " + colour_of(difference.device));
        saving.clear(), limit.clear();
    };
    auto next_switch = report.switches.begin();
    for (const auto &[time, accumulated, threshold] : difference.points) {
        for (; next_switch != report.switches.end() && next_switch->seconds < time * (1 - 1e-8); ++next_switch) flush();
        saving.push_back({x(time), y(accumulated)});
        limit.push_back({x(time), y(threshold)});
    }
    flush();
}

void mark_switches(Svg &svg, const Report &report, const Axis &x, double bottom) {
    if (report.switches.size() > most_marked_switches) return;
    constexpr double label_width = 120;
    double free_from = 0;
    for (const Report::Switch &move : report.switches) {
        const double at = x(move.seconds), centre = std::min(at, page_width - label_width / 2);
        svg.line({at, top_margin - 7}, {at, bottom}, "switch");
        if (centre < free_from) continue;
        svg.label({centre, 13}, text("call ", move.call, " → ", move.to), "middle");
        free_from = centre + label_width;
    }
}

// ---- Bars ----

struct Bar {
    std::string name, style;
    double value = 0;
    std::string figure;
};

std::string bar_chart(const std::vector<Bar> &bars, std::string_view description) {
    constexpr double width = 520, row = 22, names = 205, figures = 112;
    Svg svg(width, row * static_cast<double>(bars.size()), description);
    double highest = 0, top = 0;
    for (const Bar &bar : bars) highest = std::max(highest, bar.value);
    const Axis x = Axis::linear(highest, names, width - figures);
    for (const Bar &bar : bars) {
        svg.label({names - 10, top + 15}, bar.name, "end");
        svg.box({x.from, top + 3}, {std::max(x(bar.value) - x.from, 1.0), row - 6}, bar.style, bar.name);
        svg.label({x(bar.value) + 7, top + 15}, bar.figure, "quiet");
        top += row;
    }
    return svg.close();
}

Bar bar_for(const Report::Share &share) {
    const std::string colour = colour_of(share.device);
    if (share.cause == "kernel") return {text(share.kernel, " on ", share.device), colour, share.joules};
    if (share.cause == "transfers") return {share.device + "'s transfers", "link", share.joules};
    if (share.cause == "open") return {text("having ", share.device, " open"), "overhead", share.joules};
    if (share.cause == "base") return {"the rest of the machine", "resting", share.joules};
    return {text(share.device, " ", share.cause == "idle" ? "at rest" : share.cause), "resting", share.joules};
}

// ---- Models ----

/// Between the fitted points, and nothing beyond them.
double time_at(const Report::Model &model, double length) {
    const auto above = std::ranges::lower_bound(model.fitted, length, {}, [](const auto &point) { return point[0]; });
    if (above == model.fitted.end()) return NAN;
    if (above == model.fitted.begin()) return (*above)[0] == length ? (*above)[1] : NAN;
    const auto [x0, y0] = above[-1];
    const auto [x1, y1] = above[0];
    return y0 + (y1 - y0) * (length - x0) / (x1 - x0);
}

/// The lengths for which a model rests on this run's timings: theirs, and an octave or two to each side.
struct Support {
    double low = HUGE_VAL, high = 0;

    explicit Support(const Report::Model &model) {
        constexpr double reach = 4;
        for (const auto &[length, seconds] : model.samples)
            low = std::min(low, length / reach), high = std::max(high, length * reach);
    }
    [[nodiscard]] bool covers(double length) const { return length >= low && length <= high; }
};

/// The GPU to compare with the CPU, whose model comes first: one that was timed, if any was.
const Report::Model *rival_of(const Report::Kernel &kernel) {
    if (kernel.models.size() < 2 || is_gpu(kernel.models[0].device) || kernel.models[0].fitted.empty()) return nullptr;
    const auto timed = std::find_if(kernel.models.begin() + 1, kernel.models.end(),
                                    [](const Report::Model &model) { return !model.samples.empty(); });
    return timed != kernel.models.end() ? &*timed : &kernel.models[1];
}

std::string verdict(const Report::Model &cpu, double cpu_weight, const Report::Model &gpu, double gpu_weight,
                    const char *wins) {
    const std::optional<Crossing> crossing = crossing_of(cpu, cpu_weight, gpu, gpu_weight);
    if (!crossing) {
        const auto [length, seconds] = cpu.fitted.back();
        const bool gpu_wins = time_at(gpu, length) * gpu_weight < seconds * cpu_weight;
        return text(gpu_wins ? gpu.device : cpu.device, wins, " along these lines");
    }
    const bool supported = Support(cpu).covers(crossing->length) && Support(gpu).covers(crossing->length);
    return text(gpu.device, wins, crossing->gpu_wins_above ? " above " : " below ", metric_text(crossing->length, ""),
                supported ? "" : " (extrapolated)");
}

} // namespace

std::string colour_of(std::string_view device) {
    return !is_gpu(device) ? "cpu" : text("gpu", device.empty() ? 0 : static_cast<unsigned char>(device.back()) % 3);
}

std::string timeline_chart(const Report &report) {
    const auto height_of = [](const Report::Device &device) {
        return work_height + lane_gap + (is_gpu(device.name) ? link_height + 2 : 0);
    };
    double bottom = top_margin + (difference_height + difference_gap) * static_cast<double>(report.differences.size());
    for (const Report::Device &device : report.devices) bottom += height_of(device);
    const std::vector<NamedStage> stages = stages_to_draw(report);
    bottom += (link_height + lane_gap) * static_cast<double>(stages.size()) - lane_gap;

    Svg svg(page_width, bottom + 24, "What each processor did over the run");
    const Axis x = Axis::linear(report.seconds, gutter, page_width - 22);
    svg.bottom_axis(x, Axis::linear(1, bottom, top_margin), 11, "s");
    double top = top_margin;
    for (const Report::Device &device : report.devices) {
        draw_lane(svg, report, device.name, x, top);
        top += height_of(device);
    }
    for (const NamedStage &stage : stages) {
        draw_stage(svg, stage, x, top);
        top += link_height + lane_gap;
    }
    top += difference_gap - lane_gap;
    for (auto next = report.differences.rbegin(); next != report.differences.rend(); ++next) {
        draw_difference(svg, report, *next, x, top);
        top += difference_height + difference_gap;
    }
    mark_switches(svg, report, x, bottom);
    return svg.close();
}

std::string energy_chart(const Report &report) {
    constexpr std::size_t most_bars = 8;
    std::vector<Bar> bars;
    for (const Report::Share &share : report.shares)
        if (share.joules > 0) bars.push_back(bar_for(share));
    std::ranges::stable_sort(bars, std::greater(), &Bar::value);
    if (bars.size() > most_bars) {
        Bar others{text(bars.size() - most_bars + 1, " smaller causes"), "resting"};
        for (; bars.size() >= most_bars; bars.pop_back()) others.value += bars.back().value;
        bars.push_back(others);
    }
    for (Bar &bar : bars)
        bar.figure = text(metric_text(bar.value, "J"), " · ",
                          runtime::rounded_text(std::round(100 * bar.value / report.joules)), "%");
    return bar_chart(bars, "Energy by cause");
}

std::string prediction_chart(const Report &report) {
    std::vector<Bar> bars;
    const auto add = [&](std::string name, std::string style, double seconds, double joules) {
        bars.push_back({std::move(name), std::move(style), cost_of(report, seconds, joules),
                        text(metric_text(joules, "J"), " · ", metric_text(seconds, "s"))});
    };
    for (const auto &[name, seconds, joules] : report.hindsight->others)
        add(runtime::placement_name(report, name), name == "run" ? "link" : colour_of(name), seconds, joules);
    add("best in hindsight", "best", report.hindsight->seconds, report.hindsight->joules);
    return bar_chart(bars, "Predicted cost of other placements");
}

std::optional<Crossing> crossing_of(const Report::Model &cpu, double cpu_weight, const Report::Model &gpu,
                                    double gpu_weight) {
    std::optional<Crossing> crossing;
    double before = NAN, saving_before = NAN;
    for (const auto &[length, seconds] : cpu.fitted) {
        const double saving = seconds * cpu_weight - time_at(gpu, length) * gpu_weight;
        if (std::isfinite(saving - saving_before) && (saving > 0) != (saving_before > 0))
            crossing = {before + (length - before) * saving_before / (saving_before - saving), saving > 0};
        before = length, saving_before = saving;
    }
    return crossing;
}

std::vector<std::string> verdicts_on(const Report::Kernel &kernel) {
    const Report::Model *gpu = rival_of(kernel);
    if (!gpu) return {};
    const Report::Model &cpu = kernel.models[0];
    return {verdict(cpu, 1, *gpu, 1, " is faster"), verdict(cpu, cpu.watts, *gpu, gpu->watts, " uses less energy")};
}

std::string model_chart(const Report::Kernel &kernel) {
    Svg::Point low{HUGE_VAL, HUGE_VAL}, high{0, 0};
    for (const Report::Model &model : kernel.models)
        for (const auto *points : {&model.samples, &model.fitted})
            for (const Report::Model::Point &point : *points)
                for (const int i : {0, 1})
                    if (point[i] > 0) low[i] = std::min(low[i], point[i]), high[i] = std::max(high[i], point[i]);

    Svg svg(340, 200, text("The time of a call of ", kernel.name, " against its length"));
    const Axis x = Axis::logarithmic(low[0], high[0], 54, 322), y = Axis::logarithmic(low[1], high[1], 176, 8);
    svg.bottom_axis(x, y, 6, "");
    svg.left_axis(x, y, 7, "s");
    for (const Report::Model &model : kernel.models) {
        const Support support(model);
        std::vector<Svg::Point> curve, supported;
        for (const auto &[length, seconds] : model.fitted) {
            curve.push_back({x(length), y(seconds)});
            if (support.covers(length)) supported.push_back(curve.back());
        }
        svg.path(curve, "curve guessed " + colour_of(model.device));
        svg.path(supported, "curve " + colour_of(model.device));
        for (const auto &[length, seconds] : model.samples)
            svg.dot({x(length), y(seconds)}, 3, "sample " + colour_of(model.device));
    }
    const Report::Model *gpu = rival_of(kernel);
    if (const std::optional<Crossing> crossing = gpu ? crossing_of(kernel.models[0], 1, *gpu, 1) : std::nullopt) {
        const Svg::Point at{x(crossing->length), y(time_at(*gpu, crossing->length))};
        svg.line(at, {at[0], y.from}, "switch");
        svg.dot(at, 5.5, "crossing");
    }
    return svg.close();
}

} // namespace sprat::tools
