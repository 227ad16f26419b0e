// Independent calls that run at once. All times are simulated.

#include "tuned.h"

#include <gmock/gmock.h>

#include <set>
#include <thread>

namespace sprat::test {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// A call takes 1 s on the CPU and 0.1 s on a GPU.
std::string gpus(int count, const char *more = "", const char *known = "open_seconds = 0.02") {
    return text("[gpu]\n", known,
                "\n[simulation.cpu]\nlaunch_seconds = 1\n[simulation.gpu]\nopen_seconds = 0.01\n"
                "close_seconds = 0.01\nlaunch_seconds = 0.1\ncount = ",
                count, "\n", more);
}

Settings timed(Policy policy, const std::string &profile) {
    Settings settings = settings_for(policy, profile);
    settings.objective = energy::Objective::Time;
    return settings;
}

/// Each of `chains` pairs of rows is copied to and fro.
void run_chains(Program &program, const SpratKernel &kernel, long chains, int steps) {
    const SpratStream a = program.counting({chains, 100}), b = program.alloc({chains, 100});
    const Words start = program.values(a);
    for (int step = 0; step < steps; ++step)
        for (long row = 0; row < chains; ++row)
            program.call(kernel,
                         {program.runtime.slice(step % 2 ? b : a, row), program.runtime.slice(step % 2 ? a : b, row)});
    EXPECT_EQ(program.values(b), start);
}

Report chains_on(const Settings &settings, const SpratKernel &kernel, long chains, int steps) {
    Program program(settings, find_hardware(settings));
    run_chains(program, kernel, chains, steps);
    return program.runtime.finish();
}

bool comes_true(const std::function<bool()> &condition) {
    for (int turn = 0; turn < 20'000 && !condition(); ++turn) std::this_thread::sleep_for(1ms);
    return condition();
}

class Scheduling : public testing::Test {
protected:
    Scheduling() { task.cpu("on_cpu", copy_elements).cuda("on_gpu", copy_elements); }

    Tuned task{move, "copy", Tuned::Task};
};

TEST_F(Scheduling, IndependentTasksUseEveryGpu) {
    const double one = chains_on(timed(Policy::Gpu, gpus(1)), task.kernel, 16, 20).seconds;
    for (const Policy policy : {Policy::Gpu, Policy::Heft, Policy::Auto})
        EXPECT_GT(one / chains_on(timed(policy, gpus(4)), task.kernel, 16, 20).seconds, 3.3) << name(policy);
}

TEST_F(Scheduling, SoDoGeneratedKernels) {
    const double one = chains_on(timed(Policy::Gpu, gpus(4)), move, 16, 40).seconds;
    for (const Policy policy : {Policy::Heft, Policy::Auto})
        EXPECT_GT(one / chains_on(timed(policy, gpus(4)), move, 16, 40).seconds, 3) << name(policy);
}

TEST_F(Scheduling, ASerialProgramStaysOutOfTheGraph) {
    for (const Policy policy : {Policy::Heft, Policy::Auto})
        EXPECT_THAT(chains_on(timed(policy, gpus(4)), task.kernel, 1, 100).notes, Not(Contains(HasSubstr("graph"))));
}

TEST_F(Scheduling, AutoLeavesGeneratedKernelsToOneGpuThatIsFarQuickerThanTheCpu) {
    EXPECT_THAT(chains_on(timed(Policy::Auto, gpus(1)), move, 16, 10).notes, Not(Contains(HasSubstr("graph"))));
}

TEST_F(Scheduling, DataStaysWhereItIsUnlessMovingItPays) {
    const Report report =
        chains_on(timed(Policy::Heft, gpus(4, "link_bytes_per_second = 4e3", "link_bytes_per_second = 4e3")),
                  task.kernel, 16, 50);
    long moved = 0;
    for (const Report::Device &device : report.devices) moved += device.bytes_in;
    EXPECT_LT(moved / 400, 16 * 50 / 8);
}

TEST_F(Scheduling, AutoOpensNoGpuThatWouldNotRepayIt) {
    const Report report = chains_on(timed(Policy::Auto, gpus(4, "", "open_seconds = 100")), task.kernel, 8, 2);
    EXPECT_EQ(std::ranges::count(report.devices, true, &Report::Device::opened), 1);
}

TEST_F(Scheduling, AHungryCpuHelpsOnlyWhereTimeIsAllThatCounts) {
    Settings settings = timed(Policy::Heft, "[cpu]\nidle_watts = 10\nbusy_watts = 5000\n" + gpus(1));
    const Report quick = chains_on(settings, task.kernel, 64, 10);
    settings.objective = energy::Objective::Energy;
    const Report frugal = chains_on(settings, task.kernel, 64, 10);
    EXPECT_GT(quick.kernels[0].uses[host].calls, 30);
    EXPECT_LT(frugal.kernels[0].uses[host].calls, 3);
    EXPECT_LT(quick.seconds, frugal.seconds);
    EXPECT_LT(frugal.joules, quick.joules / 2);
}

TEST_F(Scheduling, InputsArriveWhileEarlierCallsRun) {
    const Report report = chains_on(timed(Policy::Gpu, gpus(1, "link_seconds = 0.09")), task.kernel, 60, 1);
    EXPECT_LT(report.seconds, 60 * 0.1 * 1.2);
}

TEST_F(Scheduling, TheLongestPathGoesFirst) {
    Program program(Policy::Cpu, "[simulation.cpu]\nlaunch_seconds = 1\nworkers = 2");
    for (int loose = 0; loose < 7; ++loose) program.call(task.kernel, {program.alloc({4}), program.alloc({4})});
    const SpratStream chain = program.alloc({4});
    for (int link = 0; link < 7; ++link) program.call(task.kernel, {chain, chain});
    EXPECT_NEAR(program.runtime.finish().seconds, 7, 0.01); // in program order it would be 10
}

TEST_F(Scheduling, TheWorkOfAGpuThatFailsIsDoneAgainElsewhere) {
    const Settings settings = timed(Policy::Heft, gpus(2, "fault_at_launch = 1"));
    const Report report = chains_on(settings, task.kernel, 12, 1);
    EXPECT_EQ(report.kernels[0].uses[host].calls, 12);
    EXPECT_THAT(report.notes, Contains(HasSubstr("gpu1 failed")));
}

TEST_F(Scheduling, GpusCopyStraightFromEachOtherIfTheyCan) {
    for (const bool has_peers : {true, false}) {
        FakeCuda cuda;
        cuda.runs_when_polled = true;
        cuda.has_peers = has_peers;
        const Settings settings = timed(Policy::Gpu, "[gpu]\nopen_seconds = 1e-6");
        Program program(settings, cuda.hardware(settings, 2));
        const SpratStream source = program.alloc({100}), copies = program.alloc({60, 100});
        const Word seven = 7;
        program.runtime.fill(here, source, &seven);
        for (int round = 0; round < 10; ++round) {
            for (long row = 0; row < 60; ++row) program.call(task.kernel, {source, program.runtime.slice(copies, row)});
            program.runtime.sync();
        }
        EXPECT_EQ(program.values(copies), Words(6000, 7));
        EXPECT_EQ(cuda.contexts, 2);
        EXPECT_EQ(cuda.copies_on_device > 0, has_peers);
    }
}

TEST_F(Scheduling, StreamsTooLargeForTheGpuStillShareTheCpu) {
    std::string profile = gpus(1, "memory_bytes = 1000");
    profile.insert(profile.find("[simulation.gpu]"), "workers = 8\n");
    EXPECT_LT(chains_on(timed(Policy::Heft, profile), task.kernel, 64, 3).seconds, 64 * 3 / 6);
}

TEST_F(Scheduling, TheSerialCodeAfterSomeTasksLeavesTheGraph) {
    Program program(Policy::Cpu, "[simulation.cpu]\nworkers = 4\n[simulation.cpu.kernels.copy]\nlaunch_seconds = 1");
    const SpratStream a = program.counting({100}), b = program.alloc({100});
    for (int round = 0; round < 3; ++round) {
        for (int call = 0; call < 20; ++call) program.call(task.kernel, {a, program.alloc({100})});
        for (int call = 0; call < 200; ++call) program.call(move, {a, b});
    }
    EXPECT_THAT(program.runtime.finish().notes, Contains(testing::MatchesRegex("[3-6]. calls were scheduled.*")));
}

TEST(Lanes, TheFirstFailureInTheProgramsOrderIsTheOneTold) {
    Tuned slow(move, "slow", Tuned::Task), quick(move, "quick", Tuned::Task);
    slow.cpu("late", [](const Tuned::Call &) { return std::this_thread::sleep_for(30ms), 1; });
    quick.cpu("early", [](const Tuned::Call &) { return 2; });
    Program program(Policy::Cpu, "", 3);
    const SpratStream a = program.alloc({4}), b = program.alloc({4}), c = program.alloc({4});
    EXPECT_THAT(error_of([&] {
                    program.call(slow.kernel, {a, b});
                    program.call(quick.kernel, {a, c});
                    program.runtime.sync();
                }),
                HasSubstr("'late' returned 1"));
}

TEST(Lanes, IndependentCallsGetCudaStreamsOfTheirOwn) {
    std::set<void *> streams;
    Tuned task(move, "copy", Tuned::Task);
    task.cuda("on_gpu",
              [&](const Tuned::Call &call) { return streams.insert(call.context.cuda_stream), copy_elements(call); });
    FakeCuda cuda;
    cuda.runs_when_polled = true;
    const Settings settings = settings_for(Policy::Gpu);
    Program program(settings, cuda.hardware(settings));
    run_chains(program, task.kernel, 16, 20);
    EXPECT_GE(streams.size(), 4U);
}

TEST(Lanes, CpuTasksMeetEachOtherWhileTheHostGoesOn) {
    std::atomic<int> inside = 0, most_inside = 0, ended = 0;
    Tuned task(move, "copy", Tuned::Task);
    task.cpu("lingering", [&](const Tuned::Call &call) {
        if (const int now = ++inside; now > most_inside) most_inside = now;
        std::this_thread::sleep_for(2ms);
        --inside, ++ended;
        return call.context.threads == 1 || inside == 0 ? 0 : 1;
    });
    Program program(Policy::Cpu, "", 3);
    for (int call = 0; call < 40; ++call) program.call(task.kernel, {program.alloc({4}), program.alloc({4})});
    EXPECT_TRUE(comes_true([&] { return ended == 40; }));
    program.runtime.sync();
    EXPECT_THAT(most_inside.load(), testing::AllOf(testing::Ge(2), testing::Le(3)));
}

TEST(Lanes, AFailureIsItsOwnCallsAndSpoilsOnlyWhatFollowsFromIt) {
    Tuned task(move, "copy", Tuned::Task);
    task.cpu("picky", [](const Tuned::Call &call) { return call.arrays[0].extent[0] == 3 ? 1 : copy_elements(call); });
    for (const bool is_library : {false, true}) {
        Program program(Policy::Cpu, "[simulation.cpu]\nlaunch_seconds = 1\nworkers = 3");
        if (is_library) program.runtime.contain_failures();
        std::vector<SpratStream> sources, results;
        for (long length = 1; length < 6; ++length)
            sources.push_back(program.counting({length})), results.push_back(program.alloc({length}));
        for (int i = 0; i < 5; ++i) {
            const std::array<SpratArgument, 2> arguments{{{&sources[i]}, {&results[i]}}};
            program.runtime.call({"test.sprat", 100 + i}, task.kernel, arguments.data());
        }
        for (const SpratStream &result : results) program.call(task.kernel, {result, result});
        try {
            program.runtime.sync();
            ADD_FAILURE();
        } catch (const Error &error) {
            EXPECT_EQ(error.site.sprat_line, 102);
            EXPECT_EQ(error.status, SPRAT_VARIANT_FAILED);
        }
        if (!is_library) continue;
        EXPECT_EQ(program.values(results[3]), (Words{1, 2, 3, 4}));
        EXPECT_THAT(error_of([&] { program.values(results[2]); }), HasSubstr("variant 'picky' returned 1"));
    }
}

} // namespace
} // namespace sprat::test
