#pragma once

#include "energy/shares.h"
#include "runtime/accounts/ledger.h"
#include "runtime/calls/operation.h"

namespace sprat::runtime {

/// The time for some bytes to cross a GPU's link.
Seconds link_time(const Ledger &ledger, int gpu, long bytes);

/// The processors that take part in a split call, and their shares.
class Sharing {
public:
    explicit Sharing(const Ledger &ledger) : ledger_(ledger) {}

    /// The host comes first. The shares start afresh unless these are the present devices.
    void set_devices(std::vector<int> devices);
    [[nodiscard]] std::span<const int> devices() const { return devices_; }
    [[nodiscard]] std::span<const double> shares() const { return shares_.all(); }
    [[nodiscard]] bool has_gpu() const { return devices_.size() > 1; }

    /// Before each split call.
    void adjust(const Operation &call);

private:
    const Ledger &ledger_;
    std::vector<int> devices_;
    energy::Shares shares_;
};

} // namespace sprat::runtime
