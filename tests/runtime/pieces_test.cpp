// Calls that are split, that run in chunks, or that start during their upload. All times are simulated.

#include "fake_cuda.h"

#include <gmock/gmock.h>

#include <numeric>

namespace sprat::test {
namespace {

using energy::Objective;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

constexpr long rows = 256, columns = 64, stream_bytes = rows * columns * sizeof(Word);

/// A whole call takes 16 ms on the CPU, and a whole stream 6.5 ms on the link.
std::string even_machine(const char *gpu_element = "1e-6", const std::string &more = "", const char *link = "1e7") {
    return text("[gpu]\nopen_seconds = 0.01\nlink_bytes_per_second = ", link,
                "\n[simulation.cpu]\nelement_seconds = 1e-6\n[simulation.gpu]\nopen_seconds = 0.005\n"
                "close_seconds = 0.005\nlink_bytes_per_second = ",
                link, "\nelement_seconds = ", gpu_element, "\n", more);
}

Settings settings_with(Policy policy, const std::string &profile, Objective objective = Objective::Time) {
    Settings settings = settings_for(policy, profile, 1);
    settings.objective = objective;
    return settings;
}

Words crossed(Words grid, int sweeps) {
    for (Words next = grid; sweeps > 0; --sweeps, grid = next)
        for (long i = 0; i < rows; ++i)
            for (long j = 0; j < columns; ++j)
                next[i * columns + j] =
                    grid[std::max(i - 1, 0L) * columns + j] + 2 * grid[i * columns + std::min(j + 1, columns - 1)];
    return grid;
}

/// Sweeps a stencil, with `between(program, latest)` after each sweep.
Report sweep(const Settings &settings, Hardware hardware, int sweeps, const auto &between) {
    Program program(settings, std::move(hardware));
    SpratStream a = program.counting({rows, columns}), b = program.alloc({rows, columns});
    const Words start = program.values(a);
    for (int done = 0; done < sweeps; ++done) {
        program.call(cross, {a, b});
        std::swap(a, b);
        between(program, a);
    }
    EXPECT_EQ(program.values(a), crossed(start, sweeps));
    return program.runtime.finish();
}

Report sweep(Policy policy, const std::string &profile, int sweeps = 200, Objective objective = Objective::Time) {
    const Settings settings = settings_with(policy, profile, objective);
    return sweep(settings, find_hardware(settings), sweeps, [](Program &, const SpratStream &) {});
}

long traffic(const Report &report) { return report.devices[1].bytes_in + report.devices[1].bytes_out; }

TEST(Split, TwoEqualProcessorsNearlyHalveAStencil) {
    const double either =
        std::min(sweep(Policy::Cpu, even_machine()).seconds, sweep(Policy::Gpu, even_machine()).seconds);
    const Report split = sweep(Policy::Split, even_machine());
    EXPECT_GT(either / split.seconds, 1.9);
    EXPECT_EQ(split.kernels[0].uses[0].calls, 200);
    EXPECT_EQ(split.kernels[0].uses[1].calls, 200);
    EXPECT_THAT(split.notes,
                Contains("kernel cross was split in 200 calls; in the last, the CPU took 50% of the rows"));
    EXPECT_GT(either / sweep(Policy::Auto, even_machine()).seconds, 1.8);
}

TEST(Split, SharesFollowTheSpeedsOfAllProcessors) {
    const Report report = sweep(Policy::Split, even_machine("0.5e-6", "count = 2"));
    EXPECT_THAT(report.notes, Contains(HasSubstr("the CPU took 20%")));
    EXPECT_GT(sweep(Policy::Cpu, even_machine()).seconds / report.seconds, 4.4);
}

TEST(Split, OnlyHaloRowsMoveOnceTheSharesHaveSettled) {
    const std::string noisy = even_machine("1e-6", "[simulation]\nnoise = 0.02");
    const long moved = traffic(sweep(Policy::Split, noisy, 300)) - traffic(sweep(Policy::Split, noisy, 100));
    EXPECT_THAT(moved / (stream_bytes / rows), testing::AllOf(testing::Ge(200), testing::Le(210)));
}

TEST(Split, ACopyKeepsEachProcessorsRowsWhereTheyAre) {
    const auto traffic_after = [](int steps) {
        Program program(Policy::Split, even_machine(), 1);
        const SpratStream a = program.counting({512, 512}), b = program.alloc({512, 512});
        const Words start = program.values(a);
        for (int step = 0; step < steps; ++step) {
            program.call(move, {a, b});
            program.runtime.copy(here, a, b);
        }
        EXPECT_EQ(program.values(a), start);
        return traffic(program.runtime.finish());
    };
    EXPECT_EQ(traffic_after(12), traffic_after(8));
}

TEST(Split, AKernelThatCannotBeSplitRunsWholeAndIsNamed) {
    SpratKernel whole = renamed(move, "stubborn");
    whole.unsplit = "it says so";
    Program program(Policy::Split, even_machine());
    const SpratStream a = program.counting({rows, columns});
    program.call(whole, {a, a});
    const Report report = program.runtime.finish();
    EXPECT_EQ(report.kernels[0].uses[0].calls + report.kernels[0].uses[1].calls, 1);
    EXPECT_THAT(report.notes, Contains("kernel stubborn ran whole: it says so"));
}

TEST(Split, AReshapeIsCutAlongItsOwnRows) {
    Program program(Policy::Split, even_machine());
    const SpratStream flat = program.counting({rows * columns});
    const Words expected = crossed(program.values(flat), 1);
    const SpratStream grid = program.runtime.reshape(flat, Longs{rows, columns});
    program.call(cross, {grid, grid});
    EXPECT_EQ(program.values(flat), expected);
    EXPECT_THAT(program.runtime.finish().notes, Contains(HasSubstr("was split")));
}

TEST(Split, WholeCallsMoveToTheQuickerProcessorOnceThatWouldHavePaid) {
    SpratKernel whole = renamed(mix, "stubborn");
    whole.unsplit = "it says so";
    Program program(Policy::Split, even_machine("1e-8", "", "1e6"));
    const SpratStream a = program.counting({rows, columns});
    for (int call = 0; call < 40; ++call) program.call(whole, {Word{1}, a, a});
    EXPECT_GT(program.runtime.finish().kernels[0].uses[1].calls, 25);
}

TEST(Split, WithNoGpuEverythingRunsOnTheCpu) {
    EXPECT_THAT(sweep(Policy::Split, even_machine("1e-6", "count = 0"), 3).notes,
                Contains(HasSubstr("ran on the CPU")));
}

// Its first call is priced by estimates, which give the CPU a few rows in a hundred.
TEST(Split, AnUnevenKernelIsBalancedWithinItsFirstCall) {
    const auto seconds = [](unsigned flags) {
        SpratKernel kernel = renamed(move, "move", flags);
        kernel.operations = 1e4;
        Program program(Policy::Split, even_machine("1e-6", "", "1e12"), 1);
        const SpratStream a = program.counting({1024, 256}), b = program.alloc({1024, 256});
        program.call(kernel, {a, b});
        EXPECT_EQ(program.values(b), program.values(a));
        return program.runtime.finish().seconds;
    };
    EXPECT_GT(seconds(0), 0.25);
    EXPECT_LT(seconds(SPRAT_KERNEL_RAGGED), 0.2);
}

TEST(AutoSplit, IsNotTakenWhereItCostsMoreEnergy) {
    std::string profile = "[cpu]\nidle_watts = 10\nbusy_watts = 2000\n" + even_machine();
    EXPECT_THAT(sweep(Policy::Auto, profile, 200, Objective::Energy).notes, Not(Contains(HasSubstr("was split"))));
    EXPECT_THAT(sweep(Policy::Auto, profile, 200, Objective::Time).notes, Contains(HasSubstr("was split")));
}

TEST(AutoSplit, IsDroppedWhereHalosCostMoreThanItSaves) {
    const std::string profile = even_machine("0.8e-6", "link_seconds = 0.02");
    const double best = sweep(Policy::Gpu, profile, 600).seconds;
    EXPECT_GT(sweep(Policy::Split, profile, 600).seconds, 1.5 * best);
    EXPECT_LT(sweep(Policy::Auto, profile, 600).seconds, 1.05 * best);
}

TEST(AutoSplit, IsNotTriedAgainInALaterRunOnceItHasLost) {
    const TemporaryFolder cache;
    Settings settings = settings_with(Policy::Auto, even_machine("0.3e-6", "link_seconds = 0.02"));
    settings.cache_folder = cache.path;
    const auto notes = [&] {
        return sweep(settings, find_hardware(settings), 100, [](Program &, const SpratStream &) {}).notes;
    };
    EXPECT_THAT(notes(), Contains(HasSubstr("was split")));
    EXPECT_THAT(notes(), Not(Contains(HasSubstr("was split"))));
}

TEST(AutoSplit, IsDroppedWhereWholeCallsKeepFetchingTheRows) {
    static SpratKernel whole = renamed(move, "stubborn");
    whole.unsplit = "it says so";
    const auto seconds = [](Policy policy) {
        const Settings settings = settings_with(policy, even_machine("0.5e-6", "", "2e6"));
        const auto touch = [](Program &program, const SpratStream &latest) { program.call(whole, {latest, latest}); };
        return sweep(settings, find_hardware(settings), 400, touch).seconds;
    };
    EXPECT_LT(seconds(Policy::Auto), 1.1 * seconds(Policy::Gpu));
}

TEST(Chunks, TransfersOverlapKernels) {
    const Report report = sweep(Policy::Gpu, even_machine("1e-6", "memory_bytes = 40000"), 10);
    EXPECT_EQ(report.kernels[0].uses[0].calls, 0);
    EXPECT_THAT(report.notes, Contains(HasSubstr("kernel cross ran in chunks in 10 calls")));
    // One after the other, the kernel's 16.4 ms and the transfers' 13.1 would be 29.5.
    EXPECT_LT(report.seconds / 10, 0.022);
}

TEST(Chunks, AutoTakesThemOnlyIfTheyBeatTheCpu) {
    const auto on_gpu = [](const char *link) {
        return sweep(Policy::Auto, even_machine("1e-8", "memory_bytes = 40000", link), 100).kernels[0].uses[1].calls;
    };
    EXPECT_GT(on_gpu("1e8"), 90);
    EXPECT_EQ(on_gpu("5e6"), 0);
}

TEST(Chunks, AGpuIsAskedForNoMoreThanTheSettingAllows) {
    FakeCuda cuda;
    Settings settings = settings_with(Policy::Gpu, "");
    settings.gpu_memory = stream_bytes / 2;
    const Report report = sweep(settings, cuda.hardware(settings), 3, [&](Program &program, const SpratStream &latest) {
        program.get(latest, {0, 0});
        long taken = 0;
        for (const auto &[address, size] : cuda.device_memory) taken += size;
        EXPECT_THAT(taken, testing::AllOf(testing::Gt(0), testing::Le(stream_bytes / 2)));
    });
    EXPECT_THAT(report.notes, Contains(HasSubstr("in chunks in 3 calls")));
}

TEST(Chunks, AutoDropsThemOnceTheyProveSlowerThanTheCpu) {
    const std::string profile = even_machine("1e-8", "memory_bytes = 4000\nlink_seconds = 1e-3", "1e9");
    EXPECT_LT(sweep(Policy::Auto, profile, 100).seconds, 1.5 * sweep(Policy::Cpu, profile, 100).seconds);
}

TEST(Chunks, AStreamThatFitsWithoutItsSpareIsUploadedOnce) {
    Program program(Policy::Gpu, even_machine("1e-6", text("memory_bytes = ", stream_bytes * 3 / 2)), 1);
    const SpratStream a = program.counting({rows, columns});
    for (int call = 0; call < 20; ++call) program.call(cross, {a, a});
    EXPECT_LT(program.runtime.finish().devices[1].bytes_in, 24 * stream_bytes);
}

TEST(Chunks, AGpuIsNotEmptiedAgainAndAgainForACallThatCannotRunInThem) {
    Program program(Policy::Gpu, even_machine("1e-6", "memory_bytes = 40000"), 1);
    const SpratStream small = program.counting({1, 8}), wide = program.counting({2, rows * columns});
    for (int round = 0; round < 10; ++round) {
        program.call(mix, {Word{1}, small, small});
        program.call(move, {wide, wide});
    }
    EXPECT_THAT(program.runtime.finish().notes, Contains(HasSubstr("to the host 2 times")));
}

TEST(Chunks, ASweepInPlaceOutlivesAFaultAtAnyMoment) {
    for (int transfer = 1; transfer < 10; ++transfer) {
        Program program(Policy::Gpu, even_machine("1e-6", text("memory_bytes = 40000\nfault_at_transfer = ", transfer)),
                        1);
        Words grid(rows * columns);
        std::iota(grid.begin(), grid.end(), 1);
        const Words expected = crossed(grid, 1);
        const SpratStream a =
            program.runtime.make(Origin::Wrapped, here, sizeof(Word), Longs{rows, columns}, grid.data());
        program.call(cross, {a, a});
        EXPECT_EQ(program.values(a), expected) << transfer;
    }
}

TEST(Overlap, AFaultDuringTheUploadLosesNothing) {
    constexpr long length = 1L << 23;
    Words values(length, 2);
    Program program(Policy::Gpu, even_machine("1e-12", "fault_at_transfer = 2", "1e12"));
    const SpratStream a = program.runtime.make(Origin::Wrapped, here, sizeof(Word), Longs{length}, values.data());
    program.call(mix, {Word{1}, program.alloc({length}), a});
    program.runtime.free(here, a);
    EXPECT_EQ(std::ranges::count(values, 7), length);
}

TEST(Overlap, AKernelStartsWhileItsInputIsUploaded) {
    constexpr long length = 1L << 23;
    Words input(length);
    std::iota(input.begin(), input.end(), 0);
    Program program(Policy::Gpu, even_machine("1e-12", "", "1e12"));
    const SpratStream a = program.runtime.make(Origin::Wrapped, here, sizeof(Word), Longs{length}, input.data());
    Word sum = 0;
    program.call(total, {a, &sum});
    EXPECT_EQ(sum, std::reduce(input.begin(), input.end()));
    program.call(total, {a, &sum});
    EXPECT_THAT(program.runtime.finish().notes, Contains(HasSubstr("still being uploaded, in 1 call")));
}

} // namespace
} // namespace sprat::test
