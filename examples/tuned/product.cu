// The variant of product.sprat. Each thread keeps a square of results in registers, and `tune` is its side.

#include <sprat/variant.h>

namespace {

constexpr int side = 16; // of a block, in threads, and the depth of each step

__device__ float entry(const SpratArray &matrix, long row, long column) {
    const bool is_inside = row < matrix.extent[0] && column < matrix.extent[1];
    return is_inside ? static_cast<const float *>(matrix.data)[row * matrix.stride[0] + column] : 0;
}

template <int each> __global__ void multiply(SpratArray a, SpratArray b, SpratArray c) {
    __shared__ float left[side * each][side + 1], right[side][side * each];
    const int x = threadIdx.x, y = threadIdx.y;
    const long row = long{blockIdx.y} * side * each + y, column = long{blockIdx.x} * side * each + x;
    float sums[each][each] = {};
    for (long first = 0; first < a.extent[1]; first += side) {
        for (int i = 0; i < each; ++i) {
            left[y + i * side][x] = entry(a, row + i * side, first + x);
            right[y][x + i * side] = entry(b, first + y, column + i * side);
        }
        __syncthreads();
        for (int k = 0; k < side; ++k)
            for (int i = 0; i < each; ++i)
                for (int j = 0; j < each; ++j) sums[i][j] += left[y + i * side][k] * right[k][x + j * side];
        __syncthreads();
    }
    for (int i = 0; i < each; ++i)
        for (int j = 0; j < each; ++j)
            if (row + i * side < c.extent[0] && column + j * side < c.extent[1])
                static_cast<float *>(c.data)[(row + i * side) * c.stride[0] + column + j * side] = sums[i][j];
}

} // namespace

extern "C" int multiply_tiled(const SpratContext *context, SpratArray a, SpratArray b, SpratArray c) {
    const auto kernel = context->tune == 2 ? multiply<2> : context->tune == 4 ? multiply<4> : multiply<8>;
    const long span = side * context->tune;
    const dim3 blocks((c.extent[1] + span - 1) / span, (c.extent[0] + span - 1) / span);
    kernel<<<blocks, dim3(side, side), 0, static_cast<cudaStream_t>(context->cuda_stream)>>>(a, b, c);
    return cudaGetLastError();
}
