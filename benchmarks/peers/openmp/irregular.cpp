#include "array.h"

#include <algorithm>
#include <numeric>
#include <omp.h>
#include <parallel/algorithm>
#include <vector>

namespace {

/// Gives each thread a range. It first calls `measure(begin, end)`, and then `write(begin, end, sum of those before)`.
template <class T, class Measure, class Write> void in_two_passes(long n, Measure measure, Write write) {
    std::vector<T> totals(omp_get_max_threads());
#pragma omp parallel
    {
        const long own = omp_get_thread_num(), threads = omp_get_num_threads();
        const long begin = n * own / threads, end = n * (own + 1) / threads;
        totals[own] = measure(begin, end);
#pragma omp barrier
        write(begin, end, std::accumulate(totals.begin(), totals.begin() + own, T()));
    }
}

void scan(long n, const float *__restrict x, float *__restrict y) {
    const auto measure = [=](long begin, long end) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (long i = begin; i < end; i++) sum += x[i];
        return sum;
    };
    in_two_passes<float>(n, measure, [=](long begin, long end, float sum) {
#pragma omp simd reduction(inscan, + : sum)
        for (long i = begin; i < end; i++) {
            sum += x[i];
#pragma omp scan inclusive(sum)
            y[i] = sum;
        }
    });
}

void compact(long n, const float *__restrict x, float *__restrict kept) {
    const auto is_low = [](float value) { return value < 0.5F; };
    const auto measure = [=](long begin, long end) { return std::count_if(x + begin, x + end, is_low); };
    in_two_passes<long>(n, measure, [=](long begin, long end, long next) {
        // Without a branch, each value is stored whether or not it is kept, so the last must be one that is.
        while (end > begin && !is_low(x[end - 1])) end--;
        for (long i = begin; i < end; i++) kept[next] = x[i], next += is_low(x[i]);
    });
}

double histogram(long size, long count, float skew) {
    const Array<unsigned char> samples(size, [=](long i) { return SAMPLE(i, skew); });
    const Array<unsigned> counts(256);
    const unsigned char *x = samples;
    unsigned *bins = counts;
    while (another_round()) {
        start_clock();
        for (long call = 0; call < count; call++) {
            std::fill_n(bins, 256, 0);
#pragma omp parallel for reduction(+ : bins[ : 256])
            for (long i = 0; i < size; i++) bins[x[i]]++;
        }
        stop_clock();
    }
    return counts.digest();
}

} // namespace

PROBLEM(scan) {
    const Array<float> step(size, [](long i) { return WALK_STEP(i); }), position(size);
    while (another_round()) {
        start_clock();
        for (long call = 0; call < count; call++) scan(size, step, position);
        stop_clock();
    }
    return position.digest();
}

PROBLEM(compact) {
    const Array<float> x(size, noise(0)), kept(size);
    while (another_round()) {
        start_clock();
        for (long call = 0; call < count; call++) compact(size, x, kept);
        stop_clock();
    }
    return kept.digest();
}

PROBLEM(histogram) { return histogram(size, count, 0); }
PROBLEM(skewed_histogram) { return histogram(size, count, HISTOGRAM_SKEW); }

// The standard library's parallel sort, which need not even be stable.
PROBLEM(sort) {
    Array<unsigned> keys(size);
    while (another_round()) {
        keys.fill([](long i) { return SORT_KEY(i); });
        start_clock();
        __gnu_parallel::sort(keys.data(), keys.data() + size);
        stop_clock();
    }
    return keys.digest();
}
