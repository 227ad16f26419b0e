// cuSOLVER's LU with pivoting, on a matrix that is already on the GPU. It prints the least time of several.
#include <cusolverDn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int count, char **words) {
    if (count != 3) return 2;
    const int order = std::atoi(words[1]);
    std::vector<double> matrix(static_cast<size_t>(order) * order);
    std::generate(matrix.begin(), matrix.end(), [] { return 2 * drand48() - 1; });

    cusolverDnHandle_t solver = nullptr;
    double *factors = nullptr, *space = nullptr, least = 1e9;
    int *pivots = nullptr, needed = 0;
    if (cusolverDnCreate(&solver) || cudaMalloc(&factors, matrix.size() * sizeof(double)) ||
        cudaMalloc(&pivots, (order + 1) * sizeof(int)) ||
        cusolverDnDgetrf_bufferSize(solver, order, order, factors, order, &needed) ||
        cudaMalloc(&space, needed * sizeof(double)))
        return 1;
    for (long repeat = std::atol(words[2]); repeat > 0; --repeat) {
        cudaMemcpy(factors, matrix.data(), matrix.size() * sizeof(double), cudaMemcpyHostToDevice);
        cudaDeviceSynchronize();
        const auto start = std::chrono::steady_clock::now();
        if (cusolverDnDgetrf(solver, order, order, factors, order, space, pivots, pivots + order) ||
            cudaDeviceSynchronize())
            return 1;
        least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::printf("seconds %g\n", least);
}
