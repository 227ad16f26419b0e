#pragma once

#include "energy/units.h"

#include <algorithm>

namespace sprat::energy {

/// When the policy `auto` splits calls that its models say are cheaper split.
///
/// It starts once the savings that it has passed up exceed the cost of moving the rows. The models know nothing of
/// halos, or of processors that slow each other down, so from then on it keeps a balance of what was measured against
/// what whole calls would have cost. If that runs out it stops, and waits in proportion to the loss.
class SplitRule {
public:
    [[nodiscard]] bool is_splitting() const { return is_splitting_; }
    /// Whether the models' word should be taken.
    [[nodiscard]] bool is_hopeful() const { return is_splitting_ || penalty_ == Joules(); }

    /// Whether to split a call for which the models promise `saving`.
    bool admits(Joules saving, Joules move) {
        if (is_splitting_) return true;
        passed_up_ += saving;
        if (passed_up_ <= move + penalty_) return false;
        balance_ = allowance_ = (move + saving) * grace;
        passed_up_ = {};
        return is_splitting_ = true;
    }

    /// What splitting has just saved, or lost. Old savings cover only so much of a later loss.
    void settle(Joules saved) {
        if (!is_splitting_) return;
        saved_ += saved;
        balance_ = std::min(balance_ + saved, allowance_ * most_credit);
        if (balance_ >= Joules()) return;
        is_splitting_ = false;
        penalty_ = std::max(penalty_ * 2, (allowance_ - balance_) * patience);
    }

    /// In all, over this run.
    [[nodiscard]] Joules saved() const { return saved_; }
    /// An earlier run of the same input lost this much.
    void recall_loss(Joules loss) { penalty_ = std::max(penalty_, loss * patience); }

private:
    static constexpr double grace = 2, most_credit = 4, patience = 16;

    bool is_splitting_ = false;
    Joules passed_up_, penalty_, saved_;
    Joules allowance_, balance_;
};

} // namespace sprat::energy
