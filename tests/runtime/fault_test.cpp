#include "fake_cuda.h"

#include <gmock/gmock.h>

namespace sprat::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

constexpr long length = 1000, bytes = length * sizeof(Word);

std::string room_for(long streams) { return text("[simulation.gpu]\nmemory_bytes = ", streams * bytes); }

void fill(Program &program, const SpratStream &stream, Word value) { program.runtime.fill(here, stream, &value); }

TEST(Eviction, TakesTheLeastRecentlyUsedStream) {
    Program program(Policy::Gpu, room_for(3));
    const SpratStream a = program.alloc({length}), b = program.alloc({length}), c = program.alloc({length});
    fill(program, a, 1);
    fill(program, b, 2);
    program.call(move, {a, c});
    const SpratStream d = program.alloc({length});
    fill(program, d, 4); // in place of b
    program.call(mix, {Word{0}, a, c});
    program.call(mix, {Word{0}, c, d});
    EXPECT_EQ(program.values(b), Words(length, 2));
    EXPECT_EQ(program.values(d), Words(length, 16));
    const Report report = program.runtime.finish();
    EXPECT_EQ(report.devices[1].bytes_in, 0);
    EXPECT_EQ(report.devices[1].bytes_out, 2 * bytes);
    EXPECT_EQ(report.kernels[1].uses[1].calls, 2);
    EXPECT_THAT(report.notes, Contains(HasSubstr("to the host 1 time to make room")));
}

TEST(Eviction, ACallThatCannotFitRunsOnTheCpuAndEmptiesTheGpuOnlyOnce) {
    Program program(Policy::Gpu, room_for(3));
    const SpratStream small = program.alloc({length}), large = program.alloc({1, 4 * length}); // one row: no chunks
    for (int round = 0; round < 5; ++round) {
        program.call(move, {small, small});
        program.call(mix, {Word{1}, large, large});
    }
    EXPECT_EQ(program.values(large), Words(4 * length, 341)); // (4^5 - 1) / 3
    const Report report = program.runtime.finish();
    EXPECT_EQ(report.kernels[0].uses[1].calls, 5);
    EXPECT_EQ(report.kernels[1].uses[0].calls, 5);
    EXPECT_EQ(report.devices[1].bytes_out, bytes);
}

TEST(Faults, OneThatLosesNothingLeavesANote) {
    Program program(Policy::Gpu, "[simulation.gpu]\nfault_at_launch = 1");
    const SpratStream a = program.counting({4});
    const Words counted = program.values(a);
    Word sum = 0;
    program.call(total, {a, &sum});
    EXPECT_EQ(sum, 10);
    EXPECT_EQ(program.values(a), counted);
    const Report report = program.runtime.finish();
    EXPECT_THAT(report.notes, Contains(AllOf(HasSubstr("gpu0 failed"), HasSubstr("no data was lost"))));
    EXPECT_EQ(report.kernels[0].uses[0].calls + report.kernels[0].uses[1].calls, 1);
}

TEST(Faults, LostDataIsAnErrorUntilItIsWrittenAgain) {
    Program program(Policy::Gpu, "[simulation.gpu]\nfault_at_transfer = 1");
    const SpratStream a = program.runtime.make(Origin::Allocated, {"grid.sprat", 12}, sizeof(Word), Longs{4});
    fill(program, a, 5);
    const auto lost = HasSubstr("the only copy of data in the stream made at grid.sprat:12 was lost when gpu0 failed");
    EXPECT_THAT(error_of([&] { program.values(a); }), lost);
    fill(program, program.view(a, {0, 3}), 6);
    EXPECT_EQ(program.get(a, {2}), 6);
    EXPECT_THAT(error_of([&] { program.get(a, {3}); }), lost);
    program.set(a, {3}, 7);
    EXPECT_EQ(program.values(a), (Words{6, 6, 6, 7}));
}

