#pragma once

#include "matrix.h"

#include <cstdint>
#include <functional>

struct Analysis {
    double residual;          ///< |Ax - b| / (|A| |x|) in the infinity norm, for b = A times ones
    double log10_determinant; ///< of its absolute value
    std::uint64_t checksum;   ///< of the bits of x and of U's diagonal
};

/// As `factor_and_solve` in solve.h.
using Solver = std::function<void(long order, const double *a, long count, double *b, double *diagonal)>;

/// Factors `matrix` and solves with it, then judges the answer with Eigen. Throws std::domain_error if the
/// matrix is singular, exactly or to working precision, or if its numbers overflow.
Analysis analyse(const Matrix &matrix, const Solver &solve);

/// The same matrix every time, with entries in [-1, 1) and a zero where elimination starts.
Matrix random_matrix(long order);
