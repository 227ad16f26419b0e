// sprat.h, and the header and guards that spratc makes.

#include "fixture.h"

#include <array>
#include <numeric>
#include <random>
#include <thread>

namespace {

using sprat::Stream;
using testing::HasSubstr;

std::vector<float> relaxed(const std::vector<float> &old, long rows, long columns) {
    const auto at = [&](long i, long j) {
        return old[std::clamp(i, 0L, rows - 1) * columns + std::clamp(j, 0L, columns - 1)];
    };
    std::vector<float> next;
    for (long i = 0; i < rows; ++i)
        for (long j = 0; j < columns; ++j)
            next.push_back(at(i, j) +
                           0.25f * (at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1) - 4 * at(i, j)));
    return next;
}

TEST_F(Library, StencilsMatchPlainLoopsWhileThePolicyChanges) {
    std::mt19937 random(5);
    for (int round = 0; round < 40; ++round) {
        const long rows = 1 + static_cast<long>(random() % 40), columns = 1 + static_cast<long>(random() % 40);
        std::vector<float> grid(rows * columns);
        for (float &cell : grid) cell = static_cast<float>(random() % 1000);
        std::vector<float> expected = grid;
        SpratStream stream;
        ASSERT_EQ(spratWrap(&stream, SPRAT_FLOAT, grid.data(), 2, std::array{rows, columns}.data()), SPRAT_OK);
        for (int step = 0; step < 5; ++step) {
            ASSERT_EQ(spratSetPolicy(std::array{"cpu", " GPU ", "auto", "aed"}[random() % 4]), SPRAT_OK);
            ASSERT_EQ(spratSetObjective(std::array{"time", "energy", "edp"}[random() % 3]), SPRAT_OK);
            ASSERT_EQ(relax(stream, 0.25f, stream, nullptr), SPRAT_OK);
            expected = relaxed(expected, rows, columns);
        }
        ASSERT_EQ(spratFree(stream), SPRAT_OK);
        ASSERT_EQ(grid, expected);
    }
}

TEST_F(Library, TheReportFollowsThePolicyAndCanBeReadTwice) {
    const Stream<double> s(8, 8);
    sprat::set_policy("cpu");
    number(s), number(s);
    EXPECT_THAT(sprat::report(), testing::ContainsRegex("\"calls\": ?\\{\"cpu\": ?2"));
    sprat::set_policy("gpu");
    number(s);
    EXPECT_THAT(sprat::report(), testing::ContainsRegex("\"calls\": ?\\{\"cpu\": ?2, ?\"gpu0\": ?1\\}"));
    EXPECT_THAT(sprat::report(SPRAT_REPORT_TABLE), HasSubstr("from call 2 the policy was gpu"));
}

TEST_F(Library, BadSettingsAreStatusesAndCanBeMended) {
    SpratStream s;
    const long four = 4;
    setenv("SPRAT_THREADS", "many", 1);
    EXPECT_FAILURE(spratAlloc(&s, SPRAT_FLOAT, 1, &four), SPRAT_INVALID_SETTING, "SPRAT_THREADS: error: unknown value");
    unsetenv("SPRAT_THREADS");
    EXPECT_FAILURE(spratSetPolicy("fast"), SPRAT_INVALID_SETTING, "spratSetPolicy: unknown value 'fast'");
    EXPECT_FAILURE(spratSetObjective(nullptr), SPRAT_INVALID_SETTING, "spratSetObjective: the value is empty");
    EXPECT_EQ(spratAlloc(&s, SPRAT_FLOAT, 1, &four), SPRAT_OK);
    EXPECT_EQ(spratFree(s), SPRAT_OK);
    EXPECT_EQ(spratPrepareForExit(), SPRAT_OK);
}