TEST(Eviction, ACallThatOnceDidNotFitIsTriedAgain) {
    FakeCuda cuda;
    cuda.memory_bytes = 3 * bytes / 2;
    const Settings settings = settings_for(Policy::Gpu);
    Program program(settings, cuda.hardware(settings));
    const SpratStream small = program.alloc({length}), large = program.alloc({2 * length});
    program.call(move, {large, large});
    program.runtime.sync();
    cuda.memory_bytes = 2 * bytes; // another program has ended
    fill(program, small, 1);
    for (int call = 0; call < 20; ++call) program.call(move, {large, large});
    EXPECT_GT(program.runtime.finish().kernels[0].uses[1].calls, 0);
}

TEST(Faults, CodeThatHadNoRoomIsLoadedOnceMemoryIsFreed) {
    FakeCuda cuda;
    cuda.memory_bytes = bytes;
    cuda.module_result = cuda::out_of_memory;
    const Settings settings = settings_for(Policy::Gpu);
    Program program(settings, cuda.hardware(settings));
    const SpratStream first = program.counting({length}), second = program.alloc({length / 2});
    program.call(move, {first, first});
    program.runtime.sync();
    cuda.module_result = cuda::success;
    fill(program, second, 1);
    program.call(move, {second, second});
    EXPECT_EQ(program.runtime.finish().kernels[0].uses[1].calls, 1);
}

TEST(Faults, OneBetweenACallsClaimsUndoesItsSwaps) {
    // `cross`, on the CPU, with a second output whose scattered pieces come to need fetching.
    SpratKernel kernel = renamed(cross, "two_outputs", SPRAT_KERNEL_PRINTS);
    std::array parameters{cross.parameters[0], cross.parameters[1], cross.parameters[1]};
    parameters[2].offset = mix.parameters[2].offset;
    kernel.parameters = parameters.data();
    kernel.parameter_count = parameters.size();
    kernel.launch_size = mix.launch_size;
    const auto run = [&](int transfer) {
        Program program(Policy::Gpu, text("[simulation.gpu]\nfault_at_transfer = ", transfer));
        const SpratStream b = program.alloc({length});
        Words start{1, 2, 3, 4};
        const SpratStream grid = program.runtime.make(Origin::Wrapped, here, sizeof(Word), Longs{4}, start.data());
        fill(program, b, 1);
        for (long call = 0; call < 40; ++call) program.call(kernel, {grid, grid, program.view(b, {8 * call + 1, 4})});
        program.runtime.free(here, grid);
        EXPECT_EQ(program.runtime.finish().notes.back().starts_with("gpu0 failed"), transfer > 0);
        return start;
    };
    const Words expected = run(0);
    for (int transfer = 1; transfer <= 31; ++transfer) EXPECT_EQ(run(transfer), expected) << transfer;
}

/// Sweeps an inner view in place, which swaps buffers, and gives the result.
Words swept(Program &program) {
    const SpratStream whole = program.counting({20, 20}), inner = program.view(whole, {1, 18, 1, 18});
    for (int sweep = 0; sweep < 3; ++sweep) program.call(cross, {inner, inner});
    program.call(mix, {Word{1}, whole, whole});
    Word sum = 0;
    program.call(total, {whole, &sum});
    Words words = program.values(whole);
    words.push_back(sum);
    return words;
}

TEST(Faults, ARefusedLaunchOrNoPinnedMemoryLosesNothing) {
    Program plain;
    const Words expected = swept(plain);
    for (int refused = 0; refused <= 10; ++refused) {
        FakeCuda cuda;
        cuda.refused_launch = (refused + 1) / 2;
        cuda.refusals = refused == 0 ? 0 : 1 + refused % 2;
        cuda.pins = refused > 0;
        const Settings settings = settings_for(Policy::Gpu);
        Program program(settings, cuda.hardware(settings));
        EXPECT_EQ(swept(program), expected) << refused;
        const Report report = program.runtime.finish();
        const auto used_cpu = [](const Report::Kernel &kernel) { return kernel.uses[0].calls > 0; };
        EXPECT_EQ(std::ranges::any_of(report.kernels, used_cpu), cuda.refusals != 1) << refused;
        EXPECT_THAT(report.notes, Contains(HasSubstr(cuda.pins ? "make room" : "cannot pin")));
        EXPECT_EQ(report.notes.size(), cuda.refusals == 2 ? 2 : 1);
        EXPECT_EQ(cuda.live_objects, 0);
    }
}

} // namespace
} // namespace sprat::test
