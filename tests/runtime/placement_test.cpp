// Whole runs on simulated machines, against figures worked out by hand.

#include "fixture.h"

#include <gmock/gmock.h>

namespace sprat::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A call on 1000 elements takes 1 s on the CPU, at 10 + 100 + 20 W, and next to nothing on the GPU.
// Opening costs 10 s at 10 + 10 + 30 W, and moving the 4000 bytes 1 s at 10 + 10 + 40 W.
std::string aed_machine(const std::string &cpu_watts = "100", const std::string &memory = "1e9") {
    return R"(
        base_watts = 10
        [gpu]
        idle_watts = 20
        open_watts = 30
        busy_watts = 200
        transfer_watts = 40
        open_seconds = 10
        link_bytes_per_second = 4000
        [simulation.cpu]
        launch_seconds = 0
        element_seconds = 1e-3
        [simulation.gpu]
        open_seconds = 6
        close_seconds = 4
        launch_seconds = 1e-2
        element_seconds = 0
        link_seconds = 0
        link_bytes_per_second = 4000
        memory_bytes = )" +
           memory + "\n[cpu]\nidle_watts = 10\nbusy_watts = " + cpu_watts;
}

Report run_calls(Program &&program, int calls) {
    const SpratStream a = program.counting({1000});
    for (int call = 0; call < calls; ++call) program.call(move, {a, a});
    return program.runtime.finish();
}

TEST(Placement, TheCpuAloneCostsItsBusyWatts) {
    const Report report = run_calls(Program(Policy::Cpu, aed_machine()), 20);
    EXPECT_NEAR(report.seconds, 20, 1e-9);
    EXPECT_NEAR(report.joules, 20 * 130, 1e-6);
    EXPECT_FALSE(report.devices[1].opened);
    EXPECT_EQ(report.devices[1].energy_source, "simulated");
    EXPECT_THAT(report.notes, Contains("gpu0 was not opened: the policy is cpu"));
}

TEST(Placement, TheGpuPaysForOpeningAndTransfers) {
    const Report report = run_calls(Program(Policy::Gpu, aed_machine()), 100);
    EXPECT_NEAR(report.seconds, 10 + 1 + 1, 1e-9);
    EXPECT_NEAR(report.devices[1].joules, 10 * 30 + 40 + 200, 1e-6);
    EXPECT_NEAR(report.joules, 540 + 12 * (10 + 10), 1e-6);
    EXPECT_NEAR(report.kernels[0].uses[1].seconds, 1, 1e-9);
}

TEST(Placement, AedMovesOnceTheSavingExceedsOpeningPlusTransfer) {
    const Report report = run_calls(Program(Policy::Aed, aed_machine()), 100);
    ASSERT_EQ(report.switches.size(), 1U);
    const Report::Switch &move = report.switches[0];
    EXPECT_NEAR(move.threshold, 500 + 60, 1e-6);
    EXPECT_NEAR(move.accumulated, 5 * 130, 0.1);
    EXPECT_EQ(move.to, "gpu0");
    EXPECT_EQ(report.kernels[0].uses[0].calls, move.call);
    EXPECT_EQ(report.kernels[0].uses[1].calls, 100 - move.call);
}

TEST(Placement, TheWattsAloneChangeTheDecision) {
    EXPECT_EQ(run_calls(Program(Policy::Aed, aed_machine("100")), 10).switch_count, 1);
    const Report frugal = run_calls(Program(Policy::Aed, aed_machine("11")), 10);
    EXPECT_FALSE(frugal.devices[1].opened);
    EXPECT_THAT(frugal.notes, Contains(HasSubstr("gpu0 was not opened: it would have saved at most")));
}

TEST(Placement, SmallCallsBringTheProgramBack) {
    Program program(Policy::Aed, aed_machine());
    const SpratStream a = program.counting({1000}), one = program.view(a, {0, 1});
    SpratKernel heavy = move;
    heavy.operations = 1e5; // so the CPU's time is put down to the elements, not to the call
    for (int call = 0; call < 20; ++call) program.call(heavy, {a, a});
    for (int call = 0; call < 20; ++call) program.call(heavy, {one, one});
    const Report report = program.runtime.finish();
    ASSERT_EQ(report.switches.size(), 2U);
    EXPECT_EQ(report.switches[1].to, "cpu");
    EXPECT_NEAR(report.switches[1].threshold, 60 * 4 / 4000.0, 1e-9); // the one element in use
}

TEST(Placement, ASmallCallThatOnlyReadsDoesNotUndoAMove) {
    // The CPU saves about 2 J on `total`, less than the 60 J that it takes to bring the stream back.
    Program program(Policy::Aed, aed_machine() + "\n[simulation.cpu.kernels.total]\nelement_seconds = 1e-9");
    const SpratStream a = program.counting({1000});
    for (int step = 0; step < 30; ++step) {
        program.call(total, {a, nullptr});
        program.call(move, {a, a});
    }
    EXPECT_EQ(program.runtime.finish().switch_count, 1);
}

TEST(Placement, CallsThatDoNotFitRunOnTheCpu) {
    const Report report = run_calls(Program(Policy::Aed, aed_machine("100", "3999")), 30);
    EXPECT_EQ(report.kernels[0].uses[0].calls, 30);
    EXPECT_EQ(report.switch_count, 1);
    EXPECT_THAT(report.notes, Contains(HasSubstr("gpu0 has no room for 4000 bytes")));
}

TEST(Placement, ThePolicyGpuNeedsOne) {
    EXPECT_EQ(error_of([] { Program program(Policy::Gpu); }),
              "SPRAT_POLICY is gpu, but there is no GPU to use: the test has none");
    EXPECT_THAT(run_calls(Program(Policy::Auto), 1).notes, Contains(HasSubstr("the test has none")));
}

TEST(Simulation, DependsOnItsSeedButNotOnThreads) {
    const auto run = [](int seed, int threads) {
        const std::string noisy = aed_machine() + text("\n[simulation]\nnoise = 0.2\nspikes = 0.1\nseed = ", seed);
        return to_json(run_calls(Program(Policy::Aed, noisy, threads), 200));
    };
    EXPECT_EQ(run(1, 1), run(1, 4));
    EXPECT_NE(run(1, 1), run(2, 1));
}

} // namespace
} // namespace sprat::test
