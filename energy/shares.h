#pragma once

#include "energy/time_model.h"

#include <span>

namespace sprat::energy {

/// A call that several processors could share: its kernel's model on each, and its length.
struct SharedCall {
    std::vector<const TimeModel *> models;
    long length = 0;

    [[nodiscard]] Seconds time(std::size_t processor, double share) const;
    /// Until the last processor has finished.
    [[nodiscard]] Seconds time(std::span<const double> shares) const;
    /// The shares with which all would finish together.
    [[nodiscard]] std::vector<double> balanced() const;
};

/// The part of a split call's rows that each processor takes. All kernels have the same, so that the rows of their
/// streams stay where they are. The shares change only once the time that better ones would have saved exceeds the time
/// to move the rows.
class Shares {
public:
    explicit Shares(std::size_t processors = 0) : shares_(processors, 1 / static_cast<double>(processors)) {}

    [[nodiscard]] std::span<const double> all() const { return shares_; }

    /// Before a split call. `moving_all` is the time for all its streams to change sides.
    void adjust(const SharedCall &call, Seconds moving_all);

private:
    struct Recent {
        SharedCall call;
        double weight = 0;
    };

    void remember(const SharedCall &call);

    std::vector<double> shares_;
    std::vector<Recent> recent_;
    Seconds wasted_;
};

} // namespace sprat::energy
