#pragma once

#include "fixture.h"

namespace sprat::fuzz {

/// Runs a short program of maps, a stencil, reductions and host accesses on the settings' simulated machine. It
/// requires the right result and a report that `sprat report` can read. Throws the Error of a run that failed.
runtime::Report simulated_run(const runtime::Settings &settings);

} // namespace sprat::fuzz
