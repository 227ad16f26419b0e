// The library functions that kernels may call, and the built-ins that <math.h>'s macros expand to.
#include "frontend/body/lowering.h"

#include "ir/builtins.h"

#include <cfloat>
#include <cmath>

namespace sprat::frontend {

using namespace clang;
using ir::BinaryOp;
using ir::Scalar;

namespace {

bool is_any(const std::string &name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

/// Calls the float or the double form of a function, as its argument asks.
ir::Expr call_real(const std::string &name, const ir::Expr &real) {
    return ir::call(*ir::find_builtin(real->type == Scalar::F32 ? name + "f" : name), {real});
}

ir::Expr int_literal(int value) { return ir::integer(Scalar::I32, value); }

ir::Expr is_at_least_normal(const ir::Expr &real) {
    const Scalar type = real->type.scalar();
    return ir::binary(BinaryOp::GreaterEqual, call_real("fabs", real),
                      ir::floating(type, type == Scalar::F32 ? FLT_MIN : DBL_MIN));
}

/// The pointer that a library function's void * parameter was given.
const Expr *before_void(const Expr *argument) {
    const auto *conversion = dyn_cast<CastExpr>(argument->IgnoreParens());
    const bool hides = conversion && conversion->getType()->isVoidPointerType() &&
                       conversion->getSubExpr()->getType()->isPointerType();
    return hides ? before_void(conversion->getSubExpr()) : argument;
}

} // namespace

std::string Lowering::library_name(const FunctionDecl &callee) const {
    const FunctionDecl *definition = callee.getDefinition();
    if (definition && !context_.ast.getSourceManager().isInSystemHeader(definition->getLocation())) return "";
    llvm::StringRef name = callee.getName();
    const bool is_builtin = name.consume_front("__builtin_");
    // The IR has names that the C library does not.
    const bool is_builtin_only = name.starts_with("popcount") || name.starts_with("clz") || name.starts_with("ctz");
    return is_builtin || !is_builtin_only ? name.str() : "";
}

std::optional<ir::Expr> Lowering::library_call(const CallExpr &source, const std::string &name, Use use) {
    const unsigned count = source.getNumArgs();
    const llvm::ArrayRef<const Expr *> arguments(source.getArgs(), count);
    if (source.getBuiltinCallee() != 0) { // Clang has checked the arguments of these
        if (is_any(name, {"nan", "nanf"})) return ir::floating(type_of(source).scalar(), std::nan(""));
        if (is_any(name, {"inf", "inff", "huge_val", "huge_valf", "nans", "nansf", "constant_p", "flt_rounds"}))
            return name == "flt_rounds" ? int_literal(1) : folded(source);
        if (is_any(name, {"isnan", "isinf", "isinf_sign", "isfinite", "isnormal", "signbit", "fpclassify"}))
            return classify(source, name);
        if (is_any(name, {"isgreater", "isgreaterequal", "isless", "islessequal", "islessgreater", "isunordered"}))
            return quiet_comparison(source, name);
        if (name == "expect") return values(arguments).front();
    }
    if (name == "printf" && count > 0) return printf(source, use);
    if (is_any(name, {"frexp", "frexpf"}) && count == 2)
        return frexp(source, name == "frexp" ? Scalar::F64 : Scalar::F32);
    if (name == "memcpy" && count == 3) {
        memcpy(source, use);
        return nullptr;
    }
    const ir::Builtin *function = ir::find_builtin(name);
    if (!function || function->parameters.size() != count || !source.getType()->isArithmeticType()) return std::nullopt;
    std::vector<ir::Expr> operands = values(arguments);
    for (unsigned index = 0; index < count; ++index) {
        if (!operands[index]->type.is_scalar()) return std::nullopt;
        operands[index] = ir::convert(function->parameters[index], operands[index]);
    }
    return ir::convert(type_of(source).scalar(), ir::call(*function, std::move(operands)));
}

ir::Expr Lowering::real_argument(const Expr *source) {
    const ir::Expr real = value(source);
    return real->type == Scalar::F32 ? real : ir::convert(Scalar::F64, real);
}

ir::Expr Lowering::classify(const CallExpr &source, const std::string &name) {
    ir::Expr real = real_argument(source.getArg(source.getNumArgs() - 1));
    if (ir::find_builtin(name)) return ir::convert(Scalar::I32, call_real(name, real));
    real = builder_.name_unless_simple("x", real);
    if (name == "isinf_sign")
        return ir::select(call_real("isinf", real),
                          ir::select(call_real("signbit", real), int_literal(-1), int_literal(1)), int_literal(0));
    if (name == "isnormal")
        return ir::convert(Scalar::I32,
                           ir::binary(BinaryOp::And, call_real("isfinite", real), is_at_least_normal(real)));

    // fpclassify's first arguments are its answers: NaN, infinite, normal, subnormal and zero.
    const std::array tests = {call_real("isnan", real), call_real("isinf", real), is_at_least_normal(real),
                              ir::convert(Scalar::Bool, real)};
    ir::Expr answer = folded(*source.getArg(tests.size()));
    for (unsigned index = tests.size(); index-- > 0;)
        answer = ir::select(tests.at(index), folded(*source.getArg(index)), answer);
    return answer;
}

ir::Expr Lowering::quiet_comparison(const CallExpr &source, const std::string &name) {
    static const std::map<std::string, BinaryOp> plain = {{"isgreater", BinaryOp::Greater},
                                                          {"isgreaterequal", BinaryOp::GreaterEqual},
                                                          {"isless", BinaryOp::Less},
                                                          {"islessequal", BinaryOp::LessEqual}};
    const std::vector<ir::Expr> operands = values({source.getArg(0), source.getArg(1)});
    if (plain.contains(name)) return ir::convert(Scalar::I32, ir::binary(plain.at(name), operands[0], operands[1]));
    const ir::Expr x = builder_.name_unless_simple("x", operands[0]), y = builder_.name_unless_simple("y", operands[1]);
    const bool is_unordered = name == "isunordered";
    return ir::convert(Scalar::I32,
                       ir::binary(BinaryOp::Or, is_unordered ? call_real("isnan", x) : ir::binary(BinaryOp::Less, x, y),
                                  is_unordered ? call_real("isnan", y) : ir::binary(BinaryOp::Greater, x, y)));
}

ir::Expr Lowering::frexp(const CallExpr &source, Scalar type) {
    const ir::Expr real = builder_.save("x", ir::convert(type, value(source.getArg(0))));
    const SourceLocation at = source.getArg(1)->getBeginLoc();
    const ir::Expr exponent = pointee(pointer(source.getArg(1)), at);
    if (exponent->type != Scalar::I32) fail(at, Diagnostic::PointerUse);
    require_writable(exponent, at);
    builder_.assign(exponent, call_real("frexp_exponent", real));
    return call_real("frexp_fraction", real);
}

void Lowering::memcpy(const CallExpr &source, Use use) {
    Expr::EvalResult evaluated;
    if (use == Use::Value || !source.getArg(2)->EvaluateAsInt(evaluated, context_.ast))
        fail(source.getBeginLoc(), Diagnostic::Memcpy);
    const auto size = static_cast<long>(evaluated.Val.getInt().getLimitedValue(LONG_MAX));
    const auto object = [&](const Expr *argument) {
        const Pointer given = pointer(before_void(argument));
        const bool is_whole = given.offset && ir::integer_value(given.offset) == 0 && given.object->type.size() == size;
        ir::Expr found =
            readable(is_whole ? given.object : pointee(given, argument->getExprLoc()), argument->getBeginLoc());
        if (found->type.size() != size) fail(argument->getBeginLoc(), Diagnostic::Memcpy);
        return found;
    };
    const ir::Expr to = builder_.pin_place(object(source.getArg(0)));
    require_writable(to, source.getArg(0)->getBeginLoc());
    builder_.assign(to, ir::reinterpret(to->type, object(source.getArg(1))));
}

ir::Expr Lowering::printf(const CallExpr &source, Use use) {
    const auto text_of = [](const Expr *argument) {
        argument = argument->IgnoreParenImpCasts();
        if (const auto *name = dyn_cast<PredefinedExpr>(argument)) argument = name->getFunctionName();
        const auto *text = dyn_cast<StringLiteral>(argument);
        return text && text->getCharByteWidth() == 1 ? text : nullptr;
    };
    std::vector<const Expr *> written;
    for (const Expr *argument : source.arguments()) {
        if (text_of(argument)) continue;
        if (argument == source.getArg(0) || !argument->getType()->isArithmeticType())
            fail(argument->getBeginLoc(), Diagnostic::PrintfArgument);
        written.push_back(argument);
    }
    const std::vector<ir::Expr> numbers = values(written);
    ir::Print print;
    auto number = numbers.begin();
    for (const Expr *argument : source.arguments()) {
        if (const StringLiteral *text = text_of(argument))
            print.arguments.emplace_back(text->getString().str());
        else
            print.arguments.emplace_back(*number++);
    }
    ir::Expr printed;
    if (use == Use::Value) {
        printed = builder_.declare(builder_.variable("printed", Scalar::I32));
        print.result = ir::root_variable(printed);
    }
    builder_.emit(std::move(print));
    if (!first_printf_) first_printf_ = site(source.getBeginLoc());
    return printed;
}

} // namespace sprat::frontend
