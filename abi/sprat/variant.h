/* What a variant is given. For `kernel task scale(inout stream<float> x, float by)`, one is a function with C linkage:
 *
 *     int scale_by_hand(const SpratContext *context, SpratArray x, float by);
 *
 * It returns 0, or else the call fails. Any thread may call it, and several may at once. It must write every element
 * of an `out`, and may make no stream or kernel calls. */
#ifndef SPRAT_VARIANT_H
#define SPRAT_VARIANT_H

/* Element (i, j) is at data + i * stride[0] + j * stride[1], in the memory of the variant's processor. Strides count
 * elements, and that of the last dimension is 1. What a variant writes overlaps no other argument. */
typedef struct SpratArray {
    void *data;
    int rank;
    long extent[4], stride[4]; /* 1 beyond the rank */
} SpratArray;

typedef struct SpratContext {
    int threads;       /* how many it may use */
    void *cuda_stream; /* where a CUDA variant must queue its work, on the device that is current */
    long tune;         /* one of its tune values, or 0 */
} SpratContext;

#endif
