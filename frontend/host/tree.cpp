#include "frontend/host/tree.h"

namespace sprat::frontend {

using namespace clang;

Expr *Tree::integer(long value, QualType type) const {
    return IntegerLiteral::Create(ast_, llvm::APInt(ast_.getIntWidth(type), value, true), type, at_);
}

Expr *Tree::zero(QualType type) const { return new (ast_) ImplicitValueInitExpr(type); }

Expr *Tree::size_of(QualType type) const {
    return new (ast_)
        UnaryExprOrTypeTraitExpr(UETT_SizeOf, ast_.getTrivialTypeSourceInfo(type, at_), ast_.getSizeType(), at_, at_);
}

Expr *Tree::list(QualType type, llvm::ArrayRef<Expr *> members) const {
    auto *made = new (ast_) InitListExpr(ast_, at_, members, at_);
    made->setType(type);
    return made;
}

Expr *Tree::array(QualType element, llvm::ArrayRef<Expr *> elements) const {
    const QualType type =
        ast_.getConstantArrayType(element, llvm::APInt(64, elements.size()), nullptr, ArraySizeModifier::Normal, 0);
    auto *literal = new (ast_) CompoundLiteralExpr(at_, ast_.getTrivialTypeSourceInfo(type, at_), type, VK_LValue,
                                                   list(type, elements), false);
    return cast(ast_.getPointerType(element), CK_ArrayToPointerDecay, literal);
}

Expr *Tree::address(VarDecl *variable) const {
    return address(DeclRefExpr::Create(ast_, {}, {}, variable, false, at_, variable->getType(), VK_LValue));
}

Expr *Tree::address(DeclRefExpr *name) const {
    return UnaryOperator::Create(ast_, name, UO_AddrOf, ast_.getPointerType(name->getType()), VK_PRValue, OK_Ordinary,
                                 at_, false, {});
}

Expr *Tree::load(Expr *pointer, QualType type) const {
    Expr *place = UnaryOperator::Create(ast_, as(ast_.getPointerType(type), pointer), UO_Deref, type, VK_LValue,
                                        OK_Ordinary, at_, false, {});
    return cast(type, CK_LValueToRValue, place);
}

Expr *Tree::as(QualType type, Expr *value) const {
    if (ast_.hasSameUnqualifiedType(type, value->getType())) return value;
    return cast(type, type->isVoidType() ? CK_ToVoid : type->isPointerType() ? CK_BitCast : CK_IntegralCast, value);
}

Expr *Tree::call(llvm::StringRef function, std::vector<Expr *> arguments) const {
    auto *callee = llvm::cast<FunctionDecl>(context_.types.from_prelude(function, Sema::LookupOrdinaryName));
    arguments.insert(arguments.begin(), site());
    for (unsigned index = 0; index < arguments.size(); ++index)
        arguments[index] = as(callee->getParamDecl(index)->getType(), arguments[index]);
    Expr *name = DeclRefExpr::Create(ast_, {}, {}, callee, false, at_, callee->getType(), VK_PRValue);
    Expr *pointer = cast(ast_.getPointerType(callee->getType()), CK_FunctionToPointerDecay, name);
    return CallExpr::Create(ast_, pointer, arguments, callee->getReturnType(), VK_PRValue, at_, {});
}

Expr *Tree::cast(QualType type, CastKind kind, Expr *operand) const {
    return ImplicitCastExpr::Create(ast_, type, kind, operand, nullptr, VK_PRValue, {});
}

Expr *Tree::site() const {
    const PresumedLoc place = presumed(ast_.getSourceManager(), at_);
    const llvm::StringRef path = place.getFilename();
    Expr *file = StringLiteral::Create(ast_, path, StringLiteralKind::Ordinary, false,
                                       ast_.getStringLiteralArrayType(ast_.CharTy, path.size()), at_);
    return list(context_.types.prelude_struct("SpratSite"),
                {cast(ast_.getPointerType(ast_.CharTy.withConst()), CK_ArrayToPointerDecay, file),
                 integer(place.getLine(), ast_.IntTy)});
}

} // namespace sprat::frontend
