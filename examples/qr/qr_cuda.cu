// The GPU's variants of the tasks in qr.sprat.

#include "../common/cuda_libraries.h"

namespace {

constexpr int threads = 128;

__device__ double &at(const Columns &matrix, int row, int column) {
    return matrix.data[long{column} * matrix.step + row];
}

template <class Work> __global__ void each_entry(int side, Work work) {
    if (const int row = blockIdx.x * threads + threadIdx.x; row < side) work(row, blockIdx.y);
}

template <class Work> void for_each_entry(Libraries &cuda, int side, Work work) {
    each_entry<<<dim3((side + threads - 1) / threads, side), threads, 0, cuda.stream>>>(side, work);
}

/// Puts sign * from in `to`, or with `keeps` adds it.
struct Add {
    Columns from, to;
    double sign;
    bool keeps;
    __device__ void operator()(int i, int j) const {
        at(to, i, j) = sign * at(from, i, j) + (keeps ? at(to, i, j) : 0);
    }
};

/// Takes R and V out of what cuSOLVER leaves. Where a column needed no reflection it takes the one that changes a sign,
/// since S cannot stand for the identity.
struct Unpack {
    Columns stack, r, v;
    const double *weights;
    __device__ void operator()(int i, int j) const {
        const int side = stack.columns;
        at(r, i, j) = i > j ? 0 : weights[i] == 0 ? -at(stack, i, j) : at(stack, i, j);
        at(v, i, j) = stack.rows > side ? at(stack, side + i, j) : i > j ? at(stack, i, j) : i == j;
    }
};

struct HalveDiagonal {
    Columns s;
    double ones; ///< what the part of V that is not stored adds to V'V
    __device__ void operator()(int i, int j) const {
        if (i == j) at(s, i, i) = (at(s, i, i) + ones) / 2;
    }
};

/// Factors `r`, with `v` below it if `is_stacked`.
int factor(const SpratContext *context, Columns r, Columns v, Columns s, bool is_stacked) {
    Libraries &cuda = Libraries::of(context);
    const int side = r.columns, rows = is_stacked ? 2 * side : side;
    int needed = 0;
    CHECK(cusolverDnDgeqrf_bufferSize, cuda.solver, rows, side, r.data, rows, &needed);
    double *const space = cuda.space(static_cast<size_t>(rows) * side + side + needed);
    const Columns stack(space, rows, side, rows);
    double *const weights = space + static_cast<size_t>(rows) * side;

    for_each_entry(cuda, side, Add{r, stack, 1, false});
    if (is_stacked) for_each_entry(cuda, side, Add{v, stack.middle_rows(side, side), 1, false});
    CHECK(cusolverDnDgeqrf, cuda.solver, rows, side, stack.data, rows, weights, weights + side, needed, cuda.info);
    for_each_entry(cuda, side, Unpack{stack, r, v, weights});
    cuda.multiply(1, CUBLAS_OP_T, v, v, 0, s);
    for_each_entry(cuda, side, HalveDiagonal{s, is_stacked ? 1.0 : 0.0});
    return cudaGetLastError();
}

int apply(const SpratContext *context, Columns v, Columns s, const Columns *upper, Columns lower) {
    Libraries &cuda = Libraries::of(context);
    const int side = v.columns;
    const Columns product(cuda.space(static_cast<size_t>(side) * side), side, side, side);
    if (upper) for_each_entry(cuda, side, Add{*upper, product, 1, false});
    cuda.multiply(1, CUBLAS_OP_T, v, lower, upper ? 1 : 0, product);
    cuda.solve(CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, s, product);
    if (upper) for_each_entry(cuda, side, Add{product, *upper, -1, true});
    cuda.multiply(-1, CUBLAS_OP_N, v, product, 1, lower);
    return cudaGetLastError();
}

} // namespace

extern "C" int geqrt_cusolver(const SpratContext *context, SpratArray tile, SpratArray v, SpratArray s) {
    return factor(context, Columns(tile), Columns(v), Columns(s), false);
}

extern "C" int tsqrt_cusolver(const SpratContext *context, SpratArray triangle, SpratArray lower, SpratArray s) {
    return factor(context, Columns(triangle), Columns(lower), Columns(s), true);
}

extern "C" int ormqr_cublas(const SpratContext *context, SpratArray v, SpratArray s, SpratArray tile) {
    return apply(context, Columns(v), Columns(s), nullptr, Columns(tile));
}

extern "C" int ssmqr_cublas(const SpratContext *context, SpratArray v, SpratArray s, SpratArray upper,
                            SpratArray lower) {
    const Columns above(upper);
    return apply(context, Columns(v), Columns(s), &above, Columns(lower));
}
