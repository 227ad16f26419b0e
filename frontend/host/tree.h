#pragma once

#include "frontend/context.h"

namespace sprat::frontend {

/// Builds C expressions that are known to be well typed, all at one place in the source.
///
/// Clang evaluates a call's arguments and a list's members from left to right, so they keep the user's order.
class Tree {
public:
    Tree(Context &context, clang::SourceLocation at) : context_(context), ast_(context.ast), at_(at) {}

    clang::Expr *integer(long value, clang::QualType type) const;
    clang::Expr *zero(clang::QualType type) const;
    clang::Expr *size_of(clang::QualType type) const;
    /// `{members...}`, as a struct's value or an array's initialiser.
    clang::Expr *list(clang::QualType type, llvm::ArrayRef<clang::Expr *> members) const;
    /// `(element[]){elements...}`, which lasts until the end of the block.
    clang::Expr *array(clang::QualType element, llvm::ArrayRef<clang::Expr *> elements) const;
    /// A pointer to a copy of a value, likewise.
    clang::Expr *copy(clang::Expr *value) const { return array(value->getType().getUnqualifiedType(), value); }
    clang::Expr *address(clang::VarDecl *variable) const;
    /// The user's own name knows whether a pipeline has captured its variable.
    clang::Expr *address(clang::DeclRefExpr *name) const;
    clang::Expr *load(clang::Expr *pointer, clang::QualType type) const;
    /// An integer or a pointer as another type of its kind, or as void.
    clang::Expr *as(clang::QualType type, clang::Expr *value) const;
    /// Calls one of the prelude's functions with this place as its SpratSite, then `arguments`.
    clang::Expr *call(llvm::StringRef function, std::vector<clang::Expr *> arguments) const;

private:
    clang::Expr *cast(clang::QualType type, clang::CastKind kind, clang::Expr *operand) const;
    clang::Expr *site() const;

    Context &context_;
    clang::ASTContext &ast_;
    clang::SourceLocation at_;
};

} // namespace sprat::frontend
