#include "reader.h"

#include "runtime/text.h"

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

namespace sprat::tools {
namespace {

using Json = nlohmann::ordered_json;
using runtime::Report;
using runtime::text;

constexpr std::size_t longest_name = 256, longest_text = 4096, most_members = 256, most_values = 4'000'000;

[[noreturn]] void fail(const std::string &place, const auto &...words) {
    throw std::runtime_error(text(place, ": error: ", words...));
}

void append_utf8(std::string &to, unsigned code) {
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    to += static_cast<char>(more == 0 ? code : (0xff80 >> more & 0xff) | code >> 6 * more);
    for (int byte = more; byte-- > 0;) to += static_cast<char>(0x80 | (code >> 6 * byte & 0x3f));
}

/// UTF-16 shows by its byte order mark, or by the zero byte in its first character.
std::string as_utf8(std::string_view bytes) {
    const bool little = bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[0] != 0 && bytes[1] == 0);
    const bool big = bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0 && bytes[1] != 0);
    if (!little && !big) return std::string(bytes);
    const auto unit = [&](std::size_t at) -> unsigned {
        return static_cast<unsigned char>(bytes[at + little]) << 8 | static_cast<unsigned char>(bytes[at + big]);
    };
    std::string converted;
    for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
        unsigned code = unit(at);
        if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37)
            code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at += 2) & 0x3ff));
        append_utf8(converted, code >> 11 == 0x1b ? 0xfffd : code);
    }
    return converted;
}

std::string line_of(const std::string &name, std::string_view json, std::size_t offset) {
    return text(name, ":", 1 + std::ranges::count(json.substr(0, offset), '\n'));
}

/// Turns away what would make the parser slow or its result deep, and what it would take for the end of the text.
void check_shape(std::string_view json, const std::string &name) {
    std::vector<std::size_t> members; // of each open bracket
    std::size_t values = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < json.size(); ++at) {
        const char c = json[at];
        if (c == '\0') fail(line_of(name, json, at), "this is not text; a report is a JSON file");
        if (quoted && c == '\\') ++at;
        if (c == '"') quoted = !quoted;
        if (quoted) continue;
        if (c == '{' || c == '[') members.push_back(0);
        if (members.empty()) continue;
        if (members.size() > deepest_report)
            fail(line_of(name, json, at), "a report nests at most ", deepest_report, " deep; is this the right file?");
        if (c == ':' && ++members.back() > most_members)
            fail(line_of(name, json, at), "an object has at most ", most_members, " fields; is this the right file?");
        if ((c == ',' || c == '[' || c == '{') && ++values > most_values)
            fail(name, "a report holds at most ", most_values, " values; is this the right file?");
        if (c == '}' || c == ']') members.pop_back();
    }
}

Json parse_json(std::string_view json, const std::string &name) {
    while (json.starts_with("\xef\xbb\xbf")) json.remove_prefix(3);
    const std::size_t first = json.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos)
        fail(name, "the file is empty; a program writes its report when it exits, and none if it is killed");
    if (json[first] != '{')
        fail(name, "this is not a SPRAT report, which is the JSON object that SPRAT_REPORT=run.json writes");
    check_shape(json, name);
    try {
        return Json::parse(json);
    } catch (const Json::parse_error &error) {
        if (error.byte > json.size()) fail(name, "the report is cut off: the file ends before its last '}'");
        std::string_view why = error.what();
        why.remove_prefix(why.find(" - ") == std::string_view::npos ? 0 : why.find(" - ") + 3);
        fail(line_of(name, json, error.byte - 1), "this is not valid JSON: ", why.substr(0, why.find("; last read")));
    } catch (const Json::out_of_range &) {
        fail(name, "a number is too large for a report");
    }
}

/// A value, with the way to it for messages. An absent one reads as empty unless it is `required`.
class Field {
public:
    Field(const Json *json, const std::string &file, std::string path)
        : json_(json), file_(file), path_(std::move(path)) {}

    [[nodiscard]] bool present() const { return json_ && !json_->is_null(); }

    Field operator[](const std::string &key) const {
        expect(!present() || json_->is_object(), "an object");
        return {present() && json_->contains(key) ? &json_->at(key) : nullptr, file_,
                path_.empty() ? printable(key, longest_name) : text(path_, ".", printable(key, longest_name))};
    }

    [[nodiscard]] Field required(const std::string &key) const {
        Field field = (*this)[key];
        if (!field.json_) fail(file_, "the field '", field.path_, "' is missing");
        return field;
    }

    /// A figure that could not be worked out is written as null.
    [[nodiscard]] double number() const {
        if (!present()) return json_ ? NAN : 0;
        expect(json_->is_number(), "a number");
        return json_->get<double>();
    }

    [[nodiscard]] double amount() const {
        expect(!(number() < 0), "a number that is not negative");
        return number();
    }

    [[nodiscard]] std::optional<double> if_any() const { return present() ? std::optional(number()) : std::nullopt; }

