// Pipelines, driven as the compiler's code drives them, and the batches of calls that they make.

#include "fake_cuda.h"
#include "runtime/devices/cpu/thread_pool.h"
#include "runtime/pipelines/pipeline.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>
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
        return Pipeline::worker()->call(here, move, arguments.data()) == 0;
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

TEST(Batches, ReductionsGiveTheBitsOfCallsThatRunAlone) {
    Program program;
    constexpr long items = 24, length = 40'000;
    std::vector<float> values(items * length);
    std::mt19937 random(2); // NOLINT(cert-msc32-c, cert-msc51-cpp): repeatable
    std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    const SpratStream all = program.alloc({items, length});
    program.runtime.read(all, values.data(), SPRAT_SIZE_UNKNOWN);
    std::vector<float> alone(items), batched(items);
    for (long t = 0; t < items; ++t) program.call(float_total, {program.runtime.slice(all, t), &alone[t]});
    run_pipeline(program, {plain_stage, {2, 0, 1, 8}}, items, [&](std::size_t, long t) {
        const SpratStream row = program.runtime.slice(all, t);
        const std::array<SpratArgument, 2> arguments{{{&row}, {nullptr, &batched[t]}}};
        return Pipeline::worker()->call(here, float_total, arguments.data()) == 0;
    });
    EXPECT_EQ(batched, alone);
}

/// A call takes 1 s on either processor, and so does the transfer of a stream.
constexpr std::string_view equal_processors =
    "[gpu]\nopen_seconds = 0\nlink_bytes_per_second = 1e9\n"
    "[simulation.cpu]\nlaunch_seconds = 1\n[simulation.gpu]\nopen_seconds = 0\n"
    "close_seconds = 0\nlaunch_seconds = 1\nlink_seconds = ";

/// Each item is fetched once two more have been sent off.
double seconds_for_items(Program &program, long items, bool is_pipeline) {
    if (is_pipeline) program.runtime.begin_pipeline();
    const Words given(100, 7);
    std::vector<SpratStream> results;
    for (long item = 0; item < items + 2; ++item) {
        if (item < items) {
            const SpratStream from = program.alloc({100});
            program.runtime.read(from, given.data(), SPRAT_SIZE_UNKNOWN);
            program.call(move, {from, results.emplace_back(program.alloc({100}))});
        }
        if (item >= 2) {
            EXPECT_EQ(program.values(results[item - 2]), given);
        }
    }
    if (is_pipeline) program.runtime.end_pipeline();
    return program.runtime.finish().seconds;
}

TEST(Items, OnesTransfersRunDuringAnothersKernel) {
    Program serial(Policy::Gpu, text(equal_processors, "0.5")), pipelined(Policy::Gpu, text(equal_processors, "0.5"));
    EXPECT_NEAR(seconds_for_items(serial, 20, false), 40, 0.01);
    EXPECT_NEAR(seconds_for_items(pipelined, 20, true), 21, 1.01);
}

TEST(Items, TheyRunOnBothProcessorsAtOnce) {
    for (const Policy policy : {Policy::Heft, Policy::Auto}) {
        Settings settings = settings_for(policy, text(equal_processors, "0"));
        settings.objective = energy::Objective::Time;
        Program program(settings, find_hardware(settings));
        EXPECT_LT(seconds_for_items(program, 100, true), 62) << name(policy);
    }
}

TEST(Items, AGpusTransfersWaitForTheirOwnStreamsLaunchesAlone) {
    FakeCuda cuda;
    const Settings settings = settings_for(Policy::Gpu);
    Program program(settings, cuda.hardware(settings));
    cuda.runs_when_polled = true;
    seconds_for_items(program, 30, true);

    Program second(settings, cuda.hardware(settings));
    second.runtime.begin_pipeline();
    const SpratStream early = second.alloc({50}), late = second.alloc({50});
    second.call(move, {second.counting({50}), early});
    second.runtime.begin_pipeline(); // starts it
    for (int call = 0; call < 40; ++call) second.call(mix, {Word{1}, late, late});
    EXPECT_EQ(second.get(early, {49}), 50);
    EXPECT_GT(cuda.queued, 0);
}

TEST(Stages, KernelsLeaveThemTheirCores) {
    ThreadPool pool(4);
    const auto threads_used = [&] {
        std::mutex mutex;
        std::set<std::thread::id> threads;
        std::atomic<long> done = 0;
        pool.run(4, 200, 1, [&](long first, long last) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
            const std::lock_guard lock(mutex);
            threads.insert(std::this_thread::get_id());
            done += last - first;
        });
        EXPECT_EQ(done, 200);
        return threads.size();
    };
    cores_in_stages = 2;
    EXPECT_LE(threads_used(), 2);
    cores_in_stages = 9;
    EXPECT_EQ(threads_used(), 1);
    cores_in_stages = 0;
}

TEST(Stages, OneThatWaitsForInputClaimsNoCore) {
    Appetite reader, cruncher;
    for (int item = 0; item < 20; ++item) reader.learn(1e-4, 1e-2), cruncher.learn(6e-3, 1e-2);
    EXPECT_FALSE(reader.computes());
    EXPECT_TRUE(cruncher.computes());
}

TEST(Latencies, TheMedianIsNearlyRight) {
    Latencies latencies;
    for (int milliseconds = 1; milliseconds < 1000; ++milliseconds) latencies.add(Seconds(milliseconds * 1e-3));
    EXPECT_NEAR(latencies.median(), 0.5, 0.015);
    EXPECT_DOUBLE_EQ(latencies.worst(), 0.999);
}

} // namespace
} // namespace sprat::test
