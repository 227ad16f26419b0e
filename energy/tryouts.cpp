#include "energy/tryouts.h"

#include <algorithm>
#include <cmath>

namespace sprat::energy {
namespace {

constexpr double budget = 0.05, least_price = 0.2, first_credit = 2; // of a leader's call
constexpr double hopeless_estimate = 2;

Joules cost_of(const Tryouts::Rival &rival, long length) { return rival.price * rival.model->predict(length); }

} // namespace

Tryouts::Turn Tryouts::next(std::span<const Rival> rivals, long length, int free_trials) {
    const Rival *leader = nullptr;
    for (const Rival &rival : rivals)
        if (rival.model->samples() > 0 && (!leader || cost_of(rival, length) < cost_of(*leader, length)))
            leader = &rival;
    if (leader && rivals.size() == 1) return {leader->id};

    Turn turn = choose(rivals, leader, length, free_trials);
    turn.is_early = turn.is_trial && std::ranges::any_of(rivals, [&](const Rival &rival) {
                        return is_owed_trial(rival, leader, length, free_trials);
                    });
    if (leader && leader->id != turn.id) turn.to_beat = leader->model->predict(length);
    return turn;
}

bool Tryouts::is_owed_trial(const Rival &rival, const Rival *leader, long length, int free_trials) {
    if (history_of(rival).trials >= free_trials) return false;
    return !leader || !rival.is_estimated || cost_of(rival, length) <= cost_of(*leader, length) * hopeless_estimate;
}

Tryouts::Turn Tryouts::choose(std::span<const Rival> rivals, const Rival *leader, long length, int free_trials) {
    for (const Rival &rival : rivals)
        if (is_owed_trial(rival, leader, length, free_trials)) return trial_of(rival, length);
    if (!leader) return {rivals.front().id, true}; // every timing is still to come

    // A lone call of a new size may be most of the run, so it is never risked on a rival.
    const Joules leading = cost_of(*leader, length);
    if (!history_of(*leader).trials_in_band.contains(band_of(length))) return trial_of(*leader, length);
    credit_ += leading * (credit_ == Joules() ? first_credit : budget);
    for (const Rival &rival : rivals) {
        if (&rival == leader) continue;
        if (const Joules price = price_of_trial(rival, length, leading); price < credit_) {
            credit_ -= price;
            return trial_of(rival, length);
        }
    }
    return {leader->id};
}

Tryouts::History &Tryouts::history_of(const Rival &rival) {
    if (rival.id >= histories_.size()) histories_.resize(rival.id + 1);
    return histories_[rival.id];
}

Tryouts::Turn Tryouts::trial_of(const Rival &rival, long length) {
    History &history = history_of(rival);
    ++history.trials;
    ++history.trials_in_band[band_of(length)];
    history.longest = std::max(history.longest, length);
    return {rival.id, true};
}

/// Beyond the lengths that were tried, its time may have been all fixed or none of it. This takes the middle.
Joules Tryouts::price_of_trial(const Rival &rival, long length, Joules leading) {
    const History &history = history_of(rival);
    Joules expected = cost_of(rival, length);
    if (history.trials > 0 && length > history.longest)
        expected = Joules(std::sqrt(expected.value() * cost_of(rival, history.longest).value()));
    const auto band = history.trials_in_band.find(band_of(length));
    const int earlier = band == history.trials_in_band.end() ? 0 : band->second;
    return std::max(expected - leading, leading * least_price) * std::exp2(std::max(earlier - 1, 0));
}

} // namespace sprat::energy
