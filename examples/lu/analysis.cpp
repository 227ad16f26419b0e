#include "analysis.h"

#include "../common/checksum.h"

#include <eigen3/Eigen/Core>

#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>

namespace {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Given = Eigen::Map<const Dense>;
using Row = Eigen::RowVectorXd;

/// Random right-hand sides solved beside b. A nearly singular matrix magnifies almost any of them enormously.
constexpr long probes = 3;

/// Not std::uniform_real_distribution, whose values differ between libraries.
double uniform(std::mt19937_64 &bits) { return static_cast<double>(bits() >> 11) * 0x1p-52 - 1; }

/// Divisors that bring the largest entry of each row, then of each column, to 1. Conditioning is judged after them,
/// so that a matrix is not called singular for its choice of units.
struct Scales {
    Row rows, columns;
    double norm = 0; ///< of the scaled matrix
};

void check_no_zero(const Row &values, const std::string &before, const std::string &after) {
    for (long i = 0; i < values.size(); i++)
        if (values[i] == 0) throw std::domain_error(before + std::to_string(i + 1).append(after));
}

Scales find_scales(const Given &a) {
    Scales scales{Row(a.rows()), Row::Zero(a.cols())};
    for (long i = 0; i < a.rows(); i++) scales.rows[i] = a.row(i).lpNorm<Eigen::Infinity>();
    check_no_zero(scales.rows, "the matrix is singular: row ", " is all zeros");
    for (long i = 0; i < a.rows(); i++) scales.columns = scales.columns.cwiseMax(a.row(i).cwiseAbs() / scales.rows[i]);
    check_no_zero(scales.columns, "the matrix is singular: column ", " is all zeros");
    for (long i = 0; i < a.rows(); i++)
        scales.norm = std::max(scales.norm, (a.row(i) / scales.rows[i]).cwiseQuotient(scales.columns).lpNorm<1>());
    return scales;
}

/// Row 0 is b, and the others are the probes.
Dense right_hand_sides(const Given &a, const Scales &scales) {
    Dense sides(1 + probes, a.rows());
    std::mt19937_64 bits(2);
    for (long i = 0; i < a.rows(); i++) {
        sides(0, i) = a.row(i).sum();
        for (long probe = 1; probe <= probes; probe++) sides(probe, i) = scales.rows[i] * uniform(bits);
    }
    return sides;
}

void check_solved(const Dense &solutions, const Row &diagonal, const Scales &scales) {
    if (!diagonal.allFinite()) throw std::domain_error("the elimination overflowed; scale the matrix down");
    check_no_zero(diagonal, "the matrix is singular: column ", " has no pivot");
    const double limit = 1 / (static_cast<double>(diagonal.size()) * std::numeric_limits<double>::epsilon());
    bool well_conditioned = solutions.allFinite();
    for (long probe = 1; probe <= probes; probe++)
        well_conditioned &=
            solutions.row(probe).cwiseProduct(scales.columns).lpNorm<Eigen::Infinity>() * scales.norm < limit;
    if (!well_conditioned)
        throw std::domain_error("the matrix is singular to working precision: rounding errors alone could make it so");
}

} // namespace

Analysis analyse(const Matrix &matrix, const Solver &solve) {
    const long n = matrix.order;
    const Given a(matrix.values.data(), n, n);
    const double norm = a.cwiseAbs().rowwise().sum().maxCoeff();
    if (!std::isfinite(norm)) throw std::domain_error("the sum of a row overflows; scale the matrix down");
    const Scales scales = find_scales(a);

    Dense solutions = right_hand_sides(a, scales);
    const Row b = solutions.row(0);
    Row diagonal(n);
    solve(n, a.data(), solutions.rows(), solutions.data(), diagonal.data());
    check_solved(solutions, diagonal, scales);

    const Row x = solutions.row(0);
    double error = 0;
    double log10_determinant = 0;
    for (long i = 0; i < n; i++) {
        error = std::max(error, std::abs(a.row(i).dot(x) - b[i]));
        log10_determinant += std::log10(std::abs(diagonal[i]));
    }
    const size_t bytes = n * sizeof(double);
    return {error / norm / x.lpNorm<Eigen::Infinity>(), log10_determinant,
            checksum(checksum(CHECKSUM_START, x.data(), bytes), diagonal.data(), bytes)};
}

Matrix random_matrix(long order) {
    Matrix matrix(order);
    std::mt19937_64 bits(1);
    for (double &value : matrix.values) value = uniform(bits);
    if (order > 1) matrix(0, 0) = 0;
    return matrix;
}
