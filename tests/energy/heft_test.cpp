#include "energy/heft.h"

#include <gtest/gtest.h>

namespace sprat::energy {
namespace {

Offer offer_of(int processor, double free_at, double fetching, double running, double watts = 0) {
    return {processor, Seconds(free_at), Seconds(fetching), Seconds(running), Watts(0), Watts(watts)};
}

int chosen(Objective objective, double horizon, std::vector<Offer> offers) {
    return Heft().choose(offers, {Tariff(objective), Watts(100), Seconds(horizon)}).processor;
}

TEST(Heft, TheEarliestFinishCountsTheQueueAndTheFetch) {
    EXPECT_EQ(chosen(Objective::Time, 9, {offer_of(0, 0, 0, 5), offer_of(1, 3, 0, 1)}), 1);
    EXPECT_EQ(chosen(Objective::Time, 9, {offer_of(0, 0, 0, 5), offer_of(1, 4.5, 0, 1)}), 0);
    EXPECT_EQ(chosen(Objective::Time, 9, {offer_of(0, 0, 0, 5), offer_of(1, 3, 2, 1)}), 0);
}

// The first adds 50 J and the second 300, but 4 s more at 100 W would be 400.
TEST(Heft, AFrugalProcessorWinsUnlessItLengthensTheSchedule) {
    const std::vector offers{offer_of(0, 0, 0, 5, 10), offer_of(1, 0, 0, 1, 300)};
    EXPECT_EQ(chosen(Objective::Energy, 9, offers), 0);
    EXPECT_EQ(chosen(Objective::Energy, 0, offers), 1);
    EXPECT_EQ(chosen(Objective::Time, 9, offers), 1);
}

TEST(Heft, AnIdleProcessorGetsWorkOnceFetchingWouldHavePaid) {
    Heft heft;
    const std::vector offers{offer_of(0, 1, 0, 1), offer_of(1, 0, 9.5, 1)};
    int calls = 1;
    while (calls < 100 && heft.choose(offers, {Tariff(Objective::Time), Watts(100), Seconds(1)}).processor == 0)
        ++calls;
    EXPECT_EQ(calls, 10);
}

TEST(Heft, AGpuIsOpenedForTheWorkDoneAndTheWorkInSight) {
    const auto calls_until_open = [](long pending) {
        Heft heft;
        int calls = 1;
        while (
            !heft.opens(offer_of(0, 0, 0, 1), offer_of(1, 0, 0, 0), {Tariff(Objective::Time)}, 0, pending, Joules(9.5)))
            ++calls;
        return calls;
    };
    EXPECT_EQ(calls_until_open(0), 10);
    EXPECT_EQ(calls_until_open(20), 1);
}

} // namespace
} // namespace sprat::energy
