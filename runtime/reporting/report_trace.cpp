// The timeline in Chrome's Trace Event Format. Each device is a process, and each of its activities a thread.

#include "runtime/reporting/json_text.h"
#include "runtime/reporting/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace sprat::runtime {
namespace {

struct Track {
    std::string_view activity;
    const char *name, *one, *many;
};

constexpr std::array tracks{
    Track{"kernels", "kernels", "call", "calls"}, Track{"in", "from the host", "transfer in", "transfers in"},
    Track{"out", "to the host", "transfer out", "transfers out"}, Track{"opening", "opening", "opening", "openings"},
    Track{"closing", "closing", "closing", "closings"}};

/// Viewers count whole nanoseconds, and drop a slice that overlaps its neighbour by even one.
long nanoseconds(double seconds) { return std::lround(seconds * 1e9); }
double microseconds(long nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

class Trace {
public:
    explicit Trace(const Report &report) : report_(report) {}

    void name(const char *what, long process, long thread, const std::string &name) {
        add(event("M", what, process, thread).json("args", JsonObject().add("name", name).close()));
    }

    void add_spans() {
        std::pair<long, long> named;
        for (const Report::Span &span : report_.fine_timeline) {
            const auto *track = std::ranges::find(tracks, span.activity, &Track::activity);
            const std::pair<long, long> place{process_of(span.device),
                                              span.lane > 0 ? std::ssize(tracks) + span.lane : track - tracks.begin()};
            const long thread = place.first * (span.lane > 0 ? 100'000 : 100) + place.second;
            if (std::exchange(named, place) != place)
                name("thread_name", place.first, thread, span.lane > 0 ? text("lane ", span.lane) : track->name);

            const std::string what = span.count > 1 ? counted(span.count, track->one, track->many) : track->one;
            const std::string title = span.kernel.empty() ? what : span.kernel;
            JsonObject arguments;
            arguments.add("count", span.count).add("busy_seconds", span.busy);
            if (span.bytes > 0) arguments.add("bytes", span.bytes);
            add(event("X", title, place.first, thread)
                    .add("cat", span.activity)
                    .add("ts", microseconds(nanoseconds(span.start)))
                    .add("dur", microseconds(nanoseconds(span.end) - nanoseconds(span.start)))
                    .json("args", arguments.close()));
        }
    }

    void add_stages() {
        long process = std::ssize(report_.devices), thread = 100'000'000;
        for (const Report::Pipeline &pipeline : report_.pipelines) {
            name("process_name", ++process, 0, text("pipeline at ", pipeline.file, ":", pipeline.line));
            for (const Report::Pipeline::Stage &stage : pipeline.stages) {
                name("thread_name", process, ++thread, stage_name(pipeline, stage));
                for (const auto &[start, end, busy] : stage.spans)
                    add(event("X", stage_name(pipeline, stage), process, thread)
                            .add("cat", std::string("stages"))
                            .add("ts", microseconds(nanoseconds(start)))
                            .add("dur", microseconds(nanoseconds(end) - nanoseconds(start)))
                            .json("args", JsonObject().add("busy_seconds", busy).close()));
            }
        }
    }

    void add_differences() {
        const char *title = report_.objective == "time" ? "saving (s)" : "saving (J)";
        for (const Report::Difference &difference : report_.differences)
            for (const auto &[time, accumulated, threshold] : difference.points)
                if (std::isfinite(accumulated) && std::isfinite(threshold))
                    add(event("C", title, process_of(difference.device), 0)
                            .add("ts", microseconds(nanoseconds(time)))
                            .json("args",
                                  JsonObject().add("accumulated", accumulated).add("threshold", threshold).close()));
    }

    void add_switches() {
        for (const Report::Switch &move : report_.switches) {
            JsonObject arguments;
            arguments.add("call", move.call).add("kernel", move.kernel).add("reason", reason_for(report_, move));
            add(event("i", text(move.from, " to ", move.to), process_of(move.to), 0)
                    .add("s", "p")
                    .add("ts", microseconds(nanoseconds(move.seconds)))
                    .json("args", arguments.close()));
        }
    }

    [[nodiscard]] const std::string &events() const { return events_; }

private:
    static JsonObject event(const char *phase, const std::string &name, long process, long thread) {
        return JsonObject().add("name", name).add("ph", phase).add("pid", process).add("tid", thread);
    }

    [[nodiscard]] long process_of(const std::string &device) const {
        return std::ranges::find(report_.devices, device, &Report::Device::name) - report_.devices.begin() + 1;
    }

    void add(const JsonObject &event) { events_ += (events_.empty() ? "\n" : ",\n") + event.close(); }

    const Report &report_;
    std::string events_;
};

} // namespace

std::string to_trace(const Report &report) {
    Trace trace(report);
    long process = 0;
    for (const Report::Device &device : report.devices)
        trace.name("process_name", ++process, 0, device.name + (report.simulated ? " (simulated)" : ""));
    trace.add_spans();
    trace.add_stages();
    trace.add_differences();
    trace.add_switches();

    JsonObject about;
    about.add("version", long{trace_version}).add("policy", report.policy).add("objective", report.objective);
    about.add("simulated", report.simulated).add_unless_empty("error", report.error);
    return JsonObject(",\n").json("traceEvents", "[" + trace.events() + "]").json("otherData", about.close()).close() +
           "\n";
}

} // namespace sprat::runtime