    [[nodiscard]] long count(double most = 9e18) const {
        expect(number() >= 0 && number() <= most && number() == std::floor(number()), "a count");
        return json_ ? json_->get<long>() : 0;
    }

    [[nodiscard]] int line() const { return static_cast<int>(count(2e9)); }

    [[nodiscard]] bool flag() const {
        expect(!json_ || json_->is_boolean(), "true or false");
        return json_ && json_->get<bool>();
    }

    [[nodiscard]] std::string words(std::size_t longest = longest_text) const {
        expect(!present() || json_->is_string(), "text in quotes");
        return present() ? printable(json_->get_ref<const std::string &>(), longest) : "";
    }

    [[nodiscard]] std::string name() const { return words(longest_name); }

    template <class T> [[nodiscard]] std::vector<T> list(T (*read)(const Field &)) const {
        expect(!present() || json_->is_array(), "a list");
        std::vector<T> items;
        for (std::size_t i = 0; present() && i < json_->size(); ++i)
            items.push_back(read(Field(&(*json_)[i], file_, text(path_, "[", i, "]"))));
        return items;
    }

    void for_each_member(const std::function<void(const std::string &, const Field &)> &visit) const {
        expect(!present() || json_->is_object(), "an object");
        if (!present()) return;
        for (const auto &member : json_->items()) visit(printable(member.key(), longest_name), (*this)[member.key()]);
    }

    void expect(bool holds, const char *what) const {
        if (!holds) fail(file_, "the field '", path_, "' must be ", what);
    }

private:
    /// A terminal would obey control characters.
    static std::string printable(std::string_view raw, std::size_t longest) {
        while (longest < raw.size() && (raw[longest] & 0xc0) == 0x80) --longest;
        std::string shown = text(raw.substr(0, longest), raw.size() > longest ? "..." : "");
        for (std::size_t i = 0; i < shown.size(); ++i) {
            const auto c = static_cast<unsigned char>(shown[i]);
            if (c < ' ' || c == 0x7f) shown[i] = ' ';
            if (c == 0xc2 && static_cast<unsigned char>(shown[i + 1]) < 0xa0) shown.replace(i, 2, " ");
        }
        return shown;
    }

    const Json *json_;
    const std::string &file_;
    std::string path_;
};

template <std::size_t Size> std::array<double, Size> read_point(const Field &field) {
    const std::vector<double> numbers = field.list(+[](const Field &number) { return number.number(); });
    field.expect(numbers.size() >= Size, Size == 2 ? "a list of two numbers" : "a list of three numbers");
    std::array<double, Size> point{};
    std::copy_n(numbers.begin(), Size, point.begin());
    return point;
}

Report::Device read_device(const Field &field) {
    return {field.required("name").name(),     field["opened"].flag(),
            field.required("joules").amount(), field.required("energy_source").name(),
            field["bytes_in"].count(),         field["bytes_out"].count(),
            field["peak_bytes"].count(),       field["metered_joules"].if_any()};
}

std::vector<Report::Kernel::Use> read_uses(const Field &field) {
    std::vector<Report::Kernel::Use> uses;
    field.required("calls").for_each_member([&](const std::string &device, const Field &calls) {
        uses.push_back(
            {device, calls.count(), field.required("seconds")[device].amount(), field["watts"][device].if_any()});
    });
    return uses;
}

Report::Kernel::Variant read_variant(const Field &field) { return {field.required("name").name(), read_uses(field)}; }

Report::Kernel read_kernel(const Field &field) {
    Report::Kernel kernel{field.required("name").name(), field["file"].words(), field["line"].line(), read_uses(field)};
    kernel.variants = field["variants"].list(read_variant);
    field["models"].for_each_member([&](const std::string &device, const Field &model) {
        kernel.models.push_back({device, model["watts"].number(), model["samples"].list(read_point<2>),
                                 model["fitted"].list(read_point<2>)});
    });
    return kernel;
}

Report::Switch read_switch(const Field &field) {
    return {field.required("call").count(), field["kernel"].name(),        field.required("from").name(),
            field.required("to").name(),    field["accumulated"].number(), field["threshold"].number(),
            field["reason"].words(),        field["seconds"].number()};
}

Report::Pipeline::Stage read_stage(const Field &field) {
    return {field["line"].line(),
            field["width"].count(),
            field["items_per_second"].number(),
            field["busy"].number(),
            field["batched_calls"].count(),
            field["launches"].count(),
            field["spans"].list(read_point<3>)};
}

Report::Pipeline read_pipeline(const Field &field) {
    return {field["file"].words(),
            field["line"].line(),
            field["items"].count(),
            field["seconds"].number(),
            field["median_latency"].number(),
            field["worst_latency"].number(),
            field["bottleneck"].count(),
            field["stages"].list(read_stage)};
}

Report::Rank read_rank(const Field &field) {
    return {field["node"].name(),
            field["threads"].count(),
            field["gpus"].list(+[](const Field &gpu) { return gpu.name(); }),
            field["peak_bytes"].count(),
            field["messages"].count(),
            field["bytes_sent"].count(),
            field["collectives"].count(),
            field["kernel_seconds"].number(),
            field["waiting_seconds"].number()};
}