TEST_F(Library, EachWrongCallHasAMessage) {
    constexpr SpratStatus invalid = SPRAT_INVALID_CALL;
    const Stream<double> a(2, 3), b(3, 2);
    const Stream<long> integers(2, 3);
    SpratStream made;
    double memory[6] = {};
    const long shape[] = {2, 3}, negative[] = {-1}, vast[] = {1L << 50};
    EXPECT_FAILURE(add(a, b), invalid, "add: shapes differ: 'x' has shape (2, 3), but 'y' has shape (3, 2)");
    EXPECT_FAILURE(add(integers, a), invalid, "'x' takes doubles, but its argument holds signed 64-bit integers");
    EXPECT_FAILURE(add(SpratStream{}, a), invalid, "the handle for 'x' names no stream");
    EXPECT_FAILURE(spratCall_add(nullptr), invalid, "the pointer for the operands is null");
    EXPECT_FAILURE(spratCall_add(std::array<SpratOperand, 2>{}.data()), invalid, "the operand for 'x' has no stream");
    EXPECT_FAILURE(spratAlloc(nullptr, SPRAT_FLOAT, 2, shape), invalid,
                   "spratAlloc: the pointer for the handle is null");
    EXPECT_FAILURE(spratAlloc(&made, SPRAT_FLOAT, 5, shape), invalid, "1 to 4 dimensions");
    EXPECT_FAILURE(spratAlloc(&made, SPRAT_FLOAT, 1, negative), invalid, "spratAlloc: extent -1 is negative");
    EXPECT_FAILURE(spratAlloc(&made, SPRAT_FLOAT, 1, vast), SPRAT_OUT_OF_MEMORY, "out of memory");
    EXPECT_FAILURE(spratAlloc(&made, SPRAT_TYPE(SPRAT_KIND_FLOATING, 3), 2, shape), invalid, "no element type");
    EXPECT_FAILURE(spratFree(made), invalid, "names no stream");
    EXPECT_FAILURE(spratWrap(&made, SPRAT_DOUBLE, nullptr, 2, shape), invalid, "spratWrap: the host pointer is null");
    EXPECT_FAILURE(spratWrap(&made, SPRAT_DOUBLE, reinterpret_cast<char *>(memory) + 1, 1, shape), invalid,
                   "not aligned");
    EXPECT_FAILURE(spratWrite(a, memory, 40), invalid, "spratWrite: the host array holds 5 elements");
    EXPECT_FAILURE(spratRead(a, memory, -1), invalid, "negative");
    EXPECT_FAILURE(spratGet(a, 2, shape, memory), invalid, "spratGet: index 2 is out of range");
    EXPECT_FAILURE(spratCopy(a, integers), invalid, "'to' holds doubles");
    EXPECT_FAILURE(spratFree(a.slice(0)), invalid, "is a view");
    EXPECT_EQ(add(a, a), SPRAT_OK);
}

TEST_F(Library, ConstMemoryIsNeverWritten) {
    static const double fixed[4] = {1, 2, 3, 4}; // on a page that cannot be
    sprat::set_policy("gpu");
    const auto x = sprat::wrap(fixed), again = sprat::wrap(fixed);
    double sum = 0;
    EXPECT_EQ(total(x, &sum), SPRAT_OK);
    EXPECT_EQ(sum, 10);
    EXPECT_FAILURE(add(again, x), SPRAT_INVALID_CALL, "'y' is written, but its argument wraps read-only memory");
    EXPECT_FAILURE(spratFill(x, &sum), SPRAT_INVALID_CALL, "read-only");
    EXPECT_FAILURE(spratRead(x, fixed, sizeof fixed), SPRAT_INVALID_CALL, "read-only");
    EXPECT_FAILURE(spratCopy(x, again), SPRAT_INVALID_CALL, "read-only");
}

TEST_F(Library, WritableWrapsMayNotOverlap) {
    double memory[8] = {};
    auto low = Stream<double>::borrow(memory, 4);
    const auto high = Stream<double>::borrow(memory + 4, 4);
    SpratStream between;
    const long one = 1;
    EXPECT_FAILURE(spratWrapConst(&between, SPRAT_DOUBLE, memory + 3, 1, &one), SPRAT_INVALID_CALL, "overlaps");
    low.close();
    EXPECT_EQ(spratWrap(&between, SPRAT_DOUBLE, memory + 3, 1, &one), SPRAT_OK);
    spratFree(between);
}

TEST_F(Library, AFindingFailsOnlyItsOwnCall) {
    const Stream<int> s({3});
    EXPECT_FAILURE(divide(0, s), SPRAT_INVALID_CALL, "heat.sprat:16: error: divide: integer division by zero");
    EXPECT_EQ(s.get(2), 0);
    s.fill(12);
    EXPECT_EQ(divide(4, s), SPRAT_OK);
    EXPECT_EQ(spratSync(), SPRAT_OK);
    EXPECT_EQ(s.get(2), 3);
}

TEST_F(Library, WhatALateFailureWasToWriteCannotBeRead) {
    const Stream<double> vast(1L << 21, 1L << 22), sum({1}), twice({1}), unrelated(2, 2); // 70 TB
    ASSERT_EQ(total(vast, sum), SPRAT_OK);
    ASSERT_EQ(add(sum, twice), SPRAT_OK);
    ASSERT_EQ(number(unrelated), SPRAT_OK);
    EXPECT_EQ(unrelated.get({1, 1}), 101);
    EXPECT_FAILURE(spratSync(), SPRAT_OUT_OF_MEMORY, "total: out of memory");
    EXPECT_EQ(spratSync(), SPRAT_OK);
    double value = 0;
    EXPECT_FAILURE(spratWrite(twice, &value, sizeof value), SPRAT_OUT_OF_MEMORY,
                   "an earlier call failed: total: out of memory");
    twice.fill(7);
    EXPECT_EQ(twice.get(0), 7);
}

TEST_F(Library, WhatAnAwaitedFailureWasToWriteCannotBeRead) {
    const Stream<float> vast(1L << 21, 1L << 22), lost(1, 1), next(1, 1);
    ASSERT_EQ(relax(vast, 0, vast, lost), SPRAT_OK);
    float value = 0;
    EXPECT_FAILURE(relax(lost, 0, next, &value), SPRAT_OUT_OF_MEMORY, "out of memory");
    EXPECT_FAILURE(spratWrite(next, &value, sizeof value), SPRAT_OUT_OF_MEMORY, "an earlier call failed");
    next.fill(7);
    EXPECT_EQ(next.get({0, 0}), 7);
}

