#pragma once

#include "frontend/host/sequences.h"

namespace sprat::frontend {

/// Makes host code plain C, one top-level declaration at a time, before Clang generates code for it.
class HostLowering {
public:
    HostLowering(Context &context, Signatures &signatures) : context_(context), signatures_(signatures) {}

    /// Replaces stream calls and kernel calls with calls of the runtime, and reports what host code may not do.
    void lower(clang::Decl &declaration);
    /// For kernels, and for helpers that only they can call.
    void check_names(clang::Decl &declaration) { walk(declaration, false); }

    /// The variable through which the runtime knows a kernel, or null if that had an error.
    clang::VarDecl *description_of(const std::string &kernel, clang::SourceLocation at);

    /// The sequences of calls that it has seen, and the sorts.
    [[nodiscard]] ir::Program take_calls() { return {{}, std::move(sequences_.found), std::move(sorts_)}; }

private:
    class Walker;
    void walk(clang::Decl &declaration, bool is_host);
    clang::Expr *lower_call(clang::CallExpr &call);
    clang::VarDecl &descriptor(const std::string &name, const std::string &symbol);

    Context &context_;
    Signatures &signatures_;
    Sequences sequences_;
    std::vector<ir::Sort> sorts_;
    std::map<std::string, clang::VarDecl *> descriptors_;
};

} // namespace sprat::frontend
