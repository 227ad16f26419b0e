// What the report and the trace say of a run, beyond its totals.

#include "fake_cuda.h"
#include "runtime/accounts/history.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace sprat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The figures that placement is given agree with the simulated truth, so that predictions can be checked against runs.
constexpr const char *traced_machine = R"(
base_watts = 30
cpu = {idle_watts = 20, busy_watts = 120}
gpu = {idle_watts = 10, open_watts = 30, busy_watts = 200, transfer_watts = 50, open_seconds = 0.1, link_bytes_per_second = 1e7}
[simulation]
cpu = {launch_seconds = 1e-6, element_seconds = 1e-6}
[simulation.gpu]
open_seconds = 0.07
close_seconds = 0.03
launch_seconds = 1e-4
element_seconds = 1e-8
link_seconds = 1e-5
link_bytes_per_second = 1e7
)";

const SpratKernel tiny_mix = renamed(mix, "tiny_mix");

Settings traced(Policy policy, const char *profile = traced_machine) {
    Settings settings = settings_for(policy, profile, 1);
    settings.trace_path = "trace.json";
    return settings;
}

/// Twice over: sweeps of a large stream, then calls on a tiny one that the host looks at.
Report two_phases(Policy policy) {
    Program program(traced(policy), find_hardware(traced(policy)));
    const SpratStream large = program.counting({4000}), tiny = program.counting({4});
    for (int round = 0; round < 2; ++round) {
        for (int call = 0; call < 100; ++call) program.call(mix, {Word{1}, large, large});
        for (int call = 0; call < 1500; ++call) {
            program.call(tiny_mix, {Word{1}, tiny, tiny});
            Word value = 0;
            program.runtime.get(tiny, Longs{0}, &value, {"look.sprat", 31});
        }
    }
    program.values(large);
    return program.runtime.finish();
}

const Report::Prediction &predicted(const Report &report, const std::string &name) {
    const auto &others = report.hindsight.value().others;
    return others.at(std::ranges::find(others, name, &Report::Prediction::name) - others.begin());
}

TEST(Condensed, CoversTenMillionItemsWithFew) {
    Condensed<History::Span> spans(64);
    for (double start = 0; start < 1e7; ++start) spans.add({start, start + 0.5, 0.5});
    ASSERT_LT(spans.items().size(), 64U);
    long count = 0;
    for (const History::Span &span : spans.items()) {
        EXPECT_EQ(span.start, count);
        EXPECT_LE(span.count, 1e7 / 16);
        EXPECT_EQ(span.busy, 0.5 * span.count);
        count += span.count;
    }
    EXPECT_EQ(count, 10'000'000);
}

TEST(Journal, IsKeptOnlyWhenAskedFor) {
    Settings settings = settings_for(Policy::Cpu, traced_machine);
    settings.report_table = false;
    Program program(settings, find_hardware(settings));
    program.call(move, {program.alloc({9}), program.alloc({9})});
    EXPECT_THAT(program.runtime.finish().timeline, IsEmpty());
}

TEST(Journal, HindsightForetellsRunsOnFixedProcessorsAndBeatsBoth) {
    const Report cpu = two_phases(Policy::Cpu), gpu = two_phases(Policy::Gpu), mixed = two_phases(Policy::Aed);
    EXPECT_NEAR(predicted(cpu, "cpu").joules / cpu.joules, 1, 0.01);
    EXPECT_NEAR(predicted(gpu, "gpu0").joules / gpu.joules, 1, 0.03);
    EXPECT_NEAR(predicted(mixed, "cpu").seconds / cpu.seconds, 1, 0.03);
    EXPECT_NEAR(predicted(mixed, "gpu0").seconds / gpu.seconds, 1, 0.03);
    EXPECT_NEAR(predicted(mixed, "run").joules / mixed.joules, 1, 0.03);

    // Opening, the large stream's two crossings and 200 sweeps on the GPU, and the tiny calls on the CPU.
    const double best = 0.1 + 2 * (1e-5 + 16000 / 1e7) + 200 * (1e-4 + 4000 * 1e-8) + 3000 * 5e-6;
    EXPECT_NEAR(mixed.hindsight->seconds / best, 1, 0.02);
    EXPECT_THAT(mixed.hindsight->calls, ElementsAre(std::pair("cpu", 3000), std::pair("gpu0", 200)));
}

TEST(Journal, TheTimelineAndTheCausesAddUpToTheTotals) {
    const Report report = two_phases(Policy::Aed);
    double busy = 0, bytes = 0, joules = 0;
    long calls = 0;
    for (const Report::Span &span : report.timeline) {
        busy += span.busy, bytes += span.bytes;
        if (span.activity == "kernels") calls += span.count;
    }
    for (const Report::Share &share : report.shares) joules += share.joules;
    EXPECT_LT(report.timeline.size(), 1200U);
    EXPECT_EQ(calls, 3200);
    EXPECT_NEAR(busy, report.seconds, 1e-9); // a simulated machine does one thing at a time
    EXPECT_EQ(bytes, report.devices[1].bytes_in + report.devices[1].bytes_out);
    EXPECT_NEAR(joules, report.joules, 1e-9);
    EXPECT_NEAR(report.shares.back().joules, 30 * report.seconds, 1e-9);

    const Report::Switch &first = report.switches.at(0);
    EXPECT_NEAR(first.seconds, first.call * 4001e-6, 1e-9);
    double highest = 0;
    for (const auto &[time, accumulated, threshold] : report.differences.back().points)
        if (time <= first.seconds) highest = std::max(highest, accumulated);
    EXPECT_EQ(highest, first.accumulated);
}

