// Eigen's LU with its OpenMP products, in place. It prints the least time of several, and the residual as lu does.
#include <eigen3/Eigen/LU>

#include <chrono>
#include <cstdio>
#include <cstdlib>

int main(int count, char **words) {
    if (count != 3) return 2;
    const long order = std::atol(words[1]);
    const Eigen::MatrixXd matrix = Eigen::MatrixXd::Random(order, order);
    const Eigen::VectorXd b = matrix.rowwise().sum();
    Eigen::VectorXd x;
    double least = 1e9;
    for (long repeat = std::atol(words[2]); repeat > 0; --repeat) {
        Eigen::MatrixXd factors = matrix;
        const auto start = std::chrono::steady_clock::now();
        const Eigen::PartialPivLU<Eigen::Ref<Eigen::MatrixXd>> lu(factors);
        least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        x = lu.solve(b);
    }
    const double norm = matrix.cwiseAbs().rowwise().sum().maxCoeff();
    std::printf("seconds %g\nresidual %g\n", least,
                (matrix * x - b).lpNorm<Eigen::Infinity>() / norm / x.lpNorm<Eigen::Infinity>());
}
