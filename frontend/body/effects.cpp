// Scatter and append parameters.
#include "frontend/body/lowering.h"

namespace sprat::frontend {

using namespace clang;
using grammar::EffectCall;
using ir::UpdateOp;

namespace {

std::optional<UpdateOp> update_op(BinaryOperatorKind kind) {
    switch (kind) {
    case BO_Assign: return UpdateOp::Assign;
    case BO_AddAssign:
    case BO_SubAssign: return UpdateOp::Add;
    case BO_AndAssign: return UpdateOp::BitAnd;
    case BO_OrAssign: return UpdateOp::BitOr;
    case BO_XorAssign: return UpdateOp::BitXor;
    default: return std::nullopt;
    }
}

UpdateOp update_op(EffectCall call) {
    switch (call) {
    case EffectCall::Add: return UpdateOp::Add;
    case EffectCall::Min: return UpdateOp::Min;
    case EffectCall::Max: return UpdateOp::Max;
    case EffectCall::Exchange: return UpdateOp::Exchange;
    case EffectCall::CompareExchange: return UpdateOp::CompareExchange;
    default: return UpdateOp::Load;
    }
}

bool can_be_atomic(const ir::Type &type) { return type.is_scalar() && type.size() >= 4; }

const Expr *unpromoted(const Expr *argument) {
    const auto *cast = dyn_cast<ImplicitCastExpr>(argument);
    return cast && cast->getCastKind() == CK_FloatingCast ? cast->getSubExpr() : argument;
}

} // namespace

const ir::Parameter *Lowering::scatter_at(const ir::Expr &place) const {
    const auto *element = ir::base_of(place)->as<ir::op::Gather>();
    return element && kernel_[element->parameter].mode == ir::Mode::Scatter ? &kernel_[element->parameter] : nullptr;
}

ir::Expr Lowering::readable(ir::Expr place, SourceLocation at) {
    if (const ir::Parameter *scatter = scatter_at(place)) fail(at, Diagnostic::ScatterRead, {scatter->name});
    return place;
}

void Lowering::scatter_assignment(const ir::Expr &target, const BinaryOperator &source, Use use) {
    const std::optional<UpdateOp> op = update_op(source.getOpcode());
    if (!op || use == Use::Value)
        fail(source.getOperatorLoc(), Diagnostic::ScatterOperation, {scatter_at(target)->name});
    ir::Expr right;
    ir::Block effects = builder_.capture([&] { right = value(source.getRHS()); });
    const ir::Expr kept = builder_.keep_place(target, assigned_in(effects));
    builder_.append(std::move(effects));
    if (can_be_atomic(target->type)) right = ir::convert(target->type.scalar(), right);
    if (can_be_atomic(target->type) && source.getOpcode() == BO_SubAssign)
        right = ir::unary(ir::UnaryOp::Negate, right);
    update(kept, *source.getLHS(), *op, {right}, use);
}

void Lowering::scatter_increment(const ir::Expr &target, const UnaryOperator &source, Use use) {
    if (use == Use::Value) fail(source.getOperatorLoc(), Diagnostic::ScatterOperation, {scatter_at(target)->name});
    const ir::Expr step = ir::convert(target->type.scalar(), long_literal(source.isIncrementOp() ? 1 : -1));
    update(target, *source.getSubExpr(), UpdateOp::Add, {step}, use);
}

/// Clang saw a variadic function, so it has not checked these.
ir::Expr Lowering::effect_operand(const CallExpr &source, unsigned index, QualType type) {
    const Expr &argument = *unpromoted(source.getArg(index));
    const bool are_numbers = type->isArithmeticType() && argument.getType()->isArithmeticType();
    if (!are_numbers && !context_.ast.hasSameUnqualifiedType(type, argument.getType()))
        fail(argument.getBeginLoc(), Diagnostic::ArgumentType,
             {"argument " + std::to_string(index + 1) + " of " + source.getDirectCallee()->getName().str(),
              "'" + context_.types.spelling(type) + "'",
              context_.types.spelling(argument.IgnoreParenImpCasts()->getType())});
    context_.diagnostics.excuse_promotion(argument.IgnoreParenImpCasts()->getExprLoc());
    const ir::Expr given = value(&argument);
    return are_numbers ? ir::convert(type_of(type, argument.getExprLoc()).scalar(), given) : given;
}

void Lowering::push(const CallExpr &source) {
    const Expr &first = *source.getArg(0)->IgnoreParenImpCasts();
    const Binding *bound = binding(&first);
    const auto *stream = bound ? std::get_if<ir::ParameterId>(bound) : nullptr;
    if (!stream || kernel_[*stream].mode != ir::Mode::Append)
        fail(first.getBeginLoc(), Diagnostic::EffectTarget, {"push", "an append parameter"});
    context_.diagnostics.excuse_promotion(first.getExprLoc());
    builder_.emit(ir::Push{*stream, effect_operand(source, 1, first.getType())});
}

ir::Expr Lowering::effect_call(const CallExpr &source, EffectCall call, Use use) {
    if (call == EffectCall::Push) return push(source), nullptr;
    const Expr &first = *source.getArg(0)->IgnoreParenImpCasts();
    const ir::Expr target = first.isGLValue() ? place(&first) : nullptr;
    if (!target || !scatter_at(target))
        fail(first.getBeginLoc(), Diagnostic::EffectTarget,
             {source.getDirectCallee()->getName().str(), "an element of a scatter parameter, or a member of one"});
    const ir::Expr pinned = builder_.pin_place(target);
    std::vector<ir::Expr> operands;
    for (unsigned index = 1; index < source.getNumArgs() && can_be_atomic(target->type); ++index) {
        ir::Expr next;
        builder_.after(operands, [&] { next = effect_operand(source, index, first.getType()); });
        operands.push_back(std::move(next));
    }
    return update(pinned, first, update_op(call), std::move(operands), use);
}

/// Gives the value before, if that is used.
ir::Expr Lowering::update(const ir::Expr &target, const Expr &written, UpdateOp op, std::vector<ir::Expr> values,
                          Use use) {
    const std::string &name = scatter_at(target)->name;
    if (op != UpdateOp::Assign && !can_be_atomic(target->type))
        fail(written.getBeginLoc(), Diagnostic::AtomicType,
             {std::string(spelling(op)), name, context_.types.spelling(written.getType())});
    const llvm::SaveAndRestore line(builder_.location, location(written.getBeginLoc()));
    const ir::Expr &element = ir::base_of(target);
    const auto &[parameter, absolute] = *element->as<ir::op::Gather>();
    const ir::Expr offset = offset_in_element(target);
    const ir::Expr before =
        use == Use::Value ? builder_.declare(builder_.variable(name + "_before", target->type)) : nullptr;
    builder_.emit(
        ir::Update{parameter, op, target->type, absolute, element->operands, offset, std::move(values), before});
    return before;
}

ir::Expr Lowering::offset_in_element(const ir::Expr &place) {
    using enum ir::BinaryOp;
    if (place == ir::base_of(place)) return long_literal(0);
    const ir::Expr &whole = place->operands[0], outer = offset_in_element(whole);
    if (const auto *member = place->as<ir::op::Member>())
        return ir::binary(Add, outer, long_literal(whole->type.record()->fields[member->field].offset));

    const long length = whole->type.array()->length;
    const ir::Expr subscript = builder_.name_unless_simple("subscript", place->operands[1]);
    if (const std::int64_t known = ir::integer_value(subscript).value_or(-1); known < 0 || known >= length) {
        // This idle read is for --check to find a subscript that is clamped.
        const ir::Expr stand_in = builder_.constant(scatter_at(place)->name,
                                                    ir::Type(ir::ArrayType{ir::Scalar::U8, length}), ir::Bytes(length));
        builder_.save("unused", ir::element(stand_in, subscript, place->location));
    }
    return ir::binary(Add, outer, ir::binary(Multiply, clamped(subscript, length), long_literal(place->type.size())));
}

} // namespace sprat::frontend
