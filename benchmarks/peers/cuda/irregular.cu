// CUB's device-wide algorithms. Their working memory is allocated before the clock starts.
#include "array.h"

#include <cub/cub.cuh>

namespace {

/// Times `count` calls of `algorithm(memory, bytes)` in each round, after `prepare()`.
template <class Algorithm, class Prepare> void race(long count, Algorithm algorithm, Prepare prepare) {
    size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    const Array<char> memory(static_cast<long>(bytes) + 1);
    while (another_round()) {
        prepare();
        start_clock();
        for (long call = 0; call < count; call++) check(algorithm(memory.data(), bytes));
        stop_clock();
    }
}

struct WalkStep {
    __device__ float operator()(long i) const { return WALK_STEP(i); }
};
struct IsLow {
    __device__ bool operator()(float x) const { return x < 0.5F; }
};
struct Sample {
    float skew;
    __device__ unsigned char operator()(long i) const { return SAMPLE(i, skew); }
};
struct SortKey {
    __device__ unsigned operator()(long i) const { return SORT_KEY(i); }
};

double histogram(int size, long count, float skew) {
    const Array<unsigned char> x(size, Sample{skew});
    const Array<unsigned> bins(256);
    race(
        count,
        [&](void *memory, size_t &bytes) {
            return cub::DeviceHistogram::HistogramEven(memory, bytes, x.data(), bins.data(), 257, 0, 256, size);
        },
        [] {});
    return bins.digest();
}

} // namespace

PROBLEM(scan) {
    const Array<float> step(size, WalkStep{}), position(size);
    race(
        count,
        [&](void *memory, size_t &bytes) {
            return cub::DeviceScan::InclusiveSum(memory, bytes, step.data(), position.data(), static_cast<int>(size));
        },
        [] {});
    return position.digest();
}

// The host does not wait for the count here, as SPRAT's does after each call.
PROBLEM(compact) {
    const Array<float> x(size, Noise{0}), kept(size);
    const Array<int> length(1);
    kept.clear();
    race(
        count,
        [&](void *memory, size_t &bytes) {
            return cub::DeviceSelect::If(memory, bytes, x.data(), kept.data(), length.data(), static_cast<int>(size),
                                         IsLow{});
        },
        [] {});
    return kept.digest();
}

PROBLEM(histogram) { return histogram(static_cast<int>(size), count, 0); }
PROBLEM(skewed_histogram) { return histogram(static_cast<int>(size), count, HISTOGRAM_SKEW); }

PROBLEM(sort) {
    const Array<unsigned> keys(size), others(size);
    cub::DoubleBuffer<unsigned> buffers(keys.data(), others.data());
    race(
        1,
        [&](void *memory, size_t &bytes) {
            return cub::DeviceRadixSort::SortKeys(memory, bytes, buffers, static_cast<int>(size));
        },
        [&] { buffers.selector = 0, keys.fill(SortKey{}); });
    return (buffers.selector == 0 ? keys : others).digest();
}
