#include <sprat/variant.h>

namespace {

/// One block, which lingers before it writes, so that calls that should not overlap would show it.
__global__ void blend(SpratArray from, SpratArray to) {
    for (const long start = clock64(); clock64() - start < 300'000;) {
    }
    for (long place = threadIdx.x; place < to.extent[0] * to.extent[1]; place += blockDim.x) {
        const long i = place / to.extent[1], j = place % to.extent[1];
        unsigned &target = static_cast<unsigned *>(to.data)[i * to.stride[0] + j];
        target =
            3 * target + static_cast<unsigned *>(from.data)[i % from.extent[0] * from.stride[0] + j % from.extent[1]];
    }
}

} // namespace

extern "C" int blend_threads(const SpratContext *context, SpratArray from, SpratArray to) {
    blend<<<1, context->tune, 0, static_cast<cudaStream_t>(context->cuda_stream)>>>(from, to);
    return cudaGetLastError();
}
