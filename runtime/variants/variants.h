#pragma once

#include "energy/tryouts.h"
#include "runtime/accounts/ledger.h"
#include "runtime/calls/operation.h"
#include "runtime/settings.h"

namespace sprat::runtime {

/// One way to run a kernel that has variants: a variant with one of its tune values, or the generated code.
struct Implementation {
    const SpratVariant *variant = nullptr;
    long tune = 0;
    std::uint64_t bit = 0; ///< in Operation::variants
    KernelRecord *record = nullptr;
};

/// Which of its implementations a call can have on each device, and which it is to have.
class Variants {
public:
    Variants(const Settings &settings, Machine &machine, Ledger &ledger)
        : settings_(settings), machine_(machine), ledger_(ledger) {}

    // Calls here have their `record`, and some `variants`.

    /// It lasts until the next use of this class.
    std::span<const Implementation *const> usable(const Operation &call, int device);
    /// Why there are none, or nothing if no variant is even meant for the device.
    std::string_view obstacle(const Operation &call, int device);

    struct Choice {
        KernelRecord *record;
        energy::Tryouts::Turn turn;
    };
    /// Sets the call's `variant`. Some implementation is usable.
    Choice choose(Operation &call, int device, Company company);

private:
    struct Field {
        std::deque<Implementation> implementations;
        std::uint64_t listed = 0, for_cpu = 0;
        std::vector<std::array<energy::Tryouts, 2>> tryouts; ///< for each device, by Company
    };

    Field &field_of(const Operation &call);
    void list(const SpratKernel &kernel, KernelRecord &record, Field &field);

    const Settings &settings_;
    Machine &machine_;
    Ledger &ledger_;
    std::unordered_map<const KernelRecord *, Field> fields_;
    std::vector<const Implementation *> usable_;
    std::vector<energy::Tryouts::Rival> rivals_;
};

/// The call of its chosen `variant`, but for the arguments.
VariantCall variant_call_of(const Operation &call, bool is_simulated);

} // namespace sprat::runtime
