#include "energy/shares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sprat::energy {
namespace {

constexpr double least_share = 1.0 / 1024;
constexpr int balancing_rounds = 6;
constexpr double fading = 0.9, least_evidence = 0.1; // of each earlier call
constexpr double noise = 0.02;                       // of a call's time: a smaller saving is not believed

/// Times are not proportional to shares, so the speeds are taken again at each new guess.
std::vector<double> balance(std::size_t processors, const auto &time_of) {
    std::vector shares(processors, 1 / static_cast<double>(processors));
    for (int round = 0; round < balancing_rounds; ++round) {
        for (std::size_t i = 0; i < processors; ++i) shares[i] /= std::max(time_of(i, shares[i]).value(), 1e-12);
        for (const double floor : {least_share, 0.0}) {
            const double total = std::reduce(shares.begin(), shares.end());
            for (double &share : shares) share = std::max(share / total, floor);
        }
    }
    return shares;
}

} // namespace

Seconds SharedCall::time(std::size_t processor, double share) const {
    return models[processor]->predict_part(std::max(static_cast<long>(share * static_cast<double>(length)), 1L));
}

Seconds SharedCall::time(std::span<const double> shares) const {
    Seconds longest;
    for (std::size_t i = 0; i < shares.size(); ++i) longest = std::max(longest, time(i, shares[i]));
    return longest;
}

std::vector<double> SharedCall::balanced() const {
    return balance(models.size(), [&](std::size_t processor, double share) { return time(processor, share); });
}

void Shares::remember(const SharedCall &call) {
    std::erase_if(recent_, [](const Recent &one) { return one.weight < least_evidence; });
    for (Recent &one : recent_) one.weight *= fading;
    const auto alike = std::ranges::find_if(recent_, [&](const Recent &one) {
        return one.call.models == call.models && band_of(one.call.length) == band_of(call.length);
    });
    Recent &entry = alike == recent_.end() ? recent_.emplace_back() : *alike;
    entry = {call, entry.weight + 1};
}

void Shares::adjust(const SharedCall &call, Seconds moving_all) {
    const bool is_first = recent_.empty();
    remember(call);
    const auto over_recent = [&](const auto &time_of) {
        Seconds total;
        for (const Recent &one : recent_) total += time_of(one.call) * one.weight;
        return total;
    };
    const std::vector<double> better = balance(shares_.size(), [&](std::size_t processor, double share) {
        return over_recent([&](const SharedCall &one) { return one.time(processor, share); });
    });

    // Kernels that take turns each pull their own way, and only a saving for all of them together counts.
    const auto saving = [&](const SharedCall &one) { return one.time(shares_) * (1 - noise) - one.time(better); };
    wasted_ = std::max(wasted_ + std::min(saving(call), over_recent(saving)), Seconds());
    double moved = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) moved += std::max(better[i] - shares_[i], 0.0);
    if (!is_first && wasted_ <= moving_all * moved) return;
    shares_ = better;
    wasted_ = {};
}

} // namespace sprat::energy
