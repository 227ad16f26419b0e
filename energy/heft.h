#pragma once

// Heterogeneous earliest finish time (Topcuoglu, Hariri and Wu, 2002), for calls whose inputs are ready.

#include "energy/policy.h"

#include <span>
#include <vector>

namespace sprat::energy {

/// What one processor would make of a call. Times count from now.
struct Offer {
    int processor = 0;
    Seconds free_at; ///< when it will have done what it has been given
    Seconds fetching, running;
    Watts fetching_adds, running_adds; ///< to what the machine draws at rest
    double share = 1;                  ///< of the processor that the call takes

    [[nodiscard]] Seconds finish() const { return free_at + fetching + running; }
};

/// The machine, as a choice sees it.
struct Outlook {
    Tariff tariff;
    Watts resting;
    Seconds horizon; ///< when the last processor will be free

    /// What the call's own work adds, and all that the machine draws for as long as it lengthens the schedule.
    [[nodiscard]] Joules cost(const Offer &offer) const;
    /// Under the objective `time` this is nothing.
    [[nodiscard]] Joules surplus(Watts added, Seconds time) const {
        return tariff.cost(resting + added, time) - tariff.cost(resting, time);
    }
};

class Heft {
public:
    /// The cheapest offer, which under the objective `time` is the one that finishes first.
    ///
    /// Data that is moved stays moved, so fetching may pay over many calls and never within one. An idle processor
    /// therefore gets a call anyway once the calls that it was denied for that reason would have paid for the fetch.
    const Offer &choose(std::span<const Offer> offers, const Outlook &outlook);

    /// Whether a closed GPU is worth its `opening` cost. It would have taken `there` over a call that is `chosen` for
    /// another processor, and that is taken to be typical of the `pending` ones. `open_gpus` share the work already.
    bool opens(const Offer &chosen, const Offer &there, const Outlook &outlook, int open_gpus, long pending,
               Joules opening);

private:
    std::vector<Joules> denied_; ///< to each processor
    Joules saving_;              ///< that the next GPU would have made
    long calls_ = 0;             ///< since the last was opened
};

} // namespace sprat::energy
