#pragma once

#include "runtime/accounts/call_log.h"

#include <array>
#include <map>
#include <string>
#include <tuple>

namespace sprat::runtime {

/// What a journal has kept. Its size depends on the program's text and the machine, not on how long the run was.
class History {
public:
    static constexpr std::size_t most_spans = 16'384, most_differences = 1024, most_arrivals = 32'768,
                                 samples_per_size = 6;

    enum class Activity { Kernels, Inwards, Outwards, Opening, Closing };
    static constexpr int activities = 5;

    /// One piece of work, or several neighbours, on the host's clock.
    struct Span {
        double start = 0, end = 0, busy = 0;
        long count = 1;
        const KernelRecord *kernel = nullptr; ///< null if there were several
        double expected = 0, bytes = 0;       ///< totals; `expected` is the seconds that the models then gave

        void absorb(const Span &next);
    };

    /// The highest that an accumulated difference stood over some time, and its threshold then.
    struct Difference {
        double start = 0, end = 0;
        double accumulated = 0, threshold = 0;

        void absorb(const Difference &next);
    };

    struct Device {
        std::vector<Condensed<Span>> tracks{activities, Condensed<Span>(most_spans)};
        std::vector<Condensed<Span>> jobs; ///< calls that ran beside others, for each Lane
        Condensed<Difference> differences{most_differences};
    };

    /// `HostOnCpu` moved nothing, but would have if the kernels had run on a GPU.
    enum class Cause { Host, Kernel, Overlap, Exit, HostOnCpu };

    /// The line of the program that the runtime is working for.
    struct Errand {
        Cause cause = Cause::Kernel;
        SpratSite site{};
        const char *call = "";
        double start = 0;
    };

    /// All the data that one line had moved or copied on one device.
    struct Movement {
        Cause cause = Cause::Kernel;
        std::string call, parameter, file;
        int line = 0, device = 0;
        long count = 0;
        double bytes = 0;
    };

    /// The latest timings at one size.
    struct Samples {
        std::array<std::pair<long, double>, samples_per_size> latest{}; ///< length and seconds
        std::size_t count = 0;
    };

    explicit History(int device_count) : devices(device_count) {}

    /// Gives `span` the time from the mark until `now`, and moves the mark on.
    void add(int device, Activity activity, double now, Span span);
    /// Counts `bytes` against the errand.
    void add(int device, Cause cause, const char *parameter, long bytes);

    double mark = 0; ///< when the latest entry ended
    Errand errand;

    std::vector<Device> devices;
    std::vector<Movement> movements;
    std::map<std::tuple<const KernelRecord *, int, int>, Samples> samples; ///< by kernel, device and size
    CallLog calls;
    std::vector<std::pair<long, double>> arrivals; ///< the first calls that changed processor, and when they began
    int latest_device = 0;
    long calls_begun = 0; ///< empty ones too, as the report counts them

private:
    std::map<std::tuple<const char *, int, const char *, const char *, int>, std::size_t> movement_index_;
};

} // namespace sprat::runtime
