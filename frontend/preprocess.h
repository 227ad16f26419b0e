#pragma once

#include "frontend/diagnostics.h"

namespace sprat::frontend {

/// The unit's tokens, up to the end of file. Nothing if they cannot go on to the parser, which has then been reported.
std::optional<std::vector<clang::Token>> preprocess(clang::Sema &sema, Diagnostics &diagnostics);

} // namespace sprat::frontend
