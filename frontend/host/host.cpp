#include "frontend/host/host.h"

#include "frontend/host/bulk.h"
#include "frontend/host/calls.h"
#include "frontend/host/pipelines.h"

#include <clang/AST/RecursiveASTVisitor.h>

namespace sprat::frontend {

using namespace clang;

// NOLINTBEGIN(readability-identifier-naming): RecursiveASTVisitor fixes these names
class HostLowering::Walker : public RecursiveASTVisitor<Walker> {
public:
    Walker(HostLowering &lowering, bool is_host)
        : lowering_(lowering), context_(lowering.context_), is_host_(is_host) {}

    /// A parent is visited before its children, so calls inside a replaced call's arguments are still reached.
    bool VisitStmt(Stmt *parent) {
        if (!is_host_) return true;
        for (Stmt *&child : parent->children()) {
            auto *call = dyn_cast_or_null<CallExpr>(child);
            if (!call) continue;
            called_.insert(call->getCallee()->IgnoreParenImpCasts());
            if (Expr *lowered = lowering_.lower_call(*call)) child = lowered;
        }
        return true;
    }

    bool VisitCapturedStmt(CapturedStmt *pipeline) {
        lower_pipeline(context_, *pipeline);
        return true;
    }

    /// What is left of a call that Clang refused starts with the function.
    bool VisitRecoveryExpr(RecoveryExpr *refused) {
        if (!refused->subExpressions().empty())
            called_.insert(refused->subExpressions().front()->IgnoreParenImpCasts());
        return true;
    }

    bool VisitDeclRefExpr(DeclRefExpr *name) {
        if (!is_host_) return true;
        const ValueDecl *named = name->getDecl();
        if (context_.names.is_kernel(named) && !called_.contains(name))
            context_.diagnostics.report(name->getLocation(), Diagnostic::KernelAddress, {named->getName().str()});
        if (context_.names.takes_gather(named))
            context_.diagnostics.report(name->getLocation(), Diagnostic::GatherHelperInHost, {named->getName().str()});
        return true;
    }

    bool VisitNamedDecl(NamedDecl *declared) {
        if (declared->getIdentifier() && declared->getName().starts_with_insensitive("sprat"))
            context_.diagnostics.report(declared->getLocation(), Diagnostic::ReservedName, {declared->getName().str()});
        return true;
    }

private:
    HostLowering &lowering_;
    Context &context_;
    bool is_host_;
    llvm::DenseSet<const Expr *> called_;
};
// NOLINTEND(readability-identifier-naming)

void HostLowering::lower(Decl &declaration) {
    auto *function = dyn_cast<FunctionDecl>(&declaration);
    if (!function || !function->doesThisDeclarationHaveABody() || !function->getBody()) return walk(declaration, true);
    const unsigned calls_before = context_.host_calls.size();
    find_sequences(context_, signatures_, *function->getBody(), sequences_);
    walk(declaration, true);
    weigh_function(context_, *function, context_.host_calls.size() - calls_before);
}

void HostLowering::walk(Decl &declaration, bool is_host) {
    if (!context_.ast.getSourceManager().isInSystemHeader(declaration.getLocation()))
        Walker(*this, is_host).TraverseDecl(&declaration);
}

Expr *HostLowering::lower_call(CallExpr &call) {
    const auto *name = dyn_cast<DeclRefExpr>(call.getCallee()->IgnoreParenImpCasts());
    if (!name || call.containsErrors()) return nullptr;
    const ValueDecl *callee = name->getDecl();
    Expr *lowered = nullptr;
    if (const auto kind = context_.names.stream_call(callee); kind == grammar::StreamCall::Sort) {
        lowered = lower_sort(context_, call, [this](const ir::Sort &sort) -> VarDecl & {
            if (!descriptors_.contains(sort.symbol())) sorts_.push_back(sort);
            return descriptor("streamSort", sort.symbol());
        });
    } else if (kind) {
        lowered = lower_stream_call(context_, call, *kind, sequences_.freed_wraps.contains(&call));
    } else if (context_.names.is_kernel(callee)) {
        if (const Signature *signature = signatures_.called(callee->getName().str(), call.getBeginLoc()))
            lowered = lower_kernel_call(context_, call, *signature,
                                        descriptor(signature->kernel.name, signature->kernel.symbol),
                                        sequences_.site_of(call));
    }
    if (lowered) context_.host_calls[lowered] = callee->getName().str();
    return lowered;
}

VarDecl *HostLowering::description_of(const std::string &kernel, SourceLocation at) {
    const Signature *signature = signatures_.called(kernel, at);
    return signature ? &descriptor(kernel, signature->kernel.symbol) : nullptr;
}

/// `extern const SpratKernel name __asm__(symbol);`
VarDecl &HostLowering::descriptor(const std::string &name, const std::string &symbol) {
    VarDecl *&declared = descriptors_[symbol];
    if (declared) return *declared;
    ASTContext &ast = context_.ast;
    const QualType type = context_.types.prelude_struct("SpratKernel").withConst();
    declared = VarDecl::Create(ast, ast.getTranslationUnitDecl(), {}, {}, &ast.Idents.get(name), type,
                               ast.getTrivialTypeSourceInfo(type), SC_Extern);
    declared->addAttr(AsmLabelAttr::CreateImplicit(ast, symbol, true));
    declared->setIsUsed();
    return *declared;
}

} // namespace sprat::frontend
