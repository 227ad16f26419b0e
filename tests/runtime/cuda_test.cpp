#include "fake_cuda.h"
#include "runtime/devices/cuda/geometry.h"
#include "runtime/devices/cuda/presence.h"

#include <gmock/gmock.h>
#include <random>

namespace sprat::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

// A GPU that costs nothing, so that a few calls are enough to move there.
constexpr const char *free_gpu = "base_watts = 0\n[cpu]\nidle_watts = 0\nbusy_watts = 100\n[gpu]\nidle_watts = 0\n"
                                 "open_watts = 0\nbusy_watts = 0\ntransfer_watts = 0";

class Cuda : public testing::Test {
protected:
    Program &start(Policy policy, const char *profile = "") {
        const Settings settings = settings_for(policy, profile);
        return program_.emplace(settings, cuda.hardware(settings));
    }

    /// Ten calls, whose results must be right wherever they ran.
    static Report run_calls(Program &program, const SpratKernel &kernel = mix) {
        const SpratStream a = program.alloc({1000}), zeros = program.alloc({1000});
        for (int call = 0; call < 10; ++call) program.call(kernel, {Word{2}, zeros, a});
        EXPECT_EQ(program.values(a), Words(1000, 59048)); // 3^10 - 1
        return program.runtime.finish();
    }

    FakeCuda cuda;

private:
    std::optional<Program> program_;
};

TEST_F(Cuda, AProgramThatStaysOnTheCpuNeverLoadsTheDriver) {
    run_calls(start(Policy::Auto, "[gpu]\nopen_seconds = 1e6"));
    EXPECT_EQ(cuda.driver_loads, 0);
}

TEST_F(Cuda, AModuleIsLoadedOnceAndEverythingIsGivenBack) {
    EXPECT_GT(run_calls(start(Policy::Auto, free_gpu)).kernels[0].uses[1].calls, 0);
    EXPECT_EQ(cuda.module_loads, 1);
    EXPECT_EQ(cuda.live_objects, 0);
    EXPECT_EQ(cuda.contexts, 0);
}

TEST_F(Cuda, LargeLaunchesSettleOnTheQuickestBlocks) {
    cuda.launch_milliseconds = [](unsigned width) { return width == 64 ? 0.8F : 1.0F; };
    Program &program = start(Policy::Gpu);
    const SpratStream a = program.alloc({1L << 20}), b = program.alloc({1L << 20});
    for (int call = 0; call < 26; ++call) {
        program.call(mix, {Word{2}, b, a});
        program.runtime.sync();
    }
    EXPECT_EQ(cuda.block_widths.front(), 256);
    EXPECT_THAT(std::vector(cuda.block_widths.end() - 3, cuda.block_widths.end()), testing::Each(64));
}

TEST_F(Cuda, AFailureToOpenLeavesTheRunOnTheCpu) {
    cuda.open_result = 46;
    const Report report = run_calls(start(Policy::Auto, free_gpu));
    EXPECT_EQ(report.switch_count, 0);
    EXPECT_EQ(report.notes, std::vector<std::string>{
                                "gpu0 failed to open: cannot open the GPU: an injected fault (CUDA_ERROR_FAKE)"});
    EXPECT_THAT(error_of([&] { start(Policy::Gpu); }), HasSubstr("an injected fault"));
}

TEST_F(Cuda, CodeThatDoesNotLoadRunsOnTheCpu) {
    cuda.module_result = 222;
    EXPECT_THAT(run_calls(start(Policy::Auto, free_gpu)).notes,
                Contains(HasSubstr("mix cannot run on gpu0: cannot load")));
}

TEST_F(Cuda, AKernelWithoutGpuCodeNeverOpensTheGpu) {
    SpratKernel bare = mix;
    bare.gpu_image = nullptr;
    bare.gpu_absent = "built with --no-cuda";
    EXPECT_THAT(run_calls(start(Policy::Auto, free_gpu), bare).notes, Contains(HasSubstr("built with --no-cuda")));
    EXPECT_EQ(cuda.driver_loads, 0);
}

TEST_F(Cuda, AFaultIsAnError) {
    Program &program = start(Policy::Gpu);
    const SpratStream a = program.counting({10});
    cuda.wait_result = 700;
    EXPECT_THAT(error_of([&] { program.values(a); }),
                HasSubstr("was lost when gpu0 failed: cannot finish the GPU's work"));
}

TEST_F(Cuda, StreamsOutliveTheGpuAtExit) {
    Program &program = start(Policy::Gpu);
    Words borrowed{1, 2, 3};
    const SpratStream a = program.counting({3});
    const SpratStream b = program.runtime.make(Origin::Wrapped, here, 4, Longs{3}, borrowed.data());
    program.call(mix, {Word{0}, a, b});
    program.runtime.prepare_for_exit();
    EXPECT_EQ(cuda.contexts, 0);
    EXPECT_EQ(borrowed, (Words{1, 2, 3}));
    program.call(mix, {Word{0}, a, b});
    program.runtime.free(here, b);
    EXPECT_EQ(borrowed, (Words{13, 26, 39}));
}