TEST(Journal, AdviceNamesTheLineThatForcesTransfers) {
    EXPECT_THAT(advice_for(two_phases(Policy::Cpu)), IsEmpty()); // the tiny calls belong on the CPU anyway
    EXPECT_THAT(advice_for(two_phases(Policy::Gpu)),
                ElementsAre(HasSubstr("look.sprat:31: streamGet crossed gpu0's link 3000 times (12 kB")));
}

TEST(Journal, AdviceNamesTheLineThatKeepsARunOffTheGpu) {
    Program program(traced(Policy::Cpu), find_hardware(traced(Policy::Cpu)));
    const SpratStream a = program.alloc({40'000});
    Words values(40'000);
    for (int call = 0; call < 20; ++call) {
        program.call(mix, {Word{1}, a, a});
        program.runtime.write(a, values.data(), SPRAT_SIZE_UNKNOWN, {"plot.sprat", 5});
    }
    EXPECT_THAT(advice_for(program.runtime.finish()),
                ElementsAre(HasSubstr("plot.sprat:5: streamWrite would have crossed a GPU's link 20 times (3.2 MB)")));
}

TEST(Journal, AdviceNamesTheParameterThatOverlapHasCopied) {
    Program program;
    const SpratStream a = program.counting({1000});
    for (int call = 0; call < 10; ++call) {
        program.call(move, {program.view(a, {0, 100}), program.view(a, {1, 100})});
        program.call(mix, {Word{1}, program.view(a, {0, 100}), program.view(a, {100, 100})});
    }
    EXPECT_THAT(advice_for(program.runtime.finish()),
                ElementsAre(HasSubstr("test.sprat:7: move had 'a' copied 10 times on cpu (4 kB)")));
}

/// Viewers drop a slice that overlaps another of its thread.
void expect_sound_trace(const Report &report, long calls) {
    std::map<long, double> free_at;
    const nlohmann::json trace = nlohmann::json::parse(to_trace(report));
    for (const nlohmann::json &event : trace.at("traceEvents")) {
        ASSERT_TRUE(event.at("name").is_string() && event.at("pid").is_number() && event.at("tid").is_number());
        if (event.at("ph") != "X") continue;
        const double start = event.at("ts"), duration = event.at("dur");
        ASSERT_GE(duration, 0);
        ASSERT_GE(start, std::exchange(free_at[event.at("tid")], start + duration) - 1e-6);
        ASSERT_LE(start + duration, report.seconds * 1e6 + 1e-3);
        if (event.at("cat") == "kernels") calls -= event.at("args").at("count").get<long>();
    }
    EXPECT_EQ(calls, 0);
}

TEST(Trace, HoldsEveryCallOfALongRunInBoundedRoom) {
    Program program(traced(Policy::Cpu), find_hardware(traced(Policy::Cpu)));
    const SpratStream a = program.alloc({1});
    for (int call = 0; call < 40'000; ++call) program.call(call % 2 == 0 ? mix : tiny_mix, {Word{1}, a, a});
    const Report report = program.runtime.finish();
    EXPECT_LT(report.fine_timeline.size(), History::most_spans);
    EXPECT_LT(to_json(report).size(), 100'000U);
    EXPECT_EQ(report.hindsight->calls[0].second, 40'000);
    expect_sound_trace(report, 40'000);
}

TEST(Trace, PutsAQueuedGpusKernelsInOrder) {
    FakeCuda cuda;
    const Settings settings = traced(Policy::Gpu, "");
    Program program(settings, cuda.hardware(settings));
    const SpratStream a = program.counting({1000});
    for (int call = 1; call <= 50; ++call) {
        program.call(mix, {Word{1}, a, a});
        if (call % 20 == 0) program.values(a);
    }
    expect_sound_trace(program.runtime.finish(), 50);
}

TEST(Gather, FetchesOnlyWhatItReachesThoughThatPassesAnEdge) {
    SpratParameter clamped{.mode = SPRAT_GATHER};
    for (SpratReach &reach : clamped.reach) reach = {.bounded = 1};
    clamped.reach[2] = {.bounded = 1, .lowest = -1, .highest = 1};
    const Layout rows = dense_layout("test", Longs{100, 50}, 4);
    EXPECT_EQ(gather_reach(clamped, rows, Axes{1, 1, 8, 50}), (Box{.high = {1, 1, 9, 50}}));
    clamped.reach[2].bounded = 0;
    EXPECT_EQ(gather_reach(clamped, rows, Axes{1, 1, 8, 50}), (Box{.high = {1, 1, 100, 50}}));
}

} // namespace
} // namespace sprat::test
