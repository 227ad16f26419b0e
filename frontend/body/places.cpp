// Lvalues, and the pointers to them that helpers take.
#include "frontend/body/lowering.h"

namespace sprat::frontend {

using namespace clang;

namespace {

/// How many elements the first `dimensions` of an array have together.
long length_through(const ir::Type &type, int dimensions) {
    return dimensions == 0 ? 1 : type.array()->length * length_through(type.array()->element, dimensions - 1);
}

/// Whether an unsigned long could be 2^63 or more, as far as its form shows.
bool may_be_huge(const ir::Expr &value) {
    if (value->type != ir::Scalar::U64) return false;
    if (const auto known = ir::integer_value(value)) return *known < 0;
    if (!value->as<ir::op::Convert>()) return true;
    const ir::Scalar from = value->operands[0]->type.scalar();
    return ir::is_floating(from) || ir::is_signed_integer(from);
}

} // namespace

ir::Expr Lowering::clamped(const ir::Expr &index, long length) {
    const ir::Expr first = long_literal(0), last = long_literal(length - 1);
    return ir::select(ir::binary(ir::BinaryOp::Less, index, first), first,
                      ir::select(ir::binary(ir::BinaryOp::Greater, index, last), last, index));
}

/// What an lvalue designates. That may be something that cannot be assigned, such as a gather's element.
ir::Expr Lowering::place(const Expr *source) {
    source = source->IgnoreParens();
    if (source->containsErrors()) throw SkipStatement{};
    if (const auto *name = dyn_cast<DeclRefExpr>(source); name && isa<VarDecl>(name->getDecl()))
        return named_place(*name);
    if (const auto *member = dyn_cast<MemberExpr>(source)) {
        const Expr *base = member->getBase();
        const ir::Expr record = member->isArrow() ? pointee(pointer(base), base->getExprLoc()) : place(base);
        return ir::member(record, llvm::cast<FieldDecl>(member->getMemberDecl())->getFieldIndex());
    }
    if (const auto *subscript = dyn_cast<ArraySubscriptExpr>(source)) {
        if (ir::Expr gathered = gather_read(*subscript)) return gathered;
        return pointee(subscripted(*subscript), subscript->getExprLoc());
    }
    if (const auto *star = dyn_cast<UnaryOperator>(source); star && star->getOpcode() == UO_Deref)
        return pointee(pointer(star->getSubExpr()), star->getExprLoc());
    if (const auto *literal = dyn_cast<CompoundLiteralExpr>(source)) {
        const ir::Expr object = new_object("literal", type_of(*literal), literal->getBeginLoc());
        return define(object, literal->getInitializer(), literal->getType().isConstant(context_.ast));
    }
    if (const auto *text = dyn_cast<StringLiteral>(source)) return string_constant(*text);
    if (const auto *name = dyn_cast<PredefinedExpr>(source)) return string_constant(*name->getFunctionName());
    if (const auto *temporary = dyn_cast<MaterializeTemporaryExpr>(source)) source = temporary->getSubExpr();
    if (source->isGLValue()) forbid(*source);
    return builder_.name_unless_simple("value", value(source));
}

ir::Expr Lowering::writable_place(const Expr *source) {
    ir::Expr target = place(source);
    if (!scatter_at(target)) require_writable(target, source->getBeginLoc());
    return target;
}

void Lowering::require_writable(const ir::Expr &place, SourceLocation at) {
    if (place->as<ir::op::Member>() || place->as<ir::op::Element>()) return require_writable(place->operands[0], at);
    if (const ir::Parameter *scatter = scatter_at(place)) fail(at, Diagnostic::ScatterOperation, {scatter->name});
    if (const auto *gather = place->as<ir::op::Gather>())
        fail(at, Diagnostic::ReadOnly, {kernel_[gather->parameter].name, "a gather parameter and so read-only"});
    const std::optional<ir::VariableId> root = ir::root_variable(place);
    if (!root) fail(at, Diagnostic::Forbidden, {"a pointer to change something const"});
    if (kernel_[*root].constant) fail(at, Diagnostic::ReadOnly, {kernel_[*root].name, "a constant"});
    const auto parameter = std::ranges::find(kernel_.parameters, root, &ir::Parameter::variable);
    if (parameter == kernel_.parameters.end()) return;
    if (parameter->mode == ir::Mode::In)
        fail(at, Diagnostic::ReadOnly, {parameter->name, "an in parameter and so read-only; make it inout"});
    if (parameter->mode == ir::Mode::Value)
        fail(at, Diagnostic::ReadOnly, {parameter->name, "a value parameter and so read-only; copy it to a local"});
}

/// Null unless the expression is a local name.
const Lowering::Binding *Lowering::binding(const Expr *source) {
    const auto *name = dyn_cast<DeclRefExpr>(source->IgnoreParenImpCasts());
    const auto found = frame().names.find(name ? name->getDecl() : nullptr);
    if (found == frame().names.end()) return nullptr;
    if (std::holds_alternative<Refused>(found->second)) throw SkipStatement{};
    return &found->second;
}

ir::Expr Lowering::named_place(const DeclRefExpr &name) {
    const Binding *bound = binding(&name);
    if (!bound) {
        const auto &variable = *llvm::cast<VarDecl>(name.getDecl());
        if (variable.hasLocalStorage()) throw SkipStatement{}; // Its declaration had an error
        return constant(variable, name.getLocation());
    }
    if (const auto *stream = std::get_if<ir::ParameterId>(bound)) return own_element(*stream, name);
    if (std::holds_alternative<Pointer>(*bound)) fail(name.getLocation(), Diagnostic::PointerUse);
    return std::get<ir::Expr>(*bound);
}

Lowering::Pointer Lowering::pointer(const Expr *source) {
    source = source->IgnoreParens();
    if (const auto *conversion = dyn_cast<CastExpr>(source)) {
        const Expr *operand = conversion->getSubExpr();
        if (conversion->getCastKind() == CK_ArrayToPointerDecay) return {place(operand), long_literal(0)};
        if (conversion->getCastKind() == CK_LValueToRValue) {
            const Binding *bound = binding(operand);
            if (const auto *parameter = bound ? std::get_if<Pointer>(bound) : nullptr) return *parameter;
            place(operand); // Its own error says more, if it has one
        } else if (operand->getType()->isPointerType() &&
                   context_.ast.hasCvrSimilarType(operand->getType(), source->getType())) {
            type_of(source->getType()->getPointeeType(), source->getExprLoc());
            return pointer(operand);
        }
    } else if (const auto *address = dyn_cast<UnaryOperator>(source); address && address->getOpcode() == UO_AddrOf) {
        const Expr *operand = address->getSubExpr()->IgnoreParens();
        if (const auto *star = dyn_cast<UnaryOperator>(operand); star && star->getOpcode() == UO_Deref)
            return pointer(star->getSubExpr());
        const auto *subscript = dyn_cast<ArraySubscriptExpr>(operand);
        if (!subscript) return {place(operand), nullptr};
        const ir::Expr gathered = gather_read(*subscript);
        if (gathered) return {gathered, nullptr};
        const bool is_in_matrix = isa<ArraySubscriptExpr>(subscript->getBase()->IgnoreParenImpCasts());
        return is_in_matrix ? through_whole_array(subscripted(*subscript)) : subscripted(*subscript);
    } else if (isa<CallExpr>(source)) {
        value(source); // Likewise
    }
    fail(source->getExprLoc(), Diagnostic::PointerUse);
}

/// The address `&base[index]`.
Lowering::Pointer Lowering::subscripted(const ArraySubscriptExpr &source) {
    if (source.getBase()->getType()->isVectorType()) type_of(*source.getBase());
    Pointer base;
    ir::Expr index;
    if (source.getLHS() == source.getBase()) {
        base = pointer(source.getBase());
        ir::Block effects = builder_.capture([&] { index = value(source.getIdx()); });
        const Variables changed = assigned_in(effects);
        base = {builder_.keep_place(base.object, changed), builder_.keep(base.offset, changed), base.inner_dimensions};
        builder_.append(std::move(effects));
    } else { // index[base]
        index = value(source.getIdx());
        builder_.after({&index, 1}, [&] { base = pointer(source.getBase()); });
    }
    if (!base.offset) {
        // Every subscript of a lone object is clamped to that object. This idle read is for --check to find it.
        if (ir::integer_value(index) != 0) {
            if (base.object->as<ir::op::Member>()) report(site(source.getExprLoc()), Diagnostic::SubscriptOnMember);
            const std::optional<ir::VariableId> root = ir::root_variable(base.object);
            const ir::Type one(ir::ArrayType{ir::Scalar::U8, 1});
            const ir::Expr lone = builder_.constant(root ? kernel_[*root].name : "object", one, ir::Bytes(1));
            builder_.save("unused", ir::element(lone, position(index), location(source.getExprLoc())));
        }
        return base;
    }
    if (ir::integer_value(base.offset) == 0) return {base.object, position(index), base.inner_dimensions};
    return {base.object, ir::binary(ir::BinaryOp::Add, base.offset, ir::convert(ir::Scalar::I64, index)),
            base.inner_dimensions};
}

/// Numerical code passes &m[0][0] to reach all of m, so such a pointer is clamped to m and not to its first row.
Lowering::Pointer Lowering::through_whole_array(Pointer pointer) {
    while (pointer.offset && pointer.object->as<ir::op::Element>()) {
        const ir::Expr row_length = long_literal(length_through(pointer.object->type, ++pointer.inner_dimensions));
        const ir::Expr start = ir::binary(ir::BinaryOp::Multiply, pointer.object->operands[1], row_length);
        pointer.offset = ir::binary(ir::BinaryOp::Add, start, pointer.offset);
        pointer.object = ir::Expr(pointer.object->operands[0]);
    }
    return pointer;
}

ir::Expr Lowering::pointee(const Pointer &pointer, SourceLocation at) {
    if (!pointer.offset) return pointer.object;
    if (pointer.inner_dimensions == 0) return ir::element(pointer.object, pointer.offset, location(at));
    const ir::ArrayType &rows = *pointer.object->type.array();
    const ir::Expr row_length = long_literal(length_through(rows.element, pointer.inner_dimensions));
    const ir::Expr row = clamped(ir::binary(ir::BinaryOp::Divide, pointer.offset, row_length), rows.length);
    const ir::Expr rest =
        ir::binary(ir::BinaryOp::Subtract, pointer.offset, ir::binary(ir::BinaryOp::Multiply, row, row_length));
    return pointee({ir::element(pointer.object, row, location(at)), rest, pointer.inner_dimensions - 1}, at);
}

/// A subscript as a long. An unsigned one too large for that lies beyond the end, not before the start: it
/// becomes the largest long, or where positions repeat with a `period`, its remainder.
ir::Expr Lowering::position(const ir::Expr &subscript, const ir::Expr &period) {
    using enum ir::Scalar;
    if (!may_be_huge(subscript)) return ir::convert(I64, subscript);
    const ir::Expr number = builder_.name_unless_simple("position", subscript);
    const ir::Expr largest = ir::integer(U64, std::numeric_limits<std::int64_t>::max());
    const ir::Expr stand_in =
        period ? ir::binary(ir::BinaryOp::Remainder, number, ir::convert(U64, period), builder_.location) : largest;
    return ir::convert(I64, ir::select(ir::binary(ir::BinaryOp::Greater, number, largest), stand_in, number));
}

} // namespace sprat::frontend
