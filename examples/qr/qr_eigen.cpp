// The CPU's variants of the tasks in qr.sprat.

#include "../common/eigen_arrays.h"

#include <eigen3/Eigen/Householder>

namespace {

using Eigen::MatrixXd;

/// Leaves R in the top of `stack`, and the reflections below its diagonal. Where a column needs none, it takes the one
/// that changes a sign, since S cannot stand for the identity.
void reflect(MatrixXd &stack) {
    Eigen::VectorXd space(stack.cols());
    for (long k = 0; k < stack.cols(); ++k) {
        const long below = stack.rows() - k, after = stack.cols() - k - 1;
        double weight = 0, diagonal = 0;
        stack.col(k).tail(below).makeHouseholderInPlace(weight, diagonal);
        stack(k, k) = diagonal;
        stack.bottomRightCorner(below, after)
            .applyHouseholderOnTheLeft(stack.col(k).tail(below - 1), weight, space.data());
        if (weight == 0) stack.row(k).tail(after + 1) *= -1;
    }
}

/// `ones` is what the part of V that is not given adds to V'V.
void make_s(const Columns &v, double ones, Columns s) {
    s.noalias() = v.transpose() * v;
    s.diagonal() = (s.diagonal().array() + ones) / 2;
}

void divide_by_s(const Columns &s, MatrixXd &product) {
    s.transpose().triangularView<Eigen::Lower>().solveInPlace(product);
}

} // namespace

extern "C" int geqrt_eigen(const SpratContext *, SpratArray tile, SpratArray v, SpratArray s) {
    MatrixXd stack = columns_of(tile);
    reflect(stack);
    columns_of(tile) = stack.triangularView<Eigen::Upper>();
    columns_of(v) = stack.triangularView<Eigen::UnitLower>();
    make_s(columns_of(v), 0, columns_of(s));
    return 0;
}

extern "C" int ormqr_eigen(const SpratContext *, SpratArray v, SpratArray s, SpratArray tile) {
    MatrixXd product = columns_of(v).transpose() * columns_of(tile);
    divide_by_s(columns_of(s), product);
    columns_of(tile).noalias() -= columns_of(v) * product;
    return 0;
}

extern "C" int tsqrt_eigen(const SpratContext *, SpratArray triangle, SpratArray lower, SpratArray s) {
    const long side = triangle.extent[0];
    MatrixXd stack(2 * side, side);
    stack << columns_of(triangle), columns_of(lower);
    reflect(stack);
    columns_of(triangle) = stack.topRows(side);
    columns_of(lower) = stack.bottomRows(side);
    make_s(columns_of(lower), 1, columns_of(s));
    return 0;
}

extern "C" int ssmqr_eigen(const SpratContext *, SpratArray v, SpratArray s, SpratArray upper, SpratArray lower) {
    MatrixXd product = columns_of(upper);
    product.noalias() += columns_of(v).transpose() * columns_of(lower);
    divide_by_s(columns_of(s), product);
    columns_of(upper) -= product;
    columns_of(lower).noalias() -= columns_of(v) * product;
    return 0;
}
