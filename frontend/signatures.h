// Checks kernels' heads, and keeps what their callers and their bodies need to know of them.
#pragma once

#include "frontend/context.h"
#include "frontend/rewrite.h"

namespace sprat::frontend {

/// One declaration of a kernel.
struct Signature {
    struct Parameter {
        clang::QualType element; ///< Or the value's type; void for a stream<void>
        const clang::DeclRefExpr *combiner = nullptr;
    };

    const clang::FunctionDecl *function;
    ir::Kernel kernel; ///< Its name, symbol and parameters, with no variables or bodies yet
    std::vector<Parameter> parameters;
    bool is_valid = true;
};

class Signatures {
public:
    /// `unit_hash` tells this translation unit's static kernels from another's.
    Signatures(Context &context, std::map<clang::SourceLocation, KernelHead> heads, std::string unit_hash)
        : context_(context), heads_(std::move(heads)), unit_hash_(std::move(unit_hash)) {}

    /// Takes note of a declaration if it is a kernel's, and gives whether it was.
    bool add(const clang::Decl &declaration);

    /// The latest declaration of a kernel that is being called, or null if it had an error.
    const Signature *called(const std::string &name, clang::SourceLocation at);

    /// The definitions and the tasks, once the whole unit has been read. Reports static kernels that lack one.
    std::vector<const Signature *> finish();

private:
    void add_parameter(Signature &signature, const clang::ParmVarDecl &declared, const KernelHead::Parameter &head);
    void add_reduction(Signature &signature, const clang::ParmVarDecl &declared, const KernelHead::Parameter &head);
    void add_combiner(Signature &signature, const KernelHead::Parameter &head);
    void check_modes(Signature &signature, const KernelHead &head);
    void check_task(Signature &signature);
    void name_symbol(Signature &signature, const KernelHead &head);
    void refuse(Signature &signature, clang::SourceLocation at, Diagnostic diagnostic, const Arguments &arguments = {});

    Context &context_;
    std::map<clang::SourceLocation, KernelHead> heads_;
    std::string unit_hash_;
    std::deque<Signature> declarations_;
    std::map<std::string, const Signature *> latest_;
    std::map<std::string, clang::SourceLocation> first_calls_;
};

} // namespace sprat::frontend
