// Turns SPRAT's constructs into C that Clang can check. Every new token takes the location of the user's own.
// Below, <x> is a question (see names.h) and k' is a name spelled like k that the user cannot reach.
//
//     stream<T> a(n, m)          <stream<T>> owner __attribute__((cleanup(...))) = (<a>(n, m)), a = owner
//     streamGet(s, i)            (<streamGet>(s, i))
//     kernel map k(...) {...}    <kernel> k; static void k'(...) {...}
//     in stream<T> s             <T> s
//     s[-1][[j]]                 <s>[-1][j]
//
// A kernel call is left as it is: Clang's own lookup decides whether the name means the kernel.
// Variants are left to variants.h.
#pragma once

#include "frontend/names.h"
#include "ir/kernel.h"

namespace sprat::frontend {

/// What a kernel's head says that its C form does not.
struct KernelHead {
    struct Parameter {
        ir::Mode mode;
        std::string operation;           ///< Reduce and scan: the operator or the function, as written
        clang::IdentifierInfo *operands; ///< Those with a function: names a function that holds it and its identity
    };
    bool is_reduce, is_task;
    bool is_static;
    std::vector<Parameter> parameters;
};

struct Rewritten {
    std::vector<clang::Token> tokens;
    std::map<clang::SourceLocation, KernelHead> heads; ///< By the place of the kernel's name
};

/// `body_names` gives the names k', and `has_cuda` is as in Options. The result is nothing if a construct is malformed,
/// which is reported.
std::optional<Rewritten> rewrite(const std::vector<clang::Token> &tokens, clang::Preprocessor &preprocessor,
                                 clang::IdentifierTable &body_names, Names &names, Diagnostics &diagnostics,
                                 const std::function<bool()> &has_cuda);

} // namespace sprat::frontend