TEST_F(Cuda, RepeatedSweepsOfAnInnerViewCopyTheRimOnce) {
    Program &program = start(Policy::Gpu);
    const SpratStream inner = program.view(program.counting({20, 20}), {1, 18, 1, 18});
    for (int sweep = 0; sweep < 600; ++sweep) program.call(cross, {inner, inner});
    program.runtime.sync();
    EXPECT_EQ(cuda.copies_on_device, 4);
    EXPECT_EQ(cuda.allocations, 2);
}

TEST_F(Cuda, ABoxLargerThanAllStagesGoesThereAndBack) {
    Program &program = start(Policy::Gpu);
    const SpratStream box = program.view(program.alloc({3, 1001, 3005}), {0, 3, 1, 1000, 2, 3001});
    Words sent(3L * 1000 * 3001);
    Word next = 0;
    for (Word *word = sent.data(), *end = word + sent.size(); word != end; ++word) *word = ++next;
    program.runtime.read(box, sent.data(), SPRAT_SIZE_UNKNOWN);
    EXPECT_TRUE(program.values(box) == sent);
}

TEST_F(Cuda, FillsElementsOfAnySize) {
    Runtime &runtime = start(Policy::Gpu).runtime;
    for (const std::string element : {"a", "ab", "abc", "abcd", "abcdabcd", "abcdefgh", "abcdefghijklm"}) {
        const SpratStream all = runtime.make(Origin::Allocated, here, std::ssize(element), Longs{3, 7, 9});
        runtime.fill(here, runtime.view(all, Longs{1, 2, 1, 5, 2, 7}), element.data());
        std::string expected, got(189 * element.size(), '?');
        for (int i = 0; i < 189; ++i)
            expected +=
                i >= 63 && i / 9 % 7 >= 1 && i / 9 % 7 < 6 && i % 9 >= 2 ? element : std::string(element.size(), 0);
        runtime.write(all, got.data(), SPRAT_SIZE_UNKNOWN);
        EXPECT_EQ(got, expected);
    }
}

TEST(CudaGeometry, CoversAnyDomainWithinTheLimits) {
    std::mt19937 random(1);
    const auto size = [&](int bits) { return 1 + static_cast<long>(random() % (1UL << random() % bits)); };
    for (int step = 0; step < 2000; ++step) {
        const Axes extent{size(6), size(14), size(22), size(30)};
        if (static_cast<double>(extent[0] * extent[1]) * static_cast<double>(extent[2] * extent[3]) > 1e11) continue;
        const auto [grid, block, compact] = cuda::geometry_of(mix, map_tiling(extent, 1));
        EXPECT_GE(long{grid[0]} * block[0], extent[3]);
        EXPECT_TRUE(block[0] * block[1] <= 256 && block[2] == 1 && grid[1] <= 65535 && grid[2] <= 65535);

        const SpratDomain domain = reduction_tiling(extent, {}, canonical_steps(product(extent)));
        const cuda::Geometry reduce = cuda::geometry_of(total, domain);
        EXPECT_GE(long{reduce.grid[0]} * reduce.block[0], tile_count(domain) * std::max(1, domain.lanes / 4));
        EXPECT_EQ(reduce.block[0] % 32, 0U);
    }
}

TEST(CudaGeometry, TakesTheCompactEntryOnlyWhereItsPromisesHold) {
    struct Launch {
        SpratDomain domain;
        SpratElements stream;
    };
    const SpratParameter parameter{.mode = SPRAT_INOUT, .element_size = 4, .offset = offsetof(Launch, stream)};
    const SpratKernel kernel{
        .parameter_count = 1, .parameters = &parameter, .gpu_compact_entry = "k", .gpu_compact_axes = 2, .gpu_pack = 4};
    const auto geometry = [&](const Axes &extent, int rank, long stride) {
        Launch launch{map_tiling(extent, 1), {.stride = {0, 0, stride}}};
        launch.domain.rank = rank;
        return cuda::geometry_of(kernel, launch.domain);
    };
    const cuda::Geometry plain = geometry({1, 1, 1000, 1024}, 2, 1024);
    EXPECT_TRUE(plain.compact);
    EXPECT_GE(plain.grid[0] * plain.block[0] * 4, 1024U + 3);
    EXPECT_FALSE(geometry({1, 1, 1000, 1024}, 3, 1024).compact);
    EXPECT_FALSE(geometry({1, 1, 2, 1024}, 2, 1L << 31).compact);
    EXPECT_FALSE(geometry({1, 1, 1, 1L << 31}, 1, 0).compact);
    EXPECT_FALSE(geometry({1, 1, 200000, 4096}, 2, 4096).compact);
}

TEST(CudaPresence, CountsDeviceFilesThatTheVariableLeavesVisible) {
    const TemporaryFolder dev;
    EXPECT_THAT(cuda::find_gpus(dev.path, "0").why_none, HasSubstr("no NVIDIA GPU"));
    for (const char *name : {"nvidiactl", "nvidia-uvm", "nvidia2", "nvidia5", "nvidia17"}) dev.write(name, "");
    EXPECT_EQ(cuda::find_gpus(dev.path, nullptr).gpus, 3);
    EXPECT_EQ(cuda::find_gpus(dev.path, "2, GPU-8932f937,-1,0").gpus, 2);
    for (const char *hidden : {"", "-1", "none"})
        EXPECT_THAT(cuda::find_gpus(dev.path, hidden).why_none, HasSubstr("CUDA_VISIBLE_DEVICES"));
}

} // namespace
} // namespace sprat::test
