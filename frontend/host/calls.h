// Checks the arguments of stream calls and kernel calls, and makes the calls of the runtime that they stand for.
// Each gives null after reporting an error.
#pragma once

#include "frontend/signatures.h"

namespace sprat::frontend {

/// `is_freed` is for a streamWrap that is seen to have its streamFree.
clang::Expr *lower_stream_call(Context &context, clang::CallExpr &call, grammar::StreamCall kind, bool is_freed);

/// `descriptor` declares the kernel's SpratKernel. `site` is null for a call that is in no sequence.
clang::Expr *lower_kernel_call(Context &context, clang::CallExpr &call, const Signature &signature,
                               clang::VarDecl &descriptor, const ir::CallSite *site);

clang::Expr *lower_sort(Context &context, clang::CallExpr &call,
                        llvm::function_ref<clang::VarDecl &(const ir::Sort &)> descriptor);

} // namespace sprat::frontend
