// One report for all ranks.
#pragma once

#include "runtime/ranks/job.h"
#include "runtime/reporting/report.h"

namespace sprat::runtime {

/// What one rank adds to it.
struct RankReport {
    Report report; ///< its totals, devices, kernels and notes
    Report::Rank rank;
    std::uint64_t node = 0, gpus = 0; ///< as in Job::Seat
    std::vector<double> idle_watts;   ///< of each device
    double cpu_busy_watts = 0;
};

/// Makes rank 0's own report that of them all. What ranks share of a node is counted once.
void join_reports(Report &report, std::span<const RankReport> ranks);

/// All ranks call it. `settings` is null on one whose runtime never started.
void gather_report(Job &job, Report &report, const Settings *settings);

} // namespace sprat::runtime
