// cuBLAS and cuSOLVER, for the examples' CUDA variants.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <sprat/variant.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

/// SPRAT reports an exception as the failure of the call.
template <class Status> void check(Status status, const char *call) {
    if (status != Status{})
        throw std::runtime_error(std::string(call) + " failed with status " + std::to_string(status));
}
#define CHECK(call, ...) check(call(__VA_ARGS__), #call)

/// LAPACK's layout: each row of the stream is a column of the matrix.
struct Columns {
    explicit Columns(const SpratArray &array)
        : data(static_cast<double *>(array.data)), rows(array.extent[1]), columns(array.extent[0]),
          step(array.stride[0]) {}

    Columns(double *first, int height, int width, int leading)
        : data(first), rows(height), columns(width), step(leading) {}

    [[nodiscard]] Columns middle_rows(int first, int count) const { return {data + first, count, columns, step}; }

    double *data;
    int rows, columns, step;
};

/// Calls on different CUDA streams run at once, so each stream has handles and working space of its own.
class Libraries {
public:
    static Libraries &of(const SpratContext *context) {
        static std::mutex mutex;
        static std::map<void *, Libraries> all;
        const std::lock_guard lock(mutex);
        return all.try_emplace(context->cuda_stream, static_cast<cudaStream_t>(context->cuda_stream)).first->second;
    }

    explicit Libraries(cudaStream_t own) : stream(own) {
        CHECK(cublasCreate, &blas);
        CHECK(cublasSetStream, blas, stream);
        CHECK(cusolverDnCreate, &solver);
        CHECK(cusolverDnSetStream, solver, stream);
        CHECK(cudaMalloc, &info, sizeof *info);
    }

    /// It lasts until it is next asked for.
    double *space(size_t count) {
        if (count <= capacity_) return space_;
        CHECK(cudaFree, space_);
        CHECK(cudaMalloc, &space_, count * sizeof(double));
        capacity_ = count;
        return space_;
    }

    /// c = alpha * a * b + beta * c, where `a` is first transposed if `how` says so.
    void multiply(double alpha, cublasOperation_t how, Columns a, Columns b, double beta, Columns c) {
        CHECK(cublasDgemm, blas, how, CUBLAS_OP_N, c.rows, c.columns, b.rows, &alpha, a.data, a.step, b.data, b.step,
              &beta, c.data, c.step);
    }

    /// b = the inverse of a triangle of `a`, perhaps transposed, times b.
    void solve(cublasFillMode_t triangle, cublasOperation_t how, cublasDiagType_t diagonal, Columns a, Columns b) {
        const double one = 1;
        CHECK(cublasDtrsm, blas, CUBLAS_SIDE_LEFT, triangle, how, diagonal, b.rows, b.columns, &one, a.data, a.step,
              b.data, b.step);
    }

    cudaStream_t stream;
    cublasHandle_t blas = nullptr;
    cusolverDnHandle_t solver = nullptr;
    int *info = nullptr;

private:
    double *space_ = nullptr;
    size_t capacity_ = 0;
};
