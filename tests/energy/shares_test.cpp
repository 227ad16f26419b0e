#include "energy/shares.h"
#include "energy/split_rule.h"

#include <gtest/gtest.h>

#include <random>

namespace sprat::energy {
namespace {

constexpr long length = 1'000'000;

TimeModel taking(double seconds_for_all, double fixed = 1e-9) {
    return TimeModel(Estimate{{Seconds(fixed), Seconds(seconds_for_all / length)}});
}

TEST(Shares, AllProcessorsFinishTogether) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> time(1, 30), fixed(0, 0.05);
    for (int trial = 0; trial < 200; ++trial) {
        const std::array times{time(random), time(random), time(random)};
        const std::array starts{fixed(random), fixed(random), fixed(random)};
        const std::array models{taking(times[0], starts[0]), taking(times[1], starts[1]), taking(times[2], starts[2])};
        const SharedCall call{{models.data(), &models[1], &models[2]}, length};

        // They end at T if the sum of (T - start) / time is 1.
        double speed = 0, late = 0;
        for (int i = 0; i < 3; ++i) speed += 1 / times[i], late += starts[i] / times[i];
        EXPECT_NEAR(call.time(call.balanced()).value() / ((1 + late) / speed), 1, 0.002);
    }
}

TEST(Shares, ChangeOnceTheWasteExceedsTheMove) {
    TimeModel cpu = taking(1);
    const TimeModel gpu = taking(1);
    const SharedCall call{{&cpu, &gpu}, length};
    Shares shares(2);
    shares.adjust(call, Seconds(20));
    EXPECT_NEAR(shares.all()[0], 0.5, 1e-3);

    // A call now takes 1.5 s for 0.75, and moving a quarter of the rows takes 5 s.
    cpu = taking(3);
    int calls = 0;
    for (; shares.all()[0] > 0.4 && calls < 100; ++calls) shares.adjust(call, Seconds(20));
    EXPECT_EQ(calls, 7);
    EXPECT_NEAR(shares.all()[0], 0.25, 1e-3);
}

TEST(Shares, StayPutWhileUnlikeKernelsTakeTurns) {
    const TimeModel quick = taking(1), slow = taking(4);
    const std::array calls{SharedCall{{&quick, &slow}, length}, SharedCall{{&slow, &quick}, length}};
    Shares shares(2);
    int changes = 0;
    for (int call = 0; call < 2000; ++call) {
        const double before = shares.all()[0];
        shares.adjust(calls[call % 2], Seconds(5));
        changes += call > 100 && shares.all()[0] != before;
    }
    EXPECT_EQ(changes, 0);
}

/// What following the rule saves, if each call promises 1 and really saves `real`.
double saved_by_rule(int calls, double real) {
    constexpr Joules move(10);
    SplitRule rule;
    double saved = 0;
    for (int call = 0; call < calls; ++call) {
        const bool was_splitting = rule.is_splitting();
        if (!rule.admits(Joules(1), move)) continue;
        const double now = real - (was_splitting ? 0 : move.value());
        rule.settle(Joules(now));
        saved += now;
    }
    return saved;
}

TEST(SplitRule, KeepsAPromiseThatHoldsAndDropsOneThatDoesNot) {
    EXPECT_EQ(saved_by_rule(10, 1), 0);
    EXPECT_EQ(saved_by_rule(1000, 1), 980);
    EXPECT_GT(saved_by_rule(1000, -1), -50);
    EXPECT_GT(saved_by_rule(100'000, -1), -250);
}

} // namespace
} // namespace sprat::energy
