#pragma once

#include "frontend/interface/interface.h"
#include "frontend/signatures.h"

namespace sprat::frontend {

/// Both lists are of definitions, static or not.
Interface describe_interface(Context &context, const std::vector<const Signature *> &kernels,
                             const std::vector<const clang::FunctionDecl *> &functions);

} // namespace sprat::frontend
