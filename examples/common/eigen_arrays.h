// Eigen, for the examples' CPU variants.
#pragma once

// These are compiled for the machine at hand. Under its own name, their Eigen cannot be mixed up by the linker with
// that of a file that is not.
#define Eigen TunedEigen
#define EIGEN_NO_DEBUG
#include <eigen3/Eigen/Core>
#include <sprat/variant.h>

/// LAPACK's layout: each row of the stream is a column of the matrix.
using Columns = Eigen::Ref<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

inline Columns columns_of(const SpratArray &array) {
    return Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>(static_cast<double *>(array.data), array.extent[1],
                                                                array.extent[0], Eigen::OuterStride<>(array.stride[0]));
}
