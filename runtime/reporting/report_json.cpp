#include "runtime/reporting/json_text.h"
#include "runtime/reporting/report.h"

#include <cmath>

namespace sprat::runtime {
namespace {

constexpr int plotted_digits = 9;

/// The length of the well-formed UTF-8 sequence of several bytes that starts `rest`, or 0.
std::size_t sequence_length(std::string_view rest) {
    const auto byte = [&](std::size_t i) { return i < rest.size() ? static_cast<unsigned char>(rest[i]) : 0; };
    const int lead = byte(0);
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    const int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (byte(1) < least || byte(1) > most) return 0;
    const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    for (std::size_t i = 2; i < length; ++i)
        if ((byte(i) & 0xc0) != 0x80) return 0;
    return length;
}

std::string points_json(const auto &points) {
    std::string json;
    for (const auto &point : points) {
        json += json.empty() ? "[" : ", [";
        for (const double &number : point)
            json += (&number == point.data() ? "" : ", ") + number_json(number, plotted_digits);
        json += ']';
    }
    return "[" + json + "]";
}

std::string models_json(const std::vector<Report::Model> &models) {
    JsonObject object(",\n    ");
    for (const Report::Model &model : models) {
        JsonObject one;
        one.add("watts", model.watts).json("samples", points_json(model.samples));
        object.json(model.device, one.json("fitted", points_json(model.fitted)).close());
    }
    return object.close();
}

std::string item_json(const std::string &note) { return string_json(note); }

std::string item_json(const Report::Device &device) {
    return JsonObject()
        .add("name", device.name)
        .add("opened", device.opened)
        .add("joules", device.joules)
        .add("energy_source", device.energy_source)
        .add("bytes_in", device.bytes_in)
        .add("bytes_out", device.bytes_out)
        .add("peak_bytes", device.peak_bytes)
        .add("metered_joules", device.metered_joules)
        .close();
}

std::string variants_json(const std::vector<Report::Kernel::Variant> &variants) {
    std::string json;
    for (const Report::Kernel::Variant &variant : variants) {
        JsonObject calls, seconds;
        for (const Report::Kernel::Use &use : variant.uses)
            calls.add(use.device, use.calls), seconds.add(use.device, use.seconds);
        json += json.empty() ? "\n    " : ",\n    ";
        json += JsonObject()
                    .add("name", variant.name)
                    .json("calls", calls.close())
                    .json("seconds", seconds.close())
                    .close();
    }
    return "[" + json + "]";
}

std::string item_json(const Report::Kernel &kernel) {
    JsonObject calls, seconds, watts;
    for (const Report::Kernel::Use &use : kernel.uses) {
        calls.add(use.device, use.calls);
        seconds.add(use.device, use.seconds);
        watts.add(use.device, use.watts);
    }
    JsonObject object;
    object.add("name", kernel.name).add("file", kernel.file).add("line", long{kernel.line});
    object.json("calls", calls.close()).json("seconds", seconds.close()).json("watts", watts.close());
    if (!kernel.variants.empty()) object.json("variants", variants_json(kernel.variants));
    return object.json("models", models_json(kernel.models)).close();
}

std::string item_json(const Report::Pipeline &pipeline) {
    std::string stages;
    for (const Report::Pipeline::Stage &stage : pipeline.stages) {
        JsonObject object;
        object.add("line", long{stage.line}).add("width", stage.width).add("items_per_second", stage.items_per_second);
        object.add("busy", stage.busy).add("batched_calls", stage.batched_calls).add("launches", stage.launches);
        object.json("spans", points_json(stage.spans));
        stages += (stages.empty() ? "\n    " : ",\n    ") + object.close();
    }
    JsonObject object;
    object.add("file", pipeline.file).add("line", long{pipeline.line}).add("items", pipeline.items);
    object.add("seconds", pipeline.seconds).add("median_latency", pipeline.median_latency);
    object.add("worst_latency", pipeline.worst_latency).add("bottleneck", pipeline.bottleneck);
    return object.json("stages", "[" + stages + "]").close();
}

std::string item_json(const Report::Rank &rank) {
    std::string gpus;
    for (const std::string &name : rank.gpus) gpus += (gpus.empty() ? "" : ", ") + string_json(name);
    JsonObject object;
    object.add("node", rank.node)
        .add("threads", rank.threads)
        .json("gpus", "[" + gpus + "]")
        .add("peak_bytes", rank.peak_bytes);
    object.add("messages", rank.messages).add("bytes_sent", rank.bytes_sent).add("collectives", rank.collectives);
    return object.add("kernel_seconds", rank.kernel_seconds).add("waiting_seconds", rank.waiting_seconds).close();
}

std::string item_json(const Report::Switch &move) {
    JsonObject object;
    object.add("call", move.call).add("kernel", move.kernel).add("from", move.from).add("to", move.to);
    object.add("accumulated", move.accumulated).add("threshold", move.threshold);
    return object.add_unless_empty("reason", move.reason).add("seconds", move.seconds).close();
}

std::string item_json(const Report::Fusion &fusion) {
    std::string kernels;
    for (const std::string &name : fusion.kernels) kernels += (kernels.empty() ? "" : ", ") + string_json(name);
    JsonObject object;
    object.json("kernels", "[" + kernels + "]")
        .add("outcome", fusion.outcome)
        .add_unless_empty("device", fusion.device);
    object.add_unless_empty("reason", fusion.reason).add("launches", fusion.launches);
    return object.add("calls", fusion.calls).add("unstored", fusion.unstored).close();
}

std::string item_json(const Report::Movement &moved) {
    JsonObject object;
    object.add("cause", moved.cause).add("device", moved.device).add("call", moved.call);
    object.add_unless_empty("parameter", moved.parameter).add("file", moved.file).add("line", long{moved.line});
    object.add("count", moved.count).add("bytes", moved.bytes);
    return (moved.seconds > 0 ? object.add("seconds", moved.seconds) : object).close();
}

std::string item_json(const Report::Share &share) {
    JsonObject object;
    object.add("cause", share.cause).add_unless_empty("device", share.device).add_unless_empty("kernel", share.kernel);
    return object.add("joules", share.joules).close();
}

std::string item_json(const Report::Span &span) {
    JsonObject object;
    object.add("device", span.device).add("activity", span.activity).add_unless_empty("kernel", span.kernel);
    object.json("start", number_json(span.start, plotted_digits)).json("end", number_json(span.end, plotted_digits));
    object.json("busy", number_json(span.busy, plotted_digits)).add("count", span.count);
    if (span.lane > 0) object.add("lane", span.lane);
    return (span.bytes > 0 ? object.add("bytes", span.bytes) : object).close();
}

std::string item_json(const Report::Difference &difference) {
    return JsonObject().add("device", difference.device).json("points", points_json(difference.points)).close();
}

std::string prediction_json(const Report::Prediction &prediction) {
    return JsonObject().add("seconds", prediction.seconds).add("joules", prediction.joules).close();
}

std::string hindsight_json(const Report::Hindsight &hindsight) {
    JsonObject object, calls, others;
    for (const auto &[device, count] : hindsight.calls) calls.add(device, count);
    for (const Report::Prediction &other : hindsight.others) others.json(other.name, prediction_json(other));
    object.add("seconds", hindsight.seconds).add("joules", hindsight.joules).add("basis", "prediction");
    object.json("calls", calls.close()).json("others", others.close());
    if (hindsight.undisturbed) object.json("without_host_transfers", prediction_json(*hindsight.undisturbed));
    return object.close();
}

std::string array_json(const auto &items) {
    std::string json;
    for (const auto &item : items) json += (json.empty() ? "\n  " : ",\n  ") + item_json(item);
    return "[" + json + "]";
}

} // namespace

std::string string_json(std::string_view rest) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string json = "\"";
    for (std::size_t length = 0; !rest.empty(); rest.remove_prefix(std::max<std::size_t>(length, 1))) {
        const auto first = static_cast<unsigned char>(rest[0]);
        length = first < 0x80 ? 1 : sequence_length(rest);
        if (length == 0) {
            json += "\\ufffd";
        } else if (first < 0x20) {
            json += text("\\u00", hex.substr(first / 16, 1), hex.substr(first % 16, 1));
        } else {
            if (first == '"' || first == '\\') json += '\\';
            json += rest.substr(0, length);
        }
    }
    return json + '"';
}

