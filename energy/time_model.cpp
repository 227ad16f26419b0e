#include "energy/time_model.h"

#include <algorithm>
#include <cmath>

namespace sprat::energy {
namespace {

// Round figures from five-point sweeps and copies on a 16-core Xeon with an H200.
constexpr Seconds cpu_call(3e-7);
constexpr double core_bytes_per_second = 12e9;
constexpr double memory_bytes_per_second = 100e9;
constexpr double scalar_operations_per_second = 3e9;
constexpr double vector_operations_per_second = 20e9;
constexpr Seconds gpu_launch(1e-5); // one that is waited for: too hopeful a guess opens a GPU for nothing
constexpr double gpu_bytes_per_second = 3.5e12;
constexpr double gpu_operations_per_second = 15e12;

// A CPU's first call is slowed a little by cold caches, but a GPU's may include loading its code.
constexpr double cpu_credible_ratio = 100;
constexpr double gpu_credible_ratio = 2;

constexpr Seconds shortest_sample(1e-8), longest_sample(1e7);
constexpr double surprising_ratio = 4;
constexpr double assumed_noise = 0.03;
constexpr double significant_errors = 3;

constexpr Seconds always_worth_timing(2e-4); // timing costs a few microseconds at most
// Primes, so as not to fall in step with the program's loops.
constexpr int sampling_period = 31, settled_period = 251;
constexpr int samples_to_settle = 8;

double square(double x) { return x * x; }

Seconds slower_of(const KernelWork &work, double operations_per_second, double bytes_per_second) {
    return Seconds(std::max(std::max(work.operations, 1.0) / operations_per_second, work.bytes / bytes_per_second));
}

} // namespace

Estimate estimate_on_cpu(const KernelWork &work, int threads) {
    const double cores = std::max(threads, 1);
    const double operations = cores * (work.vectorised ? vector_operations_per_second : scalar_operations_per_second);
    const double bytes = std::min(cores * core_bytes_per_second, memory_bytes_per_second);
    return {{cpu_call, slower_of(work, operations, bytes)}, cpu_credible_ratio};
}

Estimate estimate_on_gpu(const KernelWork &work) {
    return {{gpu_launch, slower_of(work, gpu_operations_per_second, gpu_bytes_per_second)}, gpu_credible_ratio};
}

void LineFit::add(Sample sample) {
    const double x = 1 / sample.time.value();
    const double y = sample.length * x;
    count_ += 1;
    x_ += x;
    y_ += y;
    xx_ += x * x;
    xy_ += x * y;
    yy_ += y * y;
}

Line LineFit::solve(const Line &expected) const {
    const double assumed = assumed_fixed(expected);
    const double determinant = xx_ * yy_ - square(xy_);
    if (determinant <= 1e-9 * xx_ * yy_) return with_fixed(assumed);

    const double fixed = (x_ * yy_ - y_ * xy_) / determinant;
    const double per_element = (y_ * xx_ - x_ * xy_) / determinant;
    const double residual = std::max(count_ - fixed * x_ - per_element * y_, 0.0);
    const double noise = (residual + square(assumed_noise)) / std::max(count_ - 1, 1.0);

    // Noise on lengths that lie close together gives a wild fixed part, which would mislead about short calls.
    const bool significant = square(fixed - assumed) > square(significant_errors) * noise * yy_ / determinant;
    return with_fixed(significant && fixed > 0 ? std::min(fixed, x_ / xx_) : assumed);
}

/// Time beyond the expected goes mostly to whichever part was expected to be larger; a shortfall shrinks both.
double LineFit::assumed_fixed(const Line &expected) const {
    const double time = x_ / xx_;
    const double fixed = expected.fixed.value();
    const double variable = expected.per_element.value() * xy_ / xx_;
    if (time < fixed + variable) return fixed * time / (fixed + variable);
    return fixed + (time - fixed - variable) * square(fixed) / (square(fixed) + square(variable));
}

Line LineFit::with_fixed(double fixed) const {
    return {Seconds(fixed), Seconds(std::max((y_ - fixed * xy_) / yy_, 0.0))};
}

/// Disturbances add time, so the quickest sample is the truest; but given enough, one may also be too quick.
void TimeModel::Band::add(Sample sample, const Line &shape) {
    if (count == std::ssize(latest)) std::shift_left(latest.begin(), latest.begin() + count--, 1);
    latest[count++] = sample;
    auto ranked = latest;
    const auto slowness = [&](const Sample &one) { return one.time / shape.at(one.length); };
    const auto chosen = ranked.begin() + (count > 3 ? 1 : 0);
    std::ranges::nth_element(ranked.begin(), chosen, ranked.begin() + count, {}, slowness);
    typical = *chosen;
}

Seconds TimeModel::interpolate(long length) const {
    const auto at = static_cast<double>(length);
    if (points_.empty()) return line_.at(at);
    const auto above = std::ranges::lower_bound(points_, at, {}, &Sample::length);
    if (above == points_.begin() || above == points_.end()) {
        const Sample &nearest = above == points_.end() ? points_.back() : *above;
        return nearest.time * (line_.at(at) / line_.at(nearest.length));
    }
    const Sample &below = above[-1];
    return below.time + (above->time - below.time) * ((at - below.length) / (above->length - below.length));
}

Seconds TimeModel::predict_part(long length) const {
    if (points_.size() != 1) return interpolate(length);
    const Sample &only = points_.front();
    const Seconds fixed = std::min(line_.fixed, estimate_.line.fixed);
    return fixed + std::max(only.time - fixed, Seconds()) * (static_cast<double>(length) / only.length);
}

Line TimeModel::line() const {
    const double scale = predict(latest_length_) / line_.at(static_cast<double>(latest_length_));
    return {line_.fixed * scale, line_.per_element * scale};
}

bool TimeModel::wants_sample(long length) {
    const std::uint64_t band = std::uint64_t{1} << band_of(std::max(length, 0L));
    const bool special = eager_calls_ > 0 || (timed_bands_ & band) == 0 || predict(length) >= always_worth_timing;
    const bool settled = routine_samples_ >= samples_to_settle;
    if (!special && ++untimed_calls_ < (settled ? settled_period : sampling_period)) return false;
    routine_samples_ = eager_calls_ > 0 || (timed_bands_ & band) == 0 ? 0 : routine_samples_ + (settled ? 0 : 1);
    eager_calls_ = std::max(eager_calls_ - 1, 0);
    untimed_calls_ = 0;
    timed_bands_ |= band;
    return true;
}

void TimeModel::record(long length, Seconds time) {
    if (length <= 0 || !(time > Seconds(0) && time < longest_sample)) return;
    const Sample sample{static_cast<double>(length), std::max(time, shortest_sample)};
    const double ratio = sample.time / predict(length);
    if (ratio > surprising_ratio || ratio < 1 / surprising_ratio) {
        eager_calls_ = std::max(eager_calls_, 2);
        timed_bands_ &= ~(std::uint64_t{1} << band_of(length)); // the next calls may be of other lengths
    }
    ++samples_;
    latest_length_ = length;

    auto band = std::ranges::lower_bound(bands_, band_of(length), {}, &Band::index);
    if (band == bands_.end() || band->index != band_of(length)) band = bands_.insert(band, {.index = band_of(length)});
    band->add(sample, line_);
    refit();
    predicted_length_ = -1;
}

/// A band's lone sample may be a cold call or a spike, so it counts only if the other bands make it credible.
void TimeModel::refit() {
    LineFit fit;
    for (Band &band : bands_) {
        band.believed = band.count > 1;
        if (band.believed) fit.add(band.typical);
    }
    const bool confirmed = std::ranges::any_of(bands_, &Band::believed);
    line_ = confirmed ? fit.solve(estimate_.line) : estimate_.line;
    double credible_ratio = confirmed ? surprising_ratio : estimate_.credible_ratio;
    while (admit_lone_samples(fit, credible_ratio)) {
        line_ = fit.solve(estimate_.line);
        credible_ratio = surprising_ratio;
    }
    points_.clear();
    for (const Band &band : bands_)
        if (band.believed) points_.push_back(band.typical);
}

bool TimeModel::admit_lone_samples(LineFit &fit, double credible_ratio) {
    bool admitted = false;
    for (auto band = bands_.begin(); band != bands_.end(); ++band) {
        if (band->believed) continue;
        // Two neighbours that agree are hardly both spikes.
        const auto agrees = [&](const Band &other) {
            return &other != &*band && std::abs(other.index - band->index) <= 2 &&
                   band->typical.time < other.typical.time * surprising_ratio;
        };
        if (band->typical.time > line_.at(band->typical.length) * credible_ratio &&
            std::ranges::none_of(bands_, agrees))
            continue;
        fit.add(band->typical);
        band->believed = admitted = true;
    }
    return admitted;
}

std::vector<Sample> TimeModel::kept_samples() const {
    std::vector<Sample> samples;
    for (const Band &band : bands_)
        samples.insert(samples.end(), band.latest.begin(), band.latest.begin() + band.count);
    return samples;
}

} // namespace sprat::energy