TEST_F(Library, FunctionsKeepTheirSignatures) {
    EXPECT_EQ(many(-1, 2, -3, 4, 5, 6, true, Body{{}, 8}, 9, 10), 41);
    std::vector<float> grid{0, 8, 0, 4, 0, 16};
    const std::vector<float> expected = relaxed(relaxed(relaxed(grid, 2, 3), 2, 3), 2, 3);
    int progress = 0;
    const Outcome outcome = settle(grid.data(), 2, 3, 2, &progress);
    EXPECT_EQ(spratStatus(), SPRAT_OK);
    EXPECT_STREQ(spratMessage(), "");
    EXPECT_EQ(outcome.steps, 3);
    EXPECT_EQ(outcome.cells, 6);
    EXPECT_EQ(grid, expected);
    EXPECT_EQ(Stream<double>::adopt(numbered(3, 4)).get({2, 3}), 203);
}

TEST_F(Library, AFunctionThatFailsStopsAndReturnsZeros) {
    std::vector<float> grid(6);
    int progress = 0;
    const Outcome outcome = settle(grid.data(), 2, 3, 5, &progress);
    EXPECT_EQ(spratStatus(), SPRAT_INVALID_CALL);
    EXPECT_THAT(spratMessage(), HasSubstr("heat.sprat:31: error: streamCopy: shapes differ"));
    EXPECT_EQ(progress, 1);
    EXPECT_EQ(outcome.cells, 0);

    EXPECT_EQ(corner(Stream<double>(2, 2)), 0);
    EXPECT_THAT(spratMessage(), HasSubstr("streamGet: the stream should hold floats, but holds doubles"));

    remember_then_fail();
    EXPECT_EQ(remembered_length(), 0);
    EXPECT_THAT(spratMessage(), HasSubstr("is dead"));
}

TEST_F(Library, AnErrorGoesToTheNearestCaller) {
    int callbacks = 0;
    const auto fail_inside = [](void *count) {
        corner({});
        *static_cast<int *>(count) += spratStatus() == SPRAT_INVALID_CALL;
    };
    EXPECT_EQ(count_corners(Stream<float>(2, 2), fail_inside, &callbacks), 2);
    EXPECT_EQ(spratStatus(), SPRAT_OK);
    EXPECT_EQ(callbacks, 2);
    EXPECT_EQ(count_corners(Stream<float>(0, 0), fail_inside, &callbacks), 0);
    EXPECT_EQ(callbacks, 3);
    EXPECT_THROW(count_corners({}, [](void *) { throw std::range_error("mine"); }, nullptr), std::range_error);
}

TEST_F(Library, AnExceptionFromACallbackEndsTheFunctionsStreams) {
    sprat::set_policy("gpu");
    std::array memory{10.0, 20.0};
    std::array<SpratStream, 3> made{};
    EXPECT_THROW(add_around(memory.data(), [] { throw std::range_error("mine"); }, made.data()), std::range_error);
    EXPECT_THAT(memory, testing::ElementsAre(11, 21));
    SpratShape shape;
    for (const SpratStream &stream : made) EXPECT_FAILURE(spratShape(stream, &shape), SPRAT_INVALID_CALL, "is dead");
    add_around(memory.data(), [] {}, made.data());
    EXPECT_THAT(memory, testing::ElementsAre(12, 22));
}

TEST_F(Library, WithNoGuardAFailedReductionGivesZero) {
    EXPECT_EQ(unguarded_total({}), 0);
    EXPECT_THAT(spratMessage(), HasSubstr("total: the handle for 'x' names no stream"));
}

TEST_F(Library, AChildMayUseStreamsIfItsParentCouldNotStart) {
    unsetenv("SPRAT_PROFILE");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    EXPECT_FAILURE(spratSetPolicy("gpu"), SPRAT_DEVICE_FAILED, "spratSetPolicy: the policy is gpu, but");
    EXPECT_EXIT(std::exit(Stream<int>(3).get(1)), testing::ExitedWithCode(0), "");
}

TEST_F(Library, AnAppendGivesItsCount) {
    const Stream<int> x(3), kept(2);
    x.set(0, 4), x.set(2, 9);
    long count = -1;
    ASSERT_EQ(positives(x, kept, &count), SPRAT_OK);
    EXPECT_EQ(count, 2);
    EXPECT_THAT(kept.to_vector(), testing::ElementsAre(4, 9));
    x.set(1, 1);
    EXPECT_FAILURE(positives(x, kept, nullptr), SPRAT_INVALID_CALL, "3 values were pushed to 'kept', which holds 2");
    EXPECT_EQ(kept.get(0), 4);
}

TEST_F(Library, EachThreadHasItsOwnStatus) {
    const auto work = [](bool fails) {
        const Stream<double> a(4, 4), b(4, fails ? 5 : 4);
        for (int round = 0; round < 500; ++round) {
            add(a, b);
            ASSERT_EQ(spratStatus(), fails ? SPRAT_INVALID_CALL : SPRAT_OK);
        }
    };
    const std::jthread failing(work, true), succeeding(work, false);
}

} // namespace
