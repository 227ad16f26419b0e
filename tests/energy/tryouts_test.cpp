#include "energy/tryouts.h"

#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <random>

namespace sprat::energy {
namespace {

/// Implementations whose true times are known, and what a run of calls makes of them.
class Race {
public:
    using Truth = std::function<double(long length, long turn)>;

    explicit Race(std::vector<Truth> truths)
        : turns(truths.size()), truths_(std::move(truths)),
          models_(truths_.size(),
                  TimeModel({{Seconds(3e-7), Seconds(1e-10)}, std::numeric_limits<double>::infinity()})) {}

    /// Returns the time of the calls over that of the best implementation for them.
    double run(long calls, long length) {
        double taken = 0, best = std::numeric_limits<double>::infinity();
        std::vector<Tryouts::Rival> rivals;
        for (std::size_t id = 0; id < truths_.size(); ++id) {
            rivals.push_back({id, &models_[id], Watts(1)});
            best = std::min(best, truths_[id](length, calls));
        }
        for (long call = 0; call < calls; ++call) {
            const std::size_t id = tryouts_.next(rivals, length, 1).id;
            const double time = truths_[id](length, turns[id]++);
            models_[id].record(length, Seconds(time));
            taken += time;
        }
        return taken / best / static_cast<double>(calls);
    }

    std::vector<long> turns;

private:
    std::vector<Truth> truths_;
    std::vector<TimeModel> models_;
    Tryouts tryouts_;
};

Race::Truth line(double fixed, double each) {
    return [=](long length, long) { return fixed + each * static_cast<double>(length); };
}

TEST(Tryouts, ASlowRivalRunsOnceWhereverItIsListed) {
    for (const int slow : {0, 1}) {
        Race race({line(0, slow == 0 ? 1e-6 : 1e-8), line(0, slow == 1 ? 1e-6 : 1e-8)});
        race.run(1000, 10'000);
        EXPECT_EQ(race.turns[slow], 1);
    }
}

TEST(Tryouts, TrialsAfterTheFirstStayWithinTheirBudget) {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        std::vector<Race::Truth> truths;
        for (unsigned count = 2 + random() % 6; count > 0; --count)
            truths.push_back(line(0, 1e-8 * std::exp2(random() % 700 / 100.0)));
        Race race(truths);
        race.run(static_cast<long>(truths.size()), 10'000);
        EXPECT_LT(race.run(500, 10'000), 1.06) << round;
    }
}

TEST(Tryouts, AColdFirstCallIsForgiven) {
    Race race({[](long, long turn) { return turn == 0 ? 8e-3 : 1e-3; }, line(2e-3, 0)});
    EXPECT_LT(race.run(500, 1000), 1.15);
}

TEST(Tryouts, EachSizeGetsItsOwnWinner) {
    Race race({line(1e-4, 1e-10), line(0, 1e-9)});
    race.run(100, 1000);
    EXPECT_LT(race.run(100, 10'000'000), 1.5);
    EXPECT_LT(race.run(1000, 1000), 1.3);
}

TEST(Tryouts, ALoneHugeCallGoesToTheLeader) {
    Race race({line(0, 1e-7), line(0, 1e-9)});
    race.run(100'000, 1000);
    EXPECT_DOUBLE_EQ(race.run(1, 1'000'000'000), 1);
}

} // namespace
} // namespace sprat::energy
