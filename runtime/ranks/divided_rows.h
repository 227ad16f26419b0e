#pragma once

#include "runtime/calls/frame.h"
#include "runtime/ranks/division.h"
#include "runtime/ranks/exchange.h"

namespace sprat::runtime {

/// What the ways of running a call on several ranks have to work with.
struct Cluster {
    Engine &engine;
    Machine &machine;
    Peers &peers;
    Shares &shares;
    Exchange &exchange;
    /// Runs a call on local streams. Only the first of each of the program's calls is to be counted.
    std::function<void(Operation &, bool is_first)> run;
};

/// Why a call cannot be divided among the ranks, or nothing.
std::string_view why_undivided(const Operation &call);

/// Runs this rank's rows of a call. The interior runs on the rank's own data while the halos travel. The rows above and
/// below it then run on copies, made of own rows and those that have come.
void run_own_rows(const Cluster &cluster, Operation &call);

} // namespace sprat::runtime
