// What moves, and what is allocated, on a simulated GPU.

#include "fixture.h"

#include <gtest/gtest.h>

namespace sprat::test {
namespace {

const SpratKernel mix_on_cpu = renamed(mix, "mix_on_cpu", SPRAT_KERNEL_PRINTS);

class Movement : public testing::Test {
protected:
    /// Its values are on the host alone.
    SpratStream on_host(const Longs &extents) {
        const SpratStream stream = gpu.alloc(extents);
        gpu.call(mix_on_cpu, {Word{1}, stream, stream});
        return stream;
    }

    /// Elements in, and out.
    std::pair<long, long> moved() {
        const Report::Device device = gpu.runtime.finish().devices[1];
        return {device.bytes_in / 4, device.bytes_out / 4};
    }

    Program gpu{Policy::Gpu, "[simulation]"};
};

TEST_F(Movement, ZerosAndOutputsAreNeverUploaded) {
    gpu.call(move, {gpu.alloc({50, 50}), on_host({50, 50})});
    EXPECT_EQ(moved(), std::pair(0L, 0L));
}

TEST_F(Movement, OnlyMissingRegionsMove) {
    const SpratStream a = on_host({100, 100}), b = gpu.alloc({10, 20});
    gpu.call(move, {gpu.view(a, {0, 10, 0, 20}), b});
    gpu.call(move, {gpu.view(a, {5, 10, 0, 20}), b});
    EXPECT_EQ(gpu.values(b), Words(200, 1));
    EXPECT_EQ(gpu.values(b), Words(200, 1));
    EXPECT_EQ(moved(), std::pair(300L, 200L));
}

TEST_F(Movement, AHaloBringsOnlyWhatItReaches) {
    gpu.call(cross, {gpu.view(on_host({100, 100}), {40, 10, 40, 10}), gpu.alloc({10, 10})});
    EXPECT_EQ(moved().first, 11 * 11);
}

TEST_F(Movement, AColumnOfAReshapeMovesAlone) {
    const SpratStream square = gpu.runtime.reshape(on_host({10'000}), Longs{100, 100});
    gpu.call(move, {gpu.view(square, {0, 100, 7, 1}), gpu.alloc({100, 1})});
    EXPECT_EQ(moved().first, 100);
}

TEST_F(Movement, AFewElementsMoveOneByOne) {
    const SpratStream a = gpu.alloc({300, 300});
    for (Word step = 1; step <= 20; ++step) {
        gpu.call(move, {a, a});
        gpu.set(a, {step, 7}, step);
        EXPECT_EQ(gpu.get(a, {step, 7}), step);
    }
    EXPECT_EQ(moved(), std::pair(20L, 20L));
}

TEST_F(Movement, ManyScatteredElementsMoveTheStreamOnce) {
    const SpratStream a = gpu.alloc({90'001});
    gpu.call(mix, {Word{5}, a, a});
    for (long i = 0; i < 20'000; ++i) gpu.set(a, {i * 7919 % 90'001}, gpu.get(a, {i * 7919 % 90'001}) + 1);
    Word sum = 0;
    gpu.call(total, {a, &sum});
    EXPECT_EQ(sum, 5 * 90'001 + 20'000);
    const auto [in, out] = moved();
    EXPECT_LT(in, 90'100);
    EXPECT_LT(out, 90'100);
}

TEST_F(Movement, ShrinkingViewsUploadTheMatrixOnce) {
    constexpr long n = 120;
    const SpratStream a = on_host({n, n});
    for (long k = n / 2; k < n - 1; ++k) {
        const SpratStream pivot_row = gpu.view(a, {(k * 37) % n, 1, 0, n}), rest = gpu.view(a, {k, n - k, k, n - k});
        gpu.call(total, {gpu.view(a, {k, n - k, k, 1}), nullptr});
        gpu.call(mix, {Word{1}, pivot_row, gpu.view(a, {k, 1, 0, n})});
        gpu.call(mix, {Word{1}, rest, rest});
    }
    const auto [in, out] = moved();
    EXPECT_LE(in, n * n);
    EXPECT_EQ(out, 0);
}

/// Whether the calls fit on a GPU with room for so many elements.
bool fits_in(long elements, const std::function<void(Program &)> &calls) {
    Program program(Policy::Gpu, text("[simulation.gpu]\nmemory_bytes = ", elements * 4));
    calls(program);
    return program.runtime.finish().notes.empty();
}

TEST(Aliasing, EqualAndDisjointViewsNeedNoMemory) {
    EXPECT_TRUE(fits_in(4096, [](Program &p) {
        const SpratStream a = p.alloc({64, 64});
        p.call(mix, {Word{1}, a, a});
        p.call(turn, {p.view(a, {0, 64, 0, 32}), p.view(a, {0, 64, 32, 32})});
    }));
}

TEST(Aliasing, StencilsOfOneShapeShareOneSpare) {
    const auto sweeps = [](Program &p) {
        const SpratStream a = p.alloc({64, 64}), b = p.view(p.alloc({64, 64}), {1, 62, 1, 62});
        for (int sweep = 0; sweep < 5; ++sweep) p.call(cross, {a, a}), p.call(cross, {b, b});
    };
    EXPECT_TRUE(fits_in(3L * 4096, sweeps));
    EXPECT_FALSE(fits_in(3L * 4096 - 1, sweeps));
}

TEST(Aliasing, ASmallOverlapCopiesOnlyTheViewThatIsRead) {
    EXPECT_TRUE(fits_in(4096 + 64, [](Program &p) {
        const SpratStream a = p.alloc({64, 64});
        p.call(move, {p.view(a, {0, 8, 0, 8}), p.view(a, {1, 8, 1, 8})});
    }));
}

TEST(Memory, StaysFlatWhenALoopDeclaresStreams) {
    EXPECT_TRUE(fits_in(2000, [](Program &p) {
        for (long round = 0; round < 500; ++round) {
            const SpratStream a = p.runtime.make(Origin::Declared, here, 4, Longs{1000 + round});
            p.call(mix, {Word{1}, a, a});
            p.runtime.leave(a);
        }
    }));
}

} // namespace
} // namespace sprat::test
