#pragma once

#include "energy/time_model.h"

#include <map>
#include <optional>
#include <span>

namespace sprat::energy {

/// Chooses among a kernel's implementations on one processor.
///
/// The cheapest by its model *leads*. Each of the others is tried once, since nothing else can show its speed. Later
/// trials are paid for out of a twentieth of what the leaders' calls cost, and each doubles the price of the next at
/// about that length. So a close rival is soon measured again, and a slow one hardly ever.
class Tryouts {
public:
    struct Rival {
        std::size_t id = 0; ///< small, and the same in every call
        const TimeModel *model = nullptr;
        Watts price;               ///< of a second of it, under the objective
        bool is_estimated = false; ///< its model means something before any sample
    };

    struct Turn {
        std::size_t id = 0;
        bool is_trial = false;          ///< it must be timed
        bool is_early = false;          ///< some rival has yet to have its first trials, and may be far better
        std::optional<Seconds> to_beat; ///< the leader's time, if it is another's turn
    };

    /// `free_trials` is how many runs it takes to get a sample. There is at least one rival.
    Turn next(std::span<const Rival> rivals, long length, int free_trials);

private:
    struct History {
        int trials = 0;
        long longest = 0;
        std::map<int, int> trials_in_band;
    };

    Turn choose(std::span<const Rival> rivals, const Rival *leader, long length, int free_trials);
    bool is_owed_trial(const Rival &rival, const Rival *leader, long length, int free_trials);
    History &history_of(const Rival &rival);
    Turn trial_of(const Rival &rival, long length);
    Joules price_of_trial(const Rival &rival, long length, Joules leading);

    std::vector<History> histories_;
    Joules credit_;
};

} // namespace sprat::energy
