#pragma once

#include "energy/units.h"

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace sprat::energy {

/// time = fixed + per_element * length. Neither part is ever negative.
struct Line {
    Seconds fixed;
    Seconds per_element;

    [[nodiscard]] constexpr Seconds at(double length) const { return fixed + per_element * length; }
};

/// What the compiler counted for one element of a kernel.
struct KernelWork {
    double operations = 0;
    double bytes = 0;
    bool vectorised = false;
};

/// What is expected of a kernel on a processor before any measurement.
struct Estimate {
    Line line;
    double credible_ratio = 1; ///< a lone first sample longer than this many times the line is not believed
};

/// In a simulation, `threads` is Simulation::assumed_cores.
Estimate estimate_on_cpu(const KernelWork &work, int threads);
Estimate estimate_on_gpu(const KernelWork &work);

/// One timed call.
struct Sample {
    double length = 0;
    Seconds time;
};

/// Running sums for the line with the least squared *relative* error. That treats calls of a microsecond and of a
/// second alike, and gives a sample that reads far too long almost no weight.
class LineFit {
public:
    void add(Sample sample);

    /// The best line, given at least one sample. Where the samples can't tell the fixed part from the rest, as when
    /// they all have one length, `expected` does.
    [[nodiscard]] Line solve(const Line &expected) const;

private:
    [[nodiscard]] double assumed_fixed(const Line &expected) const;
    [[nodiscard]] Line with_fixed(double fixed) const;

    // A sample asks that fixed * x + per_element * y = 1, where x = 1 / time and y = length / time.
    double count_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

/// Lengths with the same number of binary digits are one band.
constexpr int band_of(long length) { return std::bit_width(static_cast<std::uint64_t>(length)); }

/// The time of one kernel on one processor, learned from a sample of its calls.
///
/// Each band of lengths keeps its last few samples, of which one stands for it. Between those points the model is
/// linear, and beyond them it follows the line that fits them all.
class TimeModel {
public:
    explicit TimeModel(const Estimate &estimate) : estimate_(estimate), line_(estimate.line) {}

    [[nodiscard]] Seconds predict(long length) const {
        if (length != predicted_length_) prediction_ = interpolate(predicted_length_ = length);
        return prediction_;
    }
    /// For part of a call. Samples of one length cannot tell how much of their time is fixed, so it hopes for little.
    [[nodiscard]] Seconds predict_part(long length) const;
    /// A line for lengths near the latest sample's.
    [[nodiscard]] Line line() const;
    [[nodiscard]] long samples() const { return samples_; }

    /// Whether to time the call that is about to run. Ask once for each call on this processor.
    bool wants_sample(long length);

    /// Learns from a timed call: the kernel alone, without transfers or opening. It may come long after the call.
    /// A time that is not positive and finite is ignored.
    void record(long length, Seconds time);

    /// The samples that are kept. Recording them in a new model gives this one again.
    [[nodiscard]] std::vector<Sample> kept_samples() const;

private:
    struct Band {
        int index = 0;
        int count = 0;
        std::array<Sample, 5> latest; ///< oldest first
        Sample typical;
        bool believed = false;

        void add(Sample sample, const Line &shape);
    };

    [[nodiscard]] Seconds interpolate(long length) const;
    void refit();
    bool admit_lone_samples(LineFit &fit, double credible_ratio);

    Estimate estimate_;
    Line line_;
    std::vector<Band> bands_;    ///< by index
    std::vector<Sample> points_; ///< of the bands that are believed
    long samples_ = 0;
    long latest_length_ = 1;
    mutable long predicted_length_ = -1; ///< most calls have the length of the one before
    mutable Seconds prediction_;

    int eager_calls_ = 4; ///< how many of the next calls are timed whatever their length
    int untimed_calls_ = 0;
    int routine_samples_ = 0; ///< since the last surprise or new band
    std::uint64_t timed_bands_ = 0;
};

} // namespace sprat::energy
