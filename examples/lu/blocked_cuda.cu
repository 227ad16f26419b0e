// The GPU's variants of the tasks in blocked.sprat.

#include "../common/cuda_libraries.h"

#include <algorithm>

namespace {

constexpr int most_steps = 512, columns_per_block = 8;

/// Makes steps [first, first + count) at once. Each of the rows that they touch has a thread, which follows it back
/// through the steps to find where its value comes from.
__global__ void exchange_rows(Columns block, const int *pivots, int first, int count) {
    __shared__ int partners[most_steps];
    const int thread = threadIdx.x;
    if (thread < count) partners[thread] = pivots[first + thread] - 1;
    __syncthreads();
    const int row = thread < count ? first + thread : partners[thread - count];
    int source = row;
    for (int k = count - 1; k >= 0; --k)
        source = source == first + k ? partners[k] : source == partners[k] ? first + k : source;

    double *const columns = block.data + long{blockIdx.x} * columns_per_block * block.step;
    const int width = min(columns_per_block, block.columns - static_cast<int>(blockIdx.x) * columns_per_block);
    double values[columns_per_block];
    for (int j = 0; j < columns_per_block; ++j) values[j] = j < width ? columns[long{j} * block.step + source] : 0;
    __syncthreads();
    for (int j = 0; j < columns_per_block; ++j)
        if (j < width) columns[long{j} * block.step + row] = values[j];
}

} // namespace

extern "C" int factor_panel_cusolver(const SpratContext *context, SpratArray array, SpratArray pivots) {
    Libraries &cuda = Libraries::of(context);
    const Columns panel(array);
    int needed = 0;
    CHECK(cusolverDnDgetrf_bufferSize, cuda.solver, panel.rows, panel.columns, panel.data, panel.step, &needed);
    return cusolverDnDgetrf(cuda.solver, panel.rows, panel.columns, panel.data, panel.step, cuda.space(needed),
                            static_cast<int *>(pivots.data), cuda.info);
}

extern "C" int update_cublas(const SpratContext *context, SpratArray factored, SpratArray pivots, SpratArray updated) {
    Libraries &cuda = Libraries::of(context);
    const Columns panel(factored), block(updated);
    const int width = panel.columns, below = panel.rows - width;
    for (int first = 0; first < width; first += most_steps) {
        const int count = std::min(most_steps, width - first);
        exchange_rows<<<(block.columns + columns_per_block - 1) / columns_per_block, 2 * count, 0, cuda.stream>>>(
            block, static_cast<const int *>(pivots.data), first, count);
    }
    const Columns top = block.middle_rows(0, width);
    cuda.solve(CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, panel, top);
    if (below > 0)
        cuda.multiply(-1, CUBLAS_OP_N, panel.middle_rows(width, below), top, 1, block.middle_rows(width, below));
    return cudaGetLastError();
}
