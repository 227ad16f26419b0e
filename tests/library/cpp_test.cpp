// sprat.hpp.

#include "fixture.h"

#include <eigen3/Eigen/Core>
#include <random>
#include <span>

namespace {

using sprat::Stream;
using testing::ElementsAre;

TEST_F(Library, VectorsAndSpansGetTheirResultsWhenTheStreamEnds) {
    sprat::set_policy("gpu");
    std::vector<double> y{1, 2, 3, 4, 5, 6};
    const std::vector<double> x{10, 20};
    sprat::check(add(sprat::wrap(x), sprat::wrap(std::span(y).subspan(2, 2))));
    EXPECT_THAT(y, ElementsAre(1, 2, 13, 24, 5, 6));
    sprat::check(number(sprat::wrap(y, {2, y.size() / 2}).view({0, 1}, {2, 2})));
    EXPECT_THAT(y, ElementsAre(1, 0, 1, 24, 100, 101));
    EXPECT_THROW(static_cast<void>(sprat::wrap(y, {2, 4})), sprat::Error);
}

TEST_F(Library, ResultsMayGoToStreamsAndElementsMayBeStructs) {
    const Stream<double> table(3, 2), sums(3, 1);
    sprat::check(number(table));
    sprat::check(total(table, sums));
    EXPECT_THAT(sums.to_vector(), ElementsAre(1, 201, 401));
    const Body bodies[] = {{{0, 0, 2}, 3}, {{0, 0, 5}, 7}};
    double moment = 0;
    sprat::check(weigh(sprat::wrap(bodies), &moment));
    EXPECT_EQ(moment, 41);
}

TEST_F(Library, AStreamHasOneOwner) {
    Stream<float> first({4});
    const SpratStream handle = first;
    Stream<float> second = std::move(first);
    EXPECT_EQ(sprat::View<float>(handle).length(), 4);
    EXPECT_THROW(sprat::View<int>{handle}, sprat::Error);
    second = Stream<float>(2, 2);
    EXPECT_THAT([&] { sprat::View<float>{handle}; },
                testing::ThrowsMessage<sprat::Error>(testing::HasSubstr("is dead")));
    EXPECT_THAT(second.shape(), ElementsAre(2, 2));
}

TEST_F(Library, BoolsGoToAVector) {
    const bool flags[] = {true, false, true};
    EXPECT_EQ(sprat::wrap(flags).to_vector(), (std::vector{true, false, true}));
}

TEST_F(Library, ADestructorSaysThatResultsWereLost) {
    const Stream<double> vast(1L << 21, 1L << 22); // 70 TB
    std::vector<double> sum(1);
    testing::internal::CaptureStderr();
    sprat::check(total(vast, sprat::wrap(sum)));
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::ContainsRegex("lacks its results.*out of memory"));
}

void expect_numbered(const auto &matrix) {
    for (long i = 0; i < matrix.rows(); ++i)
        for (long j = 0; j < matrix.cols(); ++j) ASSERT_EQ(matrix(i, j), 100 * i + j) << i << ", " << j;
}

TEST_F(Library, ACopiedMatrixIsWrappedOnlyOnce) {
    Eigen::MatrixXd matrix = Eigen::MatrixXd::Ones(3, 2);
    auto first = sprat::wrap(matrix);
    EXPECT_THROW(static_cast<void>(sprat::wrap(matrix)), sprat::Error);
    EXPECT_THROW(static_cast<void>(sprat::wrap(std::as_const(matrix))), sprat::Error);
    EXPECT_THROW(static_cast<void>(sprat::wrap(matrix.col(1))), sprat::Error);
    sprat::check(add(first, first));
    first.close();
    const auto one = sprat::wrap(std::as_const(matrix)), another = sprat::wrap(std::as_const(matrix));
    EXPECT_THAT(another.to_vector(), testing::Each(2));
}

TEST_F(Library, BlocksOfAMatrixAreRefusedOnlyIfTheyShareAnElement) {
    std::mt19937 random(7);
    Eigen::MatrixXd matrix(5, 4);
    const auto any_block = [&] {
        const long row = random() % 5, column = random() % 4;
        const long rows = random() % (6 - row), columns = random() % (5 - column);
        return matrix.block(row, column, rows, columns);
    };
    for (int round = 0; round < 500; ++round) {
        auto a = any_block(), b = any_block();
        matrix.setZero(), a.setOnes();
        const auto first = sprat::wrap(a);
        if (b.sum() > 0)
            ASSERT_THROW(static_cast<void>(sprat::wrap(b)), sprat::Error);
        else
            ASSERT_NO_THROW(static_cast<void>(sprat::wrap(b)));
    }
}

TEST_F(Library, EigenKeepsItsRowsAndColumnsInEveryLayout) {
    Eigen::MatrixXd by_columns(37, 5), around = Eigen::MatrixXd::Constant(6, 7, -1);
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> by_rows(37, 5);
    struct Derived : Eigen::Matrix3d {
    } derived;
    derived.setZero();
    sprat::check(number(sprat::wrap(derived)));
    expect_numbered(derived);
    sprat::check(number(sprat::wrap(by_columns)));
    sprat::check(number(sprat::wrap(by_rows)));
    {
        const auto block = sprat::wrap(around.block(1, 2, 3, 4));
        sprat::check(number(block));
    }
    expect_numbered(by_columns);
    expect_numbered(by_rows);
    expect_numbered(around.block(1, 2, 3, 4));
    EXPECT_EQ((around.array() == -1).count(), 6 * 7 - 3 * 4);

    Eigen::VectorXd vector = Eigen::VectorXd::Ones(5);
    sprat::check(add(sprat::wrap(std::as_const(by_columns).row(2)), sprat::wrap(vector)));
    EXPECT_EQ(vector, (by_columns.row(2).transpose().array() + 1).matrix());
    EXPECT_THROW(Stream<double>(5, 37).read(by_columns), sprat::Error);
}

} // namespace
