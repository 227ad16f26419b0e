// What ranks work out without messages: who owns what, who gets which cores and GPUs, and the joint report.

#include "runtime/ranks/joint_report.h"
#include "runtime/ranks/ownership.h"

#include <gtest/gtest.h>

#include <random>

namespace sprat::runtime {
namespace {

Layout random_dense_layout(std::mt19937 &random) {
    Layout layout{.extent = {1, 1, 1, 1}, .rank = 1 + static_cast<int>(random() % axes)};
    for (int axis = axes - layout.rank; axis < axes; ++axis)
        layout.extent[axis] = 1 + static_cast<long>(random() % (layout.rank == 1 ? 900 : 7));
    layout.stride = dense_strides(layout.extent);
    layout.frame_extent = layout.extent;
    return layout;
}

TEST(Ranks, EachElementOfAViewIsHeldByTheOwnerOfItsRow) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        const Layout whole = random_dense_layout(random);
        const Ownership ownership(whole, 1 + static_cast<int>(random() % 9));
        Box box;
        for (int axis = 0; axis < axes; ++axis) {
            box.low[axis] = static_cast<long>(random()) % whole.extent[axis];
            box.high[axis] = box.low[axis] + 1 + static_cast<long>(random()) % (whole.extent[axis] - box.low[axis]);
        }
        const Layout view = whole.part(box);
        for (long element = 0; element < view.length(); ++element) {
            const int axis = whole.axis_of(0);
            const long row = box.low[axis] + position_of(element, dense_strides(view.extent))[axis];
            const auto holder = static_cast<int>(ownership.holders(view, {element, element + 1}).first);
            ASSERT_TRUE(covers(ownership.rows_of(holder), {row, row + 1})) << "trial " << trial;
            ASSERT_TRUE(covers(ownership.held(view, holder), {element, element + 1})) << "trial " << trial;
        }
    }
}

TEST(Ranks, TheBoxesOfARangeHoldItsElementsInOrder) {
    std::mt19937 random(2);
    for (int trial = 0; trial < 500; ++trial) {
        const Layout whole = random_dense_layout(random);
        const auto [first, last] = std::minmax(
            {static_cast<long>(random()) % (whole.length() + 1), static_cast<long>(random()) % (whole.length() + 1)});
        long next = first;
        for_each_box(whole.extent, {first, last}, [&](const Box &box, long start) {
            EXPECT_EQ(start, next);
            for (long i = 0; i < box.volume(); ++i)
                EXPECT_EQ(dot(box.low, whole.stride) + dot(position_of(i, dense_strides(box.extent())), whole.stride),
                          next++);
        });
        EXPECT_EQ(next, last);
    }
}

TEST(Ranks, ShareTheCoresOfTheirOwnNode) {
    const std::vector<Job::Seat> seats{{.node = 1, .cores = {0xff}},
                                       {.node = 1, .cores = {0xff}},
                                       {.node = 1, .cores = {0x300}},
                                       {.node = 2, .cores = {0xff}}};
    EXPECT_EQ(threads_for(seats, 0), 4);
    EXPECT_EQ(threads_for(seats, 2), 2);
    EXPECT_EQ(threads_for(seats, 3), 8);
}

TEST(Ranks, EachGpuGoesToOneRankUnlessAllMustHaveOne) {
    for (int gpus = 1; gpus < 9; ++gpus) {
        for (int ranks = 1; ranks < 9; ++ranks) {
            std::vector<int> takers(gpus), taken_if_forced(ranks);
            for (int pair = 0; pair < gpus * ranks; ++pair) {
                takers[pair % gpus] += takes_gpu(pair % gpus, gpus, pair / gpus, ranks, false);
                taken_if_forced[pair / gpus] += takes_gpu(pair % gpus, gpus, pair / gpus, ranks, true);
            }
            EXPECT_EQ(takers, std::vector(gpus, 1));
            EXPECT_GE(std::ranges::min(taken_if_forced), 1);
        }
    }
}

TEST(Ranks, ANodesPowerCountsOnce) {
    // In 2 s, a base of 10 W, and a CPU that idles at 20 W and takes 30 J more.
    const auto joules = [](const char *source, std::initializer_list<std::uint64_t> nodes) {
        std::vector<RankReport> ranks;
        for (const std::uint64_t node : nodes)
            ranks.push_back({.report = {.seconds = 2, .joules = 90, .devices = {{"cpu", true, 70, source}}},
                             .node = node,
                             .idle_watts = {20},
                             .cpu_busy_watts = 200});
        Report joint = ranks[0].report;
        join_reports(joint, ranks);
        return joint.joules;
    };
    EXPECT_DOUBLE_EQ(joules("rapl", {1, 1, 1}), 90);   // each has measured all of them
    EXPECT_DOUBLE_EQ(joules("model", {1, 1, 1}), 150); // each has estimated its own work
    EXPECT_DOUBLE_EQ(joules("rapl", {1, 1, 2}), 180);
}

} // namespace
} // namespace sprat::runtime