std::string number_json(double value, int digits) {
    return std::isfinite(value) ? rounded_text(value, digits) : "null";
}

JsonObject &JsonObject::json(std::string_view key, std::string_view value) {
    members_ += text(members_.empty() ? "" : separator_, string_json(key), ": ", value);
    return *this;
}

std::string to_json(const Report &report) {
    JsonObject object(",\n ");
    object.add("version", long{report_version})
        .add("policy", report.policy)
        .add("objective", report.objective)
        .add("simulated", report.simulated)
        .json("profile", report.profile.empty() ? "null" : string_json(report.profile))
        .add("seconds", report.seconds)
        .add("joules", report.joules)
        .json("devices", array_json(report.devices))
        .json("kernels", array_json(report.kernels))
        .json("switches", array_json(report.switches))
        .add("switch_count", report.switch_count)
        .json("notes", array_json(report.notes))
        .json("fusions", array_json(report.fusions));
    if (!report.pipelines.empty()) object.json("pipelines", array_json(report.pipelines));
    if (!report.ranks.empty()) object.json("ranks", array_json(report.ranks));
    object.add_unless_empty("error", report.error);
    if (report.hindsight) object.json("hindsight", hindsight_json(*report.hindsight));
    object.json("movements", array_json(report.movements))
        .json("energy_by_cause", array_json(report.shares))
        .json("differences", array_json(report.differences))
        .json("timeline", array_json(report.timeline));
    return object.close() + "\n";
}

} // namespace sprat::runtime
