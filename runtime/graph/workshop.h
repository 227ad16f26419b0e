#pragma once

#include "runtime/calls/call_runner.h"

namespace sprat::runtime {

/// The parts of the engine that the task graph works with.
struct Workshop {
    const Settings &settings;
    Machine &machine;
    Storage &storage;
    Recovery &recovery;
    Ledger &ledger;
    Variants &variants;
    Placement &placement;
    CallRunner &calls;
};

/// Handing a shorter call to a lane, and hearing that it has ended, would take about as long as the call.
constexpr Seconds brief_call(5e-5);

} // namespace sprat::runtime
