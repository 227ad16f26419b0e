// The CPU's variants of the tasks in blocked.sprat. Each uses one thread, and leaves the others to other tasks.

#include "../common/eigen_arrays.h"

namespace {

void exchange_rows(Columns block, const int *pivots, long count) {
    for (long column = 0; column < block.cols(); ++column)
        for (long k = 0; k < count; ++k) std::swap(block(k, column), block(pivots[k] - 1, column));
}

void update(const Columns &panel, const int *pivots, Columns block) {
    const long width = panel.cols(), below = panel.rows() - width;
    exchange_rows(block, pivots, width);
    panel.topRows(width).triangularView<Eigen::UnitLower>().solveInPlace(block.topRows(width));
    block.bottomRows(below).noalias() -= panel.bottomRows(below) * block.topRows(width);
}

/// By halves, so that most of the work is in products.
void factor(Columns panel, int *pivots) {
    if (panel.cols() == 1) {
        long largest = 0;
        panel.col(0).cwiseAbs().maxCoeff(&largest);
        pivots[0] = static_cast<int>(largest) + 1;
        std::swap(panel(0, 0), panel(largest, 0));
        if (const double pivot = panel(0, 0); pivot != 0) panel.col(0).tail(panel.rows() - 1) /= pivot;
        return;
    }
    const long left = panel.cols() / 2, right = panel.cols() - left, below = panel.rows() - left;
    factor(panel.leftCols(left), pivots);
    update(panel.leftCols(left), pivots, panel.rightCols(right));
    factor(panel.bottomRightCorner(below, right), pivots + left);
    exchange_rows(panel.bottomLeftCorner(below, left), pivots + left, right);
    for (long k = left; k < panel.cols(); ++k) pivots[k] += static_cast<int>(left);
}

} // namespace

extern "C" int factor_panel_eigen(const SpratContext *, SpratArray panel, SpratArray pivots) {
    factor(columns_of(panel), static_cast<int *>(pivots.data));
    return 0;
}

extern "C" int update_eigen(const SpratContext *, SpratArray panel, SpratArray pivots, SpratArray block) {
    update(columns_of(panel), static_cast<const int *>(pivots.data), columns_of(block));
    return 0;
}
