#pragma once

#include "frontend/context.h"

namespace sprat::frontend {

/// Refuses a host function that is over the limit of size, and spares LLVM's optimiser one that would take it minutes.
void weigh_function(Context &context, clang::FunctionDecl &function, unsigned runtime_calls);

} // namespace sprat::frontend
