#pragma once

#include "frontend/context.h"

namespace sprat::frontend {

/// For a pipeline as frontend/pipelines.h has left it: reports jumps out of its stages and races on its shared
/// variables, and tells the runtime of the variables of its header.
void lower_pipeline(Context &context, clang::CapturedStmt &pipeline);

/// A statement's children, and the body of a pipeline, which is not among them.
inline void for_each_part(const clang::Stmt &whole, llvm::function_ref<void(const clang::Stmt &)> visit) {
    for (const clang::Stmt *part : whole.children())
        if (part) visit(*part);
    if (const auto *pipeline = dyn_cast<clang::CapturedStmt>(&whole)) visit(*pipeline->getCapturedStmt());
}

} // namespace sprat::frontend
