#include "runtime/accounts/pipeline_log.h"

#include <algorithm>
#include <cmath>

namespace sprat::runtime {
namespace {

constexpr double bins_in_octave = 16;

} // namespace

void Latencies::add(energy::Seconds time) {
    ++counts_[std::lround(std::log2(std::max(time.value(), 1e-9)) * bins_in_octave)];
    worst_ = std::max(worst_, time.value());
}

void Latencies::add(const Latencies &others) {
    for (const auto &[bin, count] : others.counts_) counts_[bin] += count;
    worst_ = std::max(worst_, others.worst_);
}

double Latencies::median() const {
    long total = 0, below = 0;
    for (const auto &[bin, count] : counts_) total += count;
    for (const auto &[bin, count] : counts_) {
        below += count;
        if (2 * below >= total) return std::min(std::exp2(static_cast<double>(bin) / bins_in_octave), worst_);
    }
    return 0;
}

void PipelineLog::add(const PipelineTally &run) {
    const std::lock_guard lock(mutex_);
    const auto sum = std::ranges::find_if(tallies_, [&](const PipelineTally &tally) {
        return tally.line == run.line && tally.file == run.file &&
               std::ranges::equal(tally.stages, run.stages, {}, &PipelineTally::Stage::width,
                                  &PipelineTally::Stage::width);
    });
    if (sum == tallies_.end()) return tallies_.push_back(run);
    sum->items += run.items;
    sum->time += run.time;
    sum->latencies.add(run.latencies);
    for (std::size_t i = 0; i < run.stages.size(); ++i) {
        sum->stages[i].busy += run.stages[i].busy;
        sum->stages[i].batched_calls += run.stages[i].batched_calls;
        for (const History::Span &span : run.stages[i].spans.items()) sum->stages[i].spans.add(span);
        sum->stages[i].launches += run.stages[i].launches;
    }
}

std::vector<Report::Pipeline> PipelineLog::entries() {
    const std::lock_guard lock(mutex_);
    std::vector<Report::Pipeline> entries;
    for (const PipelineTally &tally : tallies_) {
        Report::Pipeline pipeline{
            tally.file, tally.line, tally.items, tally.time.value(), tally.latencies.median(), tally.latencies.worst()};
        for (const PipelineTally::Stage &stage : tally.stages) {
            const double each = std::max(stage.busy.value(), 1e-9) / static_cast<double>(stage.width);
            pipeline.stages.push_back({stage.line, stage.width, static_cast<double>(tally.items) / each,
                                       each / std::max(pipeline.seconds, each), stage.batched_calls, stage.launches});
            for (const History::Span &span : stage.spans.items())
                pipeline.stages.back().spans.push_back({span.start, span.end, span.busy});
        }
        pipeline.bottleneck =
            std::ranges::max_element(pipeline.stages, {}, &Report::Pipeline::Stage::busy) - pipeline.stages.begin();
        entries.push_back(pipeline);
    }
    return entries;
}

} // namespace sprat::runtime
