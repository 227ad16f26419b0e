#include "energy/heft.h"

#include <algorithm>

namespace sprat::energy {

Joules Outlook::cost(const Offer &offer) const {
    constexpr double tie_break = 1e-3; // between offers that both end before the horizon
    const Seconds delay = std::max(offer.finish() - horizon, Seconds()) + offer.finish() * tie_break;
    return surplus(offer.fetching_adds, offer.fetching) + surplus(offer.running_adds, offer.running) +
           tariff.cost(resting, delay);
}

const Offer &Heft::choose(std::span<const Offer> offers, const Outlook &outlook) {
    const Offer &best = *std::ranges::min_element(offers, {}, [&](const Offer &offer) { return outlook.cost(offer); });
    for (const Offer &offer : offers) {
        if (offer.free_at > Seconds() || offer.fetching <= best.fetching) continue;
        const Seconds sooner = std::min(best.free_at + best.running - offer.running, best.running * best.share);
        const Joules saving = outlook.tariff.cost(outlook.resting, sooner) +
                              outlook.surplus(best.running_adds, best.running) -
                              outlook.surplus(offer.running_adds, offer.running);
        denied_.resize(std::max<std::size_t>(denied_.size(), offer.processor + 1));
        Joules &denied = denied_[offer.processor] = std::max(denied_[offer.processor] + saving, Joules());
        if (denied < outlook.tariff.cost(outlook.resting + offer.fetching_adds, offer.fetching)) continue;
        denied = {};
        return offer;
    }
    return best;
}

bool Heft::opens(const Offer &chosen, const Offer &there, const Outlook &outlook, int open_gpus, long pending,
                 Joules opening) {
    ++calls_;
    const double part = 1.0 / (open_gpus + 1); // of the work, that it would take
    const Seconds sooner = std::min(chosen.finish() - there.finish(), chosen.running * chosen.share);
    const Joules saving = outlook.tariff.cost(outlook.resting, sooner) +
                          outlook.surplus(chosen.running_adds, chosen.running) -
                          outlook.surplus(there.running_adds, there.running);
    saving_ += std::max(saving, Joules()) * part;
    if (saving_ * (1 + static_cast<double>(pending) / static_cast<double>(calls_)) <= opening) return false;
    saving_ = {};
    calls_ = 0;
    return true;
}

} // namespace sprat::energy
