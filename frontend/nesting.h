#pragma once

#include "frontend/diagnostics.h"

namespace sprat::frontend {

/// Clang bounds only the nesting of brackets, yet recurses over chains such as `a + b + ...` and `else if`.
/// This bounds those before it sees them. It gives false after an error.
bool check_nesting(const std::vector<clang::Token> &tokens, Diagnostics &diagnostics);

} // namespace sprat::frontend
