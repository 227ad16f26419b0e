#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace sprat::runtime {

constexpr int report_version = 1, trace_version = 1;

/// What a run did, what it cost, and why. docs/report.md gives the meaning of each field.
struct Report {
    struct Device {
        std::string name;
        bool opened = false;
        double joules = 0;
        std::string energy_source;
        long bytes_in = 0, bytes_out = 0, peak_bytes = 0;
        std::optional<double> metered_joules;
    };

    struct Model {
        using Point = std::array<double, 2>; ///< a length and its seconds
        std::string device;
        double watts = 0;
        std::vector<Point> samples, fitted;
    };

    struct Kernel {
        struct Use {
            std::string device;
            long calls = 0;
            double seconds = 0;
            std::optional<double> watts;
        };
        struct Variant {
            std::string name;
            std::vector<Use> uses;
        };
        std::string name, file;
        int line = 0;
        std::vector<Use> uses; ///< one for each device
        std::vector<Model> models;
        std::vector<Variant> variants;
    };

    struct Switch {
        long call = 0;
        std::string kernel, from, to;
        double accumulated = 0, threshold = 0;
        std::string reason; ///< empty if the rule decided
        double seconds = 0;
    };

    /// Calls that ran together, or why some did not.
    struct Fusion {
        std::vector<std::string> kernels;
        std::string outcome, device, reason;
        long launches = 0, calls = 0, unstored = 0;
    };

    struct Pipeline {
        struct Stage {
            int line = 0;
            long width = 1;
            double items_per_second = 0, busy = 0;
            long batched_calls = 0, launches = 0;
            std::vector<std::array<double, 3>> spans; ///< start, end, and busy time over the width
        };
        std::string file;
        int line = 0;
        long items = 0;
        double seconds = 0, median_latency = 0, worst_latency = 0;
        long bottleneck = 0;
        std::vector<Stage> stages; ///< the first is the source
    };

    struct Rank {
        std::string node;
        long threads = 0;
        std::vector<std::string> gpus;
        long peak_bytes = 0, messages = 0, bytes_sent = 0, collectives = 0;
        double kernel_seconds = 0, waiting_seconds = 0;
    };
    struct Prediction {
        std::string name;
        double seconds = 0, joules = 0;
    };

    struct Hindsight {
        double seconds = 0, joules = 0;
        std::vector<std::pair<std::string, long>> calls; ///< on each device
        std::vector<Prediction> others;
        std::optional<Prediction> undisturbed; ///< were there no transfers for the host's sake
    };

    struct Movement {
        std::string cause, device, call, parameter, file;
        int line = 0;
        long count = 0;
        double bytes = 0, seconds = 0;
    };

    /// A part of the run's energy.
    struct Share {
        std::string cause, device, kernel;
        double joules = 0;
    };

    struct Span {
        std::string device, activity, kernel;
        double start = 0, end = 0, busy = 0;
        long count = 0;
        double bytes = 0;
        long lane = 0; ///< from 1, for calls that ran beside others
    };

    struct Difference {
        using Point = std::array<double, 3>; ///< a time, the accumulated difference and its threshold
        std::string device;
        std::vector<Point> points;
    };

    std::string policy, objective, profile;
    bool simulated = false;
    double seconds = 0, joules = 0;
    std::vector<Device> devices;
    std::vector<Kernel> kernels;
    std::vector<Switch> switches; ///< the first ones, if there were very many
    long switch_count = 0;
    std::vector<std::string> notes;
    std::vector<Fusion> fusions;
    std::string error; ///< the run-time error that ended the run, if any

    std::optional<Hindsight> hindsight;
    std::vector<Movement> movements;
    std::vector<Share> shares;
    std::vector<Difference> differences;
    std::vector<Span> timeline;
    std::vector<Span> fine_timeline; ///< for the trace alone
    std::vector<Pipeline> pipelines;
    std::vector<Rank> ranks; ///< if there are several
};

std::string to_json(const Report &report);
std::string to_trace(const Report &report);
std::string to_table(const Report &report, long most_switches = 20);

/// What the report's objective makes of a time and an energy.
double cost_of(const Report &report, double seconds, double joules);

std::string joules_text(double joules);
/// Whether the totals were measured, estimated or simulated.
std::string basis_of(const Report &report);
std::string reason_for(const Report &report, const Report::Switch &move);
std::string fusion_text(const Report::Fusion &fusion);
std::string pipeline_text(const Report::Pipeline &pipeline);
std::string stage_name(const Report::Pipeline &pipeline, const Report::Pipeline::Stage &stage);
/// A heading, and a row for each stage.
std::vector<std::vector<std::string>> stage_rows(const Report::Pipeline &pipeline);
/// Likewise for the ranks, of which it leaves out some if there are many.
std::vector<std::vector<std::string>> rank_rows(const Report &report);
/// A warning if the models miss the cost of the run itself by much, and otherwise nothing.
std::string doubt_on_predictions(const Report &report);
/// One of hindsight's `others`, in words.
std::string placement_name(const Report &report, const std::string &name);
/// What the programmer could change, with the source line of each.
std::vector<std::string> advice_for(const Report &report);

/// Rows of cells in aligned columns; the first `left` columns are text and the others numbers.
std::string aligned(const std::vector<std::vector<std::string>> &rows, std::size_t left);

/// The file for a JSON report or a trace. It is opened at the start, so that a bad path costs no run, and so that the
/// program may change its directory.
class ReportFile {
public:
    /// Throws energy::SettingError, which names `variable`.
    explicit ReportFile(std::string path, const char *variable = "SPRAT_REPORT");
    ReportFile(const ReportFile &) = delete;
    ReportFile &operator=(const ReportFile &) = delete;
    ~ReportFile();

    /// Replaces the file's contents. Throws energy::SettingError.
    void write(std::string_view contents) const;
    /// Whether each would replace what the other wrote.
    [[nodiscard]] bool collides_with(const ReportFile &other) const;

private:
    [[noreturn]] void fail() const;

    std::string path_;
    const char *variable_;
    int descriptor_;
};

} // namespace sprat::runtime
