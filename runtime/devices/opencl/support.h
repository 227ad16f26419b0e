#pragma once

namespace sprat::runtime::opencl {

/// The runtime's own kernels. Drivers' rectangular copies and fills refuse too many shapes.
constexpr const char *support_source = R"cl(
#pragma OPENCL FP_CONTRACT OFF

// Each work-item moves a word of 1 or 4 bytes. With a period, the source is one element that repeats.
kernel void copy_rows(global uchar *to, long to_offset, long to_pitch, global const uchar *from, long from_offset,
                      long from_pitch, long period, long row_bytes, long rows, long word) {
    const long row = get_global_id(0) * word / row_bytes, place = get_global_id(0) * word - row * row_bytes;
    if (row >= rows) return;
    to += to_offset + row * to_pitch + place;
    from += from_offset + (period > 0 ? place % period : row * from_pitch + place);
    if (word == 4) *(global uint *)to = *(global const uint *)from;
    else *to = *from;
}

// Counts become offsets, 64 at a time: their sums go up to the next level, and its offsets come back down.
kernel void sum_counts(global long *work, long first, long count) {
    const long start = 64 * get_global_id(0);
    long sum = 0;
    for (long i = start; i < min(start + 64, count); ++i) sum += work[first + i];
    if (start < count) work[first + count + get_global_id(0)] = sum;
}

kernel void spread_offsets(global long *work, long first, long count) {
    const long start = 64 * get_global_id(0);
    long next = count > 64 && start < count ? work[first + count + get_global_id(0)] : 0;
    for (long i = start; i < min(start + 64, count); ++i) {
        const long own = work[first + i];
        work[first + i] = next;
        next += own;
    }
}

// What a driver claims is not always what its compiler does.
kernel void try_arithmetic(global float *x) {
    if (get_global_id(0) > 0) return;
    x[0] = x[0] * x[0] + x[1];
    x[2] = x[2] * x[3];
}
)cl";

} // namespace sprat::runtime::opencl