Report::Fusion read_fusion(const Field &field) {
    return {field["kernels"].list(+[](const Field &kernel) { return kernel.name(); }),
            field["outcome"].name(),
            field["device"].name(),
            field["reason"].words(),
            field["launches"].count(),
            field["calls"].count(),
            field["unstored"].count()};
}

Report::Hindsight read_hindsight(const Field &field) {
    Report::Hindsight hindsight{field.required("seconds").amount(), field.required("joules").amount()};
    field["calls"].for_each_member(
        [&](const std::string &device, const Field &calls) { hindsight.calls.emplace_back(device, calls.count()); });
    field["others"].for_each_member([&](const std::string &name, const Field &other) {
        hindsight.others.push_back({name, other.required("seconds").amount(), other.required("joules").amount()});
    });
    if (const Field ideal = field["without_host_transfers"]; ideal.present())
        hindsight.undisturbed = {"", ideal.required("seconds").amount(), ideal.required("joules").amount()};
    return hindsight;
}

Report::Movement read_movement(const Field &field) {
    return {field["cause"].name(),     field["device"].name(),  field["call"].name(),
            field["parameter"].name(), field["file"].words(),   field["line"].line(),
            field["count"].count(),    field["bytes"].amount(), field["seconds"].amount()};
}

Report::Share read_share(const Field &field) {
    return {field["cause"].name(), field["device"].name(), field["kernel"].name(), field["joules"].number()};
}

Report::Span read_span(const Field &field) {
    return {field["device"].name(), field["activity"].name(), field["kernel"].name(), field["start"].number(),
            field["end"].number(),  field["busy"].number(),   field["count"].count(), field["bytes"].amount()};
}

Report::Difference read_difference(const Field &field) {
    return {field["device"].name(), field["points"].list(read_point<3>)};
}

void check_identity(const Json &json, const std::string &name) {
    if (json.contains("traceEvents"))
        fail(name, "this is a trace, for a viewer such as Perfetto; a report is what SPRAT_REPORT writes");
    if (!json.contains("version") || !(json.contains("policy") || json.contains("kernels")))
        fail(name, "this is not a SPRAT report: it lacks 'version', or 'policy' and 'kernels'");
    const Field version = Field(&json, name, "")["version"];
    version.expect(version.count() > 0, "1 or more");
    if (version.count() > runtime::report_version)
        fail(name, "this report is of version ", version.count(), ", and this sprat reads up to version ",
             runtime::report_version, "; use the sprat that came with the program's compiler");
}

} // namespace

Report parse_report(std::string_view bytes, const std::string &name) {
    if (bytes.size() > largest_report)
        fail(name, "a report holds at most ", largest_report >> 20, " MiB; is this the right file?");
    const Json json = parse_json(as_utf8(bytes), name);
    check_identity(json, name);
    const Field top(&json, name, "");
    Report report{.policy = top.required("policy").name(),
                  .objective = top.required("objective").name(),
                  .profile = top["profile"].words(),
                  .simulated = top.required("simulated").flag(),
                  .seconds = top.required("seconds").amount(),
                  .joules = top.required("joules").amount(),
                  .devices = top.required("devices").list(read_device),
                  .kernels = top.required("kernels").list(read_kernel),
                  .switches = top.required("switches").list(read_switch),
                  .notes = top["notes"].list(+[](const Field &note) { return note.words(); }),
                  .fusions = top["fusions"].list(read_fusion),
                  .error = top["error"].words(),
                  .movements = top["movements"].list(read_movement),
                  .shares = top["energy_by_cause"].list(read_share),
                  .differences = top["differences"].list(read_difference),
                  .timeline = top["timeline"].list(read_span),
                  .pipelines = top["pipelines"].list(read_pipeline),
                  .ranks = top["ranks"].list(read_rank)};
    top["devices"].expect(report.devices.size() <= most_members, "a list of at most 256");
    top["differences"].expect(report.differences.size() <= most_members, "a list of at most 256");
    report.switch_count = std::max<long>(top["switch_count"].count(), std::ssize(report.switches));
    if (top["hindsight"].present()) report.hindsight = read_hindsight(top["hindsight"]);
    return report;
}

Report load_report(const std::string &path) {
    const bool piped = path == "-";
    const std::string name = piped ? "standard input" : path;
    std::FILE *file = piped ? stdin : std::fopen(path.c_str(), "rbe");
    if (!file) fail(name, "cannot read the report: ", std::strerror(errno));
    std::string bytes;
    std::array<char, 1 << 16> block{};
    while (bytes.size() <= largest_report && !std::feof(file) && !std::ferror(file))
        bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file));
    const int error = std::ferror(file) ? errno : 0;
    if (!piped) std::fclose(file);
    if (error != 0) fail(name, "cannot read the report: ", std::strerror(error));
    return parse_report(bytes, name);
}

} // namespace sprat::tools
