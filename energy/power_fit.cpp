#include "energy/power_fit.h"

#include <algorithm>

namespace sprat::energy {
namespace {

constexpr double meter_error = 0.08;    // of one window's energy
constexpr double drift = 0.04;          // of a power, for each window that its activity fills
constexpr double own_drift = drift / 3; // of a kernel's against the others', which share the clocks and the heat
constexpr double least_weight = 0.2;    // a power stays unknown until its activity has filled this much of a window

constexpr double squared(double x) { return x * x; }

bool credible(Watts power) { return power > Watts(0) && power <= most_credible_power; }

} // namespace

LearnedPower LearnedPower::remembered(Watts watts, double doubt) {
    if (!credible(watts) || !(doubt > 0 && doubt <= squared(most_credible_power.value()))) return {};
    return {watts, std::max(doubt, squared(drift * watts.value()))};
}

PowerFit::PowerFit(Watts busy, Watts spread) : unknowns_{{busy, {squared(spread.value())}}}, ceiling_(busy) {}

std::size_t PowerFit::index_of(const Activity &activity) {
    const auto [entry, is_new] = indices_.try_emplace(activity.power, unknowns_.size());
    if (!is_new) return entry->second;
    const LearnedPower &remembered = *activity.power;
    Unknown added{remembered.value_or(activity.expected), std::vector<double>(unknowns_.size())};
    double doubt = remembered.known() ? remembered.doubt : squared(std::max(activity.spread.value(), 1.0));
    if (activity.kernel && !remembered.known()) {
        added = unknowns_.front();
        doubt += added.covariances.front();
    }
    for (std::size_t other = 0; other < unknowns_.size(); ++other)
        unknowns_[other].covariances.push_back(added.covariances[other]);
    added.covariances.push_back(doubt);
    ceiling_ = std::max(ceiling_, added.watts);
    unknowns_.push_back(std::move(added));
    return entry->second;
}

void PowerFit::drift_together(std::span<const Activity> activities, Seconds window) {
    std::vector<std::size_t> kernels;
    double share = 0;
    for (const Activity &activity : activities) {
        if (!activity.kernel) continue;
        kernels.push_back(index_of(activity));
        share += activity.time / window;
    }
    for (const std::size_t i : kernels)
        for (const std::size_t j : kernels)
            unknowns_[i].covariances[j] +=
                squared(drift) * share * unknowns_[i].watts.value() * unknowns_[j].watts.value();
}

void PowerFit::learn(std::span<const Activity> activities, Joules energy) {
    Seconds window;
    for (const Activity &activity : activities) {
        if (!(activity.time >= Seconds(0))) return;
        window += activity.time;
    }
    const Watts mean = energy / window;
    if (!credible(mean)) return;

    ceiling_ = std::max(ceiling_, mean);
    for (const Activity &activity : activities) index_of(activity);

    Watts surprise = mean;
    std::vector<double> with_mean(unknowns_.size()); // each one's covariance with the predicted mean
    for (const Activity &activity : activities) {
        const Unknown &unknown = unknowns_[index_of(activity)];
        const double share = activity.time / window;
        surprise -= unknown.watts * share;
        for (std::size_t i = 0; i < unknowns_.size(); ++i) with_mean[i] += unknown.covariances[i] * share;
    }
    double variance = squared(meter_error * std::max(mean, mean - surprise).value());
    for (const Activity &activity : activities) variance += with_mean[index_of(activity)] * (activity.time / window);

    for (std::size_t i = 0; i < unknowns_.size(); ++i) {
        Unknown &unknown = unknowns_[i];
        const double gain = with_mean[i] / variance;
        unknown.watts = std::clamp(unknown.watts + surprise * gain, unknown.watts / 8, ceiling_);
        for (std::size_t j = 0; j < unknowns_.size(); ++j) unknown.covariances[j] -= gain * with_mean[j];
    }
    drift_together(activities, window);
    for (const Activity &activity : activities) {
        const std::size_t index = index_of(activity);
        Unknown &unknown = unknowns_[index];
        const double share = activity.time / window;
        unknown.covariances[index] += squared((activity.kernel ? own_drift : drift) * unknown.watts.value()) * share;
        unknown.windows += share;
        if (activity.power->known() || unknown.windows >= least_weight)
            *activity.power = {unknown.watts, unknown.covariances[index]};
    }
}

} // namespace sprat::energy
