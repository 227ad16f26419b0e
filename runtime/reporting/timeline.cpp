// What each device did when, from the journal's spans.

#include "runtime/reporting/explanation.h"

namespace sprat::runtime {
namespace {

using Activity = History::Activity;
using Spans = std::vector<History::Span>;
using Tracks = std::array<Spans, History::activities>;

Spans &track(Tracks &tracks, Activity activity) { return tracks[static_cast<int>(activity)]; }

/// The host's clock shows only when a real GPU's kernels were launched. Each ran when the one before it was done, and
/// was over when the host next had data back. Together they took the time that the ledger has.
void follow_queue(Tracks &tracks, const Report &report, const Retrospect &run, int device) {
    Spans &kernels = track(tracks, Activity::Kernels), &fetches = track(tracks, Activity::Outwards);
    double expected = 0, actual = 0;
    for (const History::Span &span : kernels) expected += span.expected;
    for (const Report::Kernel &kernel : report.kernels) actual += kernel.uses[device].seconds;
    for (const auto &lane : run.history.devices[device].jobs)
        for (const History::Span &span : lane.items()) expected += span.busy;
    const double scale = expected > 0 ? actual / expected : 0;

    // A fetch first waits for the queue, and that is not the link's time.
    std::vector<double> asked;
    for (History::Span &fetch : fetches) {
        asked.push_back(fetch.start);
        const double own = run.link_time(device, fetch.bytes, static_cast<double>(fetch.count)).value();
        fetch.busy = std::min(fetch.busy, own);
        if (fetch.count == 1) fetch.start = fetch.end - fetch.busy;
    }

    double free_at = 0;
    for (History::Span &span : kernels) {
        const std::size_t next = std::ranges::lower_bound(asked, span.end) - asked.begin();
        const double deadline = next < fetches.size() ? fetches[next].end - fetches[next].busy : report.seconds;
        span.start = std::max(span.start, free_at);
        free_at = span.end = std::max({span.start, span.end, std::min(span.start + span.expected * scale, deadline)});
        span.busy = std::min(span.expected * scale, span.end - span.start);
    }
}

} // namespace

std::vector<Report::Span> timeline_of(const Report &report, const Retrospect &run, std::size_t most) {
    constexpr std::array<const char *, History::activities> names{"kernels", "in", "out", "opening", "closing"};
    std::vector<Report::Span> timeline;
    for (int device = 0; device < run.machine.size(); ++device) {
        Tracks tracks;
        std::ranges::transform(run.history.devices[device].tracks, tracks.begin(),
                               [](const auto &kept) { return kept.items(); });
        if (device != host && !report.simulated) follow_queue(tracks, report, run, device);
        const auto add = [&](const Spans &spans, const char *activity, long lane, std::size_t most_here) {
            Condensed<History::Span> condensed(most_here);
            for (const History::Span &span : spans) condensed.add(span);
            for (const History::Span &span : condensed.items())
                timeline.push_back({run.machine[device].name, activity, span.kernel ? span.kernel->name : "",
                                    span.start, span.end, span.busy, span.count, span.bytes, lane});
        };
        for (int activity = 0; activity < History::activities; ++activity)
            add(tracks[activity], names[activity], 0, most);
        const auto &jobs = run.history.devices[device].jobs;
        for (long lane = 0; lane < std::ssize(jobs); ++lane)
            add(jobs[lane].items(), "kernels", lane + 1, std::max(most / jobs.size(), most / 16));
    }
    return timeline;
}

} // namespace sprat::runtime
