#pragma once

#include "ir/kernel.h"

namespace sprat::ir {

/// For a kernel in which no element pushes twice, turns each push into assignments, which vectorise like any others:
///
///     if (x > 0) push(kept, x);      =>      if (x > 0) { kept = x; kept_pushed = true; }
///
/// Both variables belong to the parameter and start at zero. What runs the body appends afterwards.
void hold_pushes(Kernel &kernel);

} // namespace sprat::ir
