// Calls, and the inlining of helpers.
#include "frontend/body/lowering.h"

#include <llvm/ADT/ScopeExit.h>

namespace sprat::frontend {

using namespace clang;

namespace {

/// What a function does, as far as inlining it needs to know.
struct Habits {
    std::set<const ValueDecl *> changed; ///< Names that are used other than by reading them
    int returns = 0;

    explicit Habits(const Stmt *body) { scan(body); }

private:
    void scan(const Stmt *source) {
        if (!source) return;
        if (const auto *read = dyn_cast<ImplicitCastExpr>(source); read && read->getCastKind() == CK_LValueToRValue) {
            const Expr *whole = read->getSubExpr()->IgnoreParens();
            while (const auto *member = dyn_cast<MemberExpr>(whole)) whole = member->getBase()->IgnoreParens();
            if (isa<DeclRefExpr>(whole)) return;
        }
        if (const auto *name = dyn_cast<DeclRefExpr>(source)) changed.insert(name->getDecl());
        returns += isa<ReturnStmt>(source);
        for (const Stmt *child : source->children()) scan(child);
    }
};

} // namespace

ir::Expr Lowering::call(const CallExpr &source, Use use) {
    const SourceLocation at = source.getBeginLoc();
    const FunctionDecl *callee = source.getDirectCallee();
    if (!callee) fail(at, Diagnostic::Forbidden, {"function pointers"});
    if (context_.names.is_position(callee)) return position_call(source);
    if (const auto effect = context_.names.effect_call(callee)) return effect_call(source, *effect, use);
    if (context_.names.is_kernel(callee) || context_.names.stream_call(callee))
        fail(at, Diagnostic::HostOnly, {callee->getName().str()});
    if (callee->getName() == "sprat_pipeline_describe") fail(at, Diagnostic::PipelineInKernel);
    if (const auto result = library_call(source, library_name(*callee), use)) return *result;
    const FunctionDecl &function = helper(*callee, at);
    return inline_helper(function, helper_arguments(source, function), at);
}

/// The definition of a function that can be inlined here.
const FunctionDecl &Lowering::helper(const FunctionDecl &callee, SourceLocation at) {
    const std::string name = callee.getName().str();
    const FunctionDecl *function = callee.getDefinition();
    if (callee.isImplicit() && !callee.getBuiltinID() && context_.has_c_errors) throw SkipStatement{}; // Undeclared
    // The C library's headers give some functions a body, but only when optimising.
    if (!function || !function->getBody() || (function->hasAttr<GNUInlineAttr>() && !library_name(callee).empty()))
        fail(at, Diagnostic::UnknownFunction, {name == "__assert_fail" ? "assert" : name});
    if (function->isInvalidDecl()) throw SkipStatement{};
    if (function->isVariadic()) fail(at, Diagnostic::Forbidden, {"variable arguments"});
    if (std::ranges::count(frames_, function, &Frame::function) > 0) fail(at, Diagnostic::Recursion, {name});
    context_.kernel_code.insert(function);
    return *function;
}

std::vector<Lowering::Binding> Lowering::helper_arguments(const CallExpr &source, const FunctionDecl &function) {
    if (source.getNumArgs() != function.getNumParams()) // Clang allows this where there is no prototype
        fail(source.getBeginLoc(), Diagnostic::ArgumentCount,
             {function.getName().str(), counted(function.getNumParams(), "argument"),
              std::to_string(source.getNumArgs())});
    std::vector<Binding> arguments(source.getNumArgs());
    std::vector<ir::Expr> numbers(source.getNumArgs());
    for (unsigned index = 0; index < source.getNumArgs(); ++index) {
        const Expr &argument = *source.getArg(index);
        const ParmVarDecl &parameter = *function.getParamDecl(index);
        builder_.after(std::span(numbers).first(index), [&] {
            if (context_.names.gather_edges(parameter)) {
                arguments[index] = gather_argument(argument, parameter);
            } else if (parameter.getType()->isPointerType()) {
                const Pointer given = pointer(&argument);
                const ir::Expr object = builder_.pin_place(given.object);
                arguments[index] =
                    Pointer{object, given.offset ? builder_.pin(given.offset) : nullptr, given.inner_dimensions};
            } else {
                numbers[index] = value(&argument);
            }
        });
    }
    for (unsigned index = 0; index < source.getNumArgs(); ++index)
        if (numbers[index]) arguments[index] = numbers[index];
    return arguments;
}

ir::Expr Lowering::inline_helper(const FunctionDecl &function, std::vector<Binding> arguments, SourceLocation at) {
    const llvm::SaveAndRestore depth(statement_depth_, statement_depth_ + 1);
    frames_.push_back({&function, at});
    const auto leave_frame = llvm::make_scope_exit([this] { frames_.pop_back(); });
    bind_arguments(std::move(arguments));
    return helper_body();
}

void Lowering::bind_arguments(std::vector<Binding> arguments) {
    const FunctionDecl &function = *frame().function;
    const Habits habits(function.getBody());
    const bool has_pointers = std::ranges::any_of(
        arguments, [](const Binding &argument) { return std::holds_alternative<Pointer>(argument); });
    // By position: in an old-style definition, a parameter's own index follows the order of the declarations.
    for (unsigned index = 0; index < function.getNumParams(); ++index) {
        const ParmVarDecl *parameter = function.getParamDecl(index);
        Binding &argument = arguments[index];
        const SourceLocation at = parameter->getLocation();
        if (const auto *given = std::get_if<Pointer>(&argument)) {
            const ir::Type wanted = type_of(*parameter, parameter->getType()->getPointeeType(), at);
            if (pointee(*given, at)->type != wanted) fail(frame().call, Diagnostic::PointerUse);
        } else if (auto *number = std::get_if<ir::Expr>(&argument)) {
            const ir::Type type = type_of(*parameter, parameter->getType(), at);
            if (type.is_scalar() && (*number)->type.is_scalar()) *number = ir::convert(type.scalar(), *number);
            if ((*number)->type != type) fail(frame().call, Diagnostic::Forbidden, {"a call that lacks a prototype"});
            // A parameter that is only read can stand for a simple argument, unless a pointer might change that.
            const bool is_stable = (*number)->operands.empty() && !(has_pointers && (*number)->as<ir::op::Read>());
            if (!is_stable || habits.changed.contains(parameter))
                *number = builder_.save(parameter->getName().str(), *number);
        }
        frame().names.emplace(parameter, std::move(argument));
    }
}

/// Lowers the body of the current frame's function, and gives its result.
ir::Expr Lowering::helper_body() {
    const FunctionDecl &function = *frame().function;
    const auto &body = *llvm::cast<CompoundStmt>(function.getBody());
    std::optional<ir::Type> type;
    if (!function.getReturnType()->isVoidType()) type = type_of(function.getReturnType(), function.getLocation());

    const auto *last = dyn_cast_or_null<ReturnStmt>(body.body_back());
    if (type && last && last->getRetValue() && Habits(&body).returns == 1) {
        for (const Stmt *inner : llvm::drop_end(body.body())) statement(inner);
        const llvm::SaveAndRestore line(builder_.location, location(last->getBeginLoc()));
        return value(last->getRetValue());
    }
    const std::string name = function.getName().str();
    if (type) frame().result = builder_.declare(builder_.variable(name + "_result", *type));
    const ir::LabelId end = builder_.label("end_" + name);
    frame().on_return = end;
    builder_.scope(end, [&] { statement(&body); });
    return frame().result;
}

} // namespace sprat::frontend
