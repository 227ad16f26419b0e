#pragma once

#include "energy/units.h"
#include "runtime/accounts/history.h"
#include "runtime/reporting/report.h"

#include <map>
#include <mutex>

namespace sprat::runtime {

/// Any number of times, in little room. The median is right to within 3%.
class Latencies {
public:
    void add(energy::Seconds time);
    void add(const Latencies &others);

    [[nodiscard]] double median() const;
    [[nodiscard]] double worst() const { return worst_; }

private:
    std::map<long, long> counts_; ///< by logarithm
    double worst_ = 0;
};

/// What one or more runs of a pipeline did.
struct PipelineTally {
    struct Stage {
        int line = 0;
        long width = 1;
        energy::Seconds busy;
        long batched_calls = 0, launches = 0;
        Condensed<History::Span> spans{512};
    };

    std::string file;
    int line = 0;
    long items = 0;
    energy::Seconds time;
    Latencies latencies;
    std::vector<Stage> stages;
};

/// Any thread may use it.
class PipelineLog {
public:
    void add(const PipelineTally &run);
    [[nodiscard]] std::vector<Report::Pipeline> entries();

private:
    std::mutex mutex_;
    std::vector<PipelineTally> tallies_;
};

} // namespace sprat::runtime
