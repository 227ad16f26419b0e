#pragma once

#include "matrix.h"

#include <cstdint>

struct Analysis {
    double residual;          ///< |Ax - b| / (|A| |x|) in the infinity norm, for b = A times ones
    double log10_determinant; ///< of its absolute value
    std::uint64_t checksum;   ///< of the bits of x and of U's diagonal
    double seconds;           ///< of the quickest blocked factorisation
};

struct Blocking {
    long width = 0; ///< 0 for the unblocked algorithm
    long repeats = 1;
};

/// Factors `matrix` and solves with it in SPRAT, then judges the answer with Eigen. Throws std::domain_error if the
/// matrix is singular, exactly or to working precision, or if its numbers overflow.
Analysis analyse(const Matrix &matrix, const Blocking &blocking);

/// The same matrix every time, with entries in [-1, 1) and a zero where elimination starts.
Matrix random_matrix(long order);
