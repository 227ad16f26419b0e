// Pipelines, driven as the compiler's code drives them, and the batches of calls that they make.

#include "fake_cuda.h"
#include "runtime/pipelines/pipeline.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <thread>

namespace sprat::test {
namespace {

/// `for (long t = 0; t < items; t++)`, with `in_stage(stage, t)` for each stage. It fails by returning false.
void run_pipeline(Program &program, const std::vector<SpratStage> &stages, long items,
                  const std::function<bool(std::size_t, long)> &in_stage) {
    Pipeline(program.runtime, here, stages).run([&] {
        Pipeline::Worker &worker = *Pipeline::worker();
        long t = 0;
        const std::array<SpratVariable, 1> header{{{&t, sizeof t}}};
        for (bool has_item = worker.is_first(); has_item || worker.take_next_item(header); has_item = false) {
            t += has_item ? 0 : 1;
            if (t == items) return worker.end_input();
            for (std::size_t stage = 1; stage < stages.size(); ++stage)
                if (!worker.enter_stage(header) || !in_stage(stage, t)) return void(worker.fail());
        }
    });
}

constexpr SpratStage plain_stage{1, 0, 1, 1};

TEST(Pipelines, RandomOnesKeepTheirOrderAndWidthsAndStopAtTheFirstFailure) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): repeatable
    Program program;
    for (int round = 0; round < 60; ++round) {
        std::vector<SpratStage> stages(2 + random() % 4, plain_stage);
        for (std::size_t stage = 1; stage + 1 < stages.size(); ++stage)
            stages[stage].sprat_replicate = 1 + static_cast<long>(random() % 3);
        const long items = static_cast<long>(random() % 80), failing = static_cast<long>(random() % 160);
        const std::size_t failing_stage = 1 + random() % (stages.size() - 1), slow = random() % 5;
        std::vector<std::atomic<long>> inside(stages.size());
        std::vector<Longs> seen(stages.size());
        run_pipeline(program, stages, items, [&](std::size_t stage, long t) {
            if (stage == failing_stage && t >= failing) return false;
            EXPECT_LE(++inside[stage], stages[stage].sprat_replicate);
            if ((t + stage) % 4 == slow) std::this_thread::sleep_for(std::chrono::microseconds(100));
            if (stages[stage].sprat_replicate == 1) seen[stage].push_back(t);
            return --inside[stage] >= 0;
        });
        Longs expected(std::min(items, failing));
        std::iota(expected.begin(), expected.end(), 0);
        EXPECT_EQ(seen.back(), expected) << round;
        EXPECT_TRUE(std::ranges::all_of(seen, std::ranges::is_sorted));
    }
}

TEST(Pipelines, BatchedCallsOfManyThreadsAllTakeEffect) {
    Program program;
    const SpratStream from = program.counting({50, 40}), to = program.alloc({50, 40});
    run_pipeline(program, {plain_stage, {2, 0, 2, 6}}, 50, [&](std::size_t, long t) {
        const SpratStream source = program.runtime.slice(from, t), target = program.runtime.slice(to, t);
        const std::array<SpratArgument, 2> arguments{{{&source}, {&target}}};
        return Pipeline::worker()->call_in_batch(here, move, arguments.data());
    });
    EXPECT_EQ(program.values(to), program.values(from));
}

/// Copies each of 8 rows, and a ninth that is of another length, in one batch. Returns the launches.
long copy_together(Program &program) {
    const SpratStream from = program.counting({9, 50}), to = program.alloc({9, 50});
    std::deque<SpratStream> rows;
    std::deque<std::array<SpratArgument, 2>> arguments;
    std::deque<Runtime::BatchedCall> calls;
    std::vector<Runtime::BatchedCall *> batch;
    for (long row = 0; row < 9; ++row) {
        const auto part = [&](const SpratStream &whole) {
            return SpratArgument{&rows.emplace_back(program.view(whole, {row, 1, 0, row == 4 ? 49 : 50}))};
        };
        arguments.push_back({part(from), part(to)});
        batch.push_back(&calls.emplace_back(Runtime::BatchedCall{here, &move, arguments.back().data()}));
    }
    const long launches = program.runtime.call_together(batch);
    Words expected = program.values(from);
    expected[5 * 50 - 1] = 0;
    EXPECT_EQ(program.values(to), expected);
    return launches;
}

TEST(Batches, CallsOfOneShapeAreOneLaunch) {
    Program program;
    EXPECT_EQ(copy_together(program), 2);
}

TEST(Batches, OnAGpuTheyAreOneGraphWithNoEdges) {
    FakeCuda cuda;
    cuda.wants_wide_graphs = true;
    const Settings settings = settings_for(Policy::Gpu);
    Program program(settings, cuda.hardware(settings));
    EXPECT_EQ(copy_together(program), 3); // the kernel's very first launch is alone
    EXPECT_EQ(copy_together(program), 2);
    EXPECT_EQ(cuda.graph_launches, 2);
}

TEST(Latencies, TheMedianIsNearlyRight) {
    Latencies latencies;
    for (int milliseconds = 1; milliseconds < 1000; ++milliseconds) latencies.add(Seconds(milliseconds * 1e-3));
    EXPECT_NEAR(latencies.median(), 0.5, 0.015);
    EXPECT_DOUBLE_EQ(latencies.worst(), 0.999);
}

} // namespace
} // namespace sprat::test
