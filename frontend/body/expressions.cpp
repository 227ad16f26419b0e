#include "frontend/body/lowering.h"

namespace sprat::frontend {

using namespace clang;
using ir::Scalar;

namespace {

/// A value is given a name at each multiple of this depth, so that no later pass meets a tree that is very deep.
constexpr int spill_depth = 128;

ir::BinaryOp binary_op(BinaryOperatorKind kind) {
    using enum ir::BinaryOp;
    static const std::map<BinaryOperatorKind, ir::BinaryOp> operations = {
        {BO_Add, Add},       {BO_Sub, Subtract},   {BO_Mul, Multiply}, {BO_Div, Divide},      {BO_Rem, Remainder},
        {BO_Shl, ShiftLeft}, {BO_Shr, ShiftRight}, {BO_And, BitAnd},   {BO_Or, BitOr},        {BO_Xor, BitXor},
        {BO_LT, Less},       {BO_LE, LessEqual},   {BO_GT, Greater},   {BO_GE, GreaterEqual}, {BO_EQ, Equal},
        {BO_NE, NotEqual},   {BO_LAnd, And},       {BO_LOr, Or}};
    return operations.at(kind);
}

/// C's truth values are ints.
ir::Expr as_int(ir::Expr truth) { return ir::convert(Scalar::I32, std::move(truth)); }

} // namespace

ir::Expr Lowering::value(const Expr *source, Use use) {
    source = source->IgnoreParens();
    if (source->containsErrors()) throw SkipStatement{};
    const llvm::SaveAndRestore depth(expression_depth_, expression_depth_ + 1);
    count_node(source->getExprLoc());
    if (const auto lowered = context_.host_calls.find(source); lowered != context_.host_calls.end())
        fail(source->getExprLoc(), Diagnostic::HostOnly, {lowered->second});
    ir::Expr result = lower_value(*source, use);
    if (result && expression_depth_ % spill_depth == 0) return builder_.name_unless_simple("partial", result);
    return result;
}

std::vector<ir::Expr> Lowering::values(llvm::ArrayRef<const Expr *> sources) {
    std::vector<ir::Expr> results;
    for (const Expr *source : sources) {
        ir::Expr next;
        builder_.after(results, [&] { next = value(source); });
        results.push_back(std::move(next));
    }
    return results;
}

ir::Expr Lowering::lower_value(const Expr &source, Use use) {
    if (isa<IntegerLiteral, FloatingLiteral, CharacterLiteral, OffsetOfExpr, TypeTraitExpr, UnaryExprOrTypeTraitExpr,
            SourceLocExpr>(source))
        return folded(source);
    if (const auto *name = dyn_cast<DeclRefExpr>(&source))
        return isa<EnumConstantDecl>(name->getDecl()) ? folded(source) : readable(place(&source), source.getExprLoc());
    if (isa<MemberExpr, ArraySubscriptExpr, CompoundLiteralExpr, StringLiteral>(source))
        return readable(place(&source), source.getBeginLoc());
    if (const auto *conversion = dyn_cast<CastExpr>(&source)) return cast(*conversion);
    if (const auto *operation = dyn_cast<UnaryOperator>(&source)) return unary(*operation, use);
    if (const auto *operation = dyn_cast<BinaryOperator>(&source)) return binary(*operation, use);
    if (const auto *choice = dyn_cast<AbstractConditionalOperator>(&source)) return conditional(*choice, use);
    if (const auto *invocation = dyn_cast<CallExpr>(&source)) return call(*invocation, use);
    if (const auto *block = dyn_cast<StmtExpr>(&source)) return statement_value(*block, use);
    if (const auto *full = dyn_cast<FullExpr>(&source)) return value(full->getSubExpr(), use);
    if (const auto *opaque = dyn_cast<OpaqueValueExpr>(&source)) return opaque_values_.at(opaque);
    if (isa<ImplicitValueInitExpr>(source)) return builder_.declare(builder_.variable("zero", type_of(source)));
    forbid(source);
}

/// Only for what has no arithmetic of its own: Clang would fold `1 << 33` by C's rules and not by SPRAT's.
ir::Expr Lowering::folded(const Expr &source) {
    const ir::Type type = type_of(source);
    const std::optional<ir::Bytes> bytes = context_.types.constant(&source, type);
    if (bytes) return literal_of(*bytes, type.scalar());
    if (!isa<UnaryExprOrTypeTraitExpr>(source)) forbid(source);
    fail(source.getExprLoc(), Diagnostic::Forbidden, {"variable-length arrays"});
}

ir::Expr Lowering::cast(const CastExpr &source) {
    const Expr *operand = source.getSubExpr();
    if (source.getCastKind() == CK_ToVoid) {
        if (!binding(operand)) effect(operand); // (void)p is fine for any parameter
        return nullptr;
    }
    if (source.getCastKind() == CK_LValueToRValue) return readable(place(operand), operand->getBeginLoc());
    if (source.getType()->isPointerType()) fail(source.getExprLoc(), Diagnostic::PointerUse);
    ir::Expr converted = value(operand);
    const ir::Type type = type_of(source);
    return type.is_scalar() ? ir::convert(type.scalar(), converted) : converted;
}

ir::Expr Lowering::unary(const UnaryOperator &source, Use use) {
    if (source.isIncrementDecrementOp()) return increment(source, use);
    const Expr *operand = source.getSubExpr();
    switch (source.getOpcode()) {
    case UO_Deref: return readable(place(&source), source.getBeginLoc());
    case UO_Plus: return value(operand);
    case UO_Minus: return ir::unary(ir::UnaryOp::Negate, value(operand));
    case UO_Not: return ir::unary(ir::UnaryOp::Complement, value(operand));
    case UO_LNot: return as_int(ir::unary(ir::UnaryOp::Not, condition(operand)));
    case UO_AddrOf: fail(source.getExprLoc(), Diagnostic::PointerUse);
    default: fail(source.getExprLoc(), Diagnostic::Forbidden, {"_Complex"});
    }
}

ir::Expr Lowering::increment(const UnaryOperator &source, Use use) {
    const ir::Expr target = writable_place(source.getSubExpr());
    if (scatter_at(target)) return scatter_increment(target, source, use), nullptr;
    const Scalar type = target->type.scalar(), promoted = target->type.size() < 4 ? Scalar::I32 : type;
    const bool gives_old = source.isPostfix() && use == Use::Value;
    const ir::Expr old = gives_old ? builder_.keep(target, {ir::root_variable(target).value()}) : target;
    const ir::Expr changed = ir::binary(source.isIncrementOp() ? ir::BinaryOp::Add : ir::BinaryOp::Subtract,
                                        ir::convert(promoted, old), ir::convert(promoted, ir::integer(Scalar::I32, 1)));
    const ir::Expr stored = store(target, ir::convert(type, changed), gives_old ? Use::Effect : use);
    return gives_old ? old : stored;
}

ir::Expr Lowering::binary(const BinaryOperator &source, Use use) {
    if (source.isAssignmentOp()) return assignment(source, use);
    if (source.isLogicalOp()) return logical(source, use);
    if (source.isCommaOp()) {
        effect(source.getLHS());
        return value(source.getRHS(), use);
    }
    const std::vector<ir::Expr> operands = values({source.getLHS(), source.getRHS()});
    const ir::Expr right = ir::convert(operands[0]->type.scalar(), operands[1]); // A shift's count may differ
    const ir::Expr result = ir::binary(binary_op(source.getOpcode()), operands[0], right,
                                       source.isMultiplicativeOp() ? location(source.getExprLoc()) : ir::Location{});
    return source.isComparisonOp() ? as_int(result) : result;
}

/// The target comes first, and with it the old value that a compound assignment needs.
ir::Expr Lowering::assignment(const BinaryOperator &source, Use use) {
    ir::Expr target = writable_place(source.getLHS()), right;
    if (scatter_at(target)) return scatter_assignment(target, source, use), nullptr;
    ir::Block effects = builder_.capture([&] { right = value(source.getRHS()); });
    const Variables changed = assigned_in(effects);
    target = builder_.keep_place(target, changed);
    const auto *compound = dyn_cast<CompoundAssignOperator>(&source);
    const ir::Expr old = compound ? builder_.keep(target, changed) : nullptr;
    builder_.append(std::move(effects));
    if (!compound) return store(target, right, use);

    const Scalar type = type_of(compound->getComputationResultType(), source.getExprLoc()).scalar();
    const ir::Expr result = ir::binary(binary_op(BinaryOperator::getOpForCompoundAssignment(source.getOpcode())),
                                       ir::convert(type, old), ir::convert(type, right), location(source.getExprLoc()));
    return store(target, ir::convert(target->type.scalar(), result), use);
}

/// Assigns, and gives the new value.
ir::Expr Lowering::store(ir::Expr target, ir::Expr stored, Use use) {
    // In `x = a[a[0]] = 1`, reading the target again must not follow the new a[0].
    if (use == Use::Value) target = builder_.keep_place(target, {ir::root_variable(target).value()});
    builder_.assign(target, std::move(stored));
    return target;
}

ir::Expr Lowering::logical(const BinaryOperator &source, Use use) {
    const ir::Expr left = condition(source.getLHS());
    ir::Expr right;
    ir::Block effects = builder_.capture([&] { right = condition(source.getRHS()); });
    if (effects.empty()) return as_int(ir::binary(binary_op(source.getOpcode()), left, right));

    const bool is_and = source.getOpcode() == BO_LAnd;
    const ir::Expr result = use == Use::Value ? builder_.save(is_and ? "both" : "either", left) : left;
    if (use == Use::Value) effects.push_back({ir::Assign{result, right}, builder_.location});
    builder_.emit(ir::If{is_and ? result : ir::unary(ir::UnaryOp::Not, result), std::move(effects), {}});
    return use == Use::Value ? as_int(result) : nullptr;
}

ir::Expr Lowering::conditional(const AbstractConditionalOperator &source, Use use) {
    if (const auto *elvis = dyn_cast<BinaryConditionalOperator>(&source))
        opaque_values_[elvis->getOpaqueValue()] = builder_.name_unless_simple("tested", value(elvis->getCommon()));
    if (source.getType()->isVoidType()) use = Use::Effect;
    ir::If branch;
    ir::Expr if_true, if_false;
    branch.condition = condition(source.getCond());
    branch.then_block = builder_.capture([&] { if_true = value(source.getTrueExpr(), use); });
    branch.else_block = builder_.capture([&] { if_false = value(source.getFalseExpr(), use); });
    if (branch.then_block.empty() && branch.else_block.empty())
        return use == Use::Value ? ir::select(branch.condition, if_true, if_false) : nullptr;

    ir::Expr result;
    if (use == Use::Value) {
        result = builder_.declare(builder_.variable("chosen", if_true->type));
        branch.then_block.push_back({ir::Assign{result, if_true}, builder_.location});
        branch.else_block.push_back({ir::Assign{result, if_false}, builder_.location});
    }
    builder_.emit(std::move(branch));
    return result;
}

/// ({ ...; value; })
ir::Expr Lowering::statement_value(const StmtExpr &source, Use use) {
    const CompoundStmt &block = *source.getSubStmt();
    const Stmt *last = source.getType()->isVoidType() ? nullptr : block.getStmtExprResult();
    for (const Stmt *inner : block.body()) {
        if (inner == last) return value(llvm::cast<ValueStmt>(last)->getExprStmt(), use);
        statement(inner);
    }
    return nullptr;
}

} // namespace sprat::frontend
