#include "frontend/signatures.h"

#include "frontend/symbol.h"

namespace sprat::frontend {
namespace {

using namespace clang;

const std::map<std::string, ir::ReduceOp> reduce_operators = {
    {"+", ir::ReduceOp::Add},    {"*", ir::ReduceOp::Multiply}, {"min", ir::ReduceOp::Min},
    {"max", ir::ReduceOp::Max},  {"&", ir::ReduceOp::BitAnd},   {"|", ir::ReduceOp::BitOr},
    {"^", ir::ReduceOp::BitXor}, {"&&", ir::ReduceOp::And},     {"||", ir::ReduceOp::Or}};

bool is_bitwise(ir::ReduceOp op) {
    return op == ir::ReduceOp::BitAnd || op == ir::ReduceOp::BitOr || op == ir::ReduceOp::BitXor;
}

/// The expressions of `{ (void)function; (void)(identity); }`, or none if Clang found fault with them.
std::vector<Expr *> reduction_operands(const Context &context, IdentifierInfo *holder) {
    auto *function = context.ast.getTranslationUnitDecl()->lookup(holder).find_first<FunctionDecl>();
    if (!function || !function->hasBody()) return {};
    std::vector<Expr *> operands;
    for (Stmt *statement : function->getBody()->children())
        if (auto *discarded = dyn_cast<CStyleCastExpr>(statement); discarded && !discarded->containsErrors())
            operands.push_back(discarded->getSubExpr());
    return operands;
}

bool combines(const ASTContext &ast, const DeclRefExpr *name, QualType element) {
    const auto *function = name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
    const auto is_element = [&](QualType type) { return ast.hasSameUnqualifiedType(type, element); };
    return function && function->getNumParams() == 2 && is_element(function->getReturnType()) &&
           std::ranges::all_of(function->parameters(), is_element, &ParmVarDecl::getType);
}

/// A symbol without a static kernel's hash.
std::string readable(const std::string &symbol) { return symbol.substr(0, symbol.rfind(')') + 1); }

} // namespace

bool Signatures::add(const Decl &declaration) {
    const auto *function = dyn_cast<FunctionDecl>(&declaration);
    const auto found = heads_.find(declaration.getLocation());
    if (!function || found == heads_.end()) return false;
    // The name that host code calls is at the same place, and comes from the ordinary table.
    if (function->getIdentifier() == &context_.ast.Idents.get(function->getName())) return false;

    const KernelHead &head = found->second;
    Signature &signature = declarations_.emplace_back(Signature{function});
    signature.kernel.name = function->getName();
    signature.kernel.is_task = head.is_task;
    signature.is_valid = !function->isInvalidDecl() && function->getNumParams() == head.parameters.size();
    if (signature.is_valid) {
        for (unsigned index = 0; index < head.parameters.size(); ++index)
            add_parameter(signature, *function->getParamDecl(index), head.parameters[index]);
        head.is_task ? check_task(signature) : check_modes(signature, head);
    }
    if (signature.is_valid) name_symbol(signature, head);
    latest_[signature.kernel.name] = &signature;
    return true;
}

void Signatures::add_parameter(Signature &signature, const ParmVarDecl &declared, const KernelHead::Parameter &head) {
    Types &types = context_.types;
    const std::string name = declared.getName().str();
    ir::Parameter &parameter = signature.kernel.parameters.emplace_back(ir::Parameter{name, head.mode});
    const QualType type = declared.getType();
    const bool is_stream = head.mode != ir::Mode::Value && head.mode != ir::Mode::Reduce;
    const bool is_void = is_stream && !types.element_of(type).isNull();
    signature.parameters.push_back({is_void ? context_.ast.VoidTy : type.getUnqualifiedType()});

    if (is_void) {
        if (head.mode != ir::Mode::In) refuse(signature, declared.getBeginLoc(), Diagnostic::VoidParameter);
        return;
    }
    if (const std::string objection = types.objection(type); !objection.empty()) {
        signature.is_valid = false;
        if (!is_stream && !declared.isInvalidDecl()) // An element type has been reported already
            refuse(signature, declared.getLocation(), Diagnostic::ParameterType,
                   {name, types.spelling(type), objection + (type->isPointerType() ? "; pass a stream" : "")});
        return;
    }
    parameter.element = types.lower(type);
    if (const auto *edges = context_.names.gather_edges(declared)) parameter.edges = *edges;
    if (head.operands)
        add_combiner(signature, head);
    else if (!head.operation.empty())
        add_reduction(signature, declared, head);
}

void Signatures::add_reduction(Signature &signature, const ParmVarDecl &declared, const KernelHead::Parameter &head) {
    ir::Parameter &parameter = signature.kernel.parameters.back();
    const ir::ReduceOp op = reduce_operators.at(head.operation);
    parameter.reduction = op;
    const QualType type = declared.getType();
    if (is_bitwise(op) ? type->isIntegerType() : type->isArithmeticType()) return;
    refuse(signature, declared.getLocation(), Diagnostic::ReduceOperatorType,
           {head.operation, is_bitwise(op) ? "an integer" : "an arithmetic", parameter.name,
            context_.types.spelling(type), std::string(spelling(parameter.mode))});
}

void Signatures::add_combiner(Signature &signature, const KernelHead::Parameter &head) {
    const std::vector<Expr *> operands = reduction_operands(context_, head.operands);
    if (operands.size() != 2) {
        signature.is_valid = false;
        return;
    }
    ir::Parameter &parameter = signature.kernel.parameters.back();
    auto &[element, combiner] = signature.parameters.back();
    const std::string type = context_.types.spelling(element);
    combiner = dyn_cast<DeclRefExpr>(operands[0]->IgnoreParenImpCasts());
    if (!combines(context_.ast, combiner, element))
        return refuse(signature, operands[0]->getExprLoc(), Diagnostic::CombinerType,
                      {head.operation, parameter.name, type});

    const Expr *identity = context_.types.converted(operands[1], element);
    auto bytes = identity ? context_.types.constant(identity, context_.types.lower(element)) : std::nullopt;
    if (!bytes) return refuse(signature, operands[1]->getBeginLoc(), Diagnostic::Identity, {parameter.name, type});
    parameter.reduction = ir::Combiner{.identity = std::move(*bytes)};
}

void Signatures::check_modes(Signature &signature, const KernelHead &head) {
    const auto has = [&](ir::Mode mode) {
        return std::ranges::count(head.parameters, mode, &KernelHead::Parameter::mode) > 0;
    };
    const SourceLocation at = signature.function->getLocation();
    const Arguments name = {signature.kernel.name};
    if (!has(ir::Mode::In) && !has(ir::Mode::Out) && !has(ir::Mode::InOut) && !has(ir::Mode::Scan))
        refuse(signature, at, Diagnostic::NoDomain, name);
    if (std::ranges::count(head.parameters, ir::Mode::Append, &KernelHead::Parameter::mode) > 1)
        refuse(signature, at, Diagnostic::SecondAppend, name);
    if (has(ir::Mode::Reduce) != head.is_reduce)
        refuse(signature, at, head.is_reduce ? Diagnostic::ReduceWithoutResult : Diagnostic::MapWithReduce, name);
}

void Signatures::check_task(Signature &signature) {
    ir::Kernel &task = signature.kernel;
    const SourceLocation at = signature.function->getLocation();
    for (std::size_t index = 0; index < task.parameters.size(); ++index)
        if (const ir::Parameter &parameter = task.parameters[index]; parameter.mode > ir::Mode::InOut)
            return refuse(signature, signature.function->getParamDecl(index)->getBeginLoc(), Diagnostic::TaskParameter,
                          {parameter.name, std::string(spelling(parameter.mode))});
    if (std::ranges::count(task.parameters, ir::Mode::Value, &ir::Parameter::mode) == std::ssize(task.parameters))
        refuse(signature, at, Diagnostic::TaskWithoutStream, {task.name});
    const PresumedLoc place = presumed(context_.ast.getSourceManager(), at);
    task.location = {std::make_shared<const std::string>(place.getFilename()), static_cast<int>(place.getLine())};
}

void Signatures::name_symbol(Signature &signature, const KernelHead &head) {
    ir::Kernel &kernel = signature.kernel;
    const auto found = latest_.find(kernel.name);
    const Signature *earlier = found != latest_.end() && found->second->is_valid ? found->second : nullptr;
    // As in C, a definition need not repeat the static of its declaration.
    kernel.is_static = head.is_static || (earlier && earlier->kernel.is_static);

    std::vector<std::string> operations;
    for (const KernelHead::Parameter &parameter : head.parameters) operations.push_back(parameter.operation);
    kernel.symbol = signature_symbol(kernel, operations);
    if (kernel.is_static) kernel.symbol = "static " + kernel.symbol + " " + unit_hash_;

    if (!earlier || earlier->kernel.symbol == kernel.symbol) return;
    refuse(signature, signature.function->getLocation(), Diagnostic::KernelMismatch,
           {kernel.name, readable(kernel.symbol)});
    context_.diagnostics.note(earlier->function->getLocation(), Diagnostic::EarlierDeclaration,
                              {readable(earlier->kernel.symbol)});
}

void Signatures::refuse(Signature &signature, SourceLocation at, Diagnostic diagnostic, const Arguments &arguments) {
    context_.diagnostics.report(at, diagnostic, arguments);
    signature.is_valid = false;
}

const Signature *Signatures::called(const std::string &name, SourceLocation at) {
    const auto found = latest_.find(name);
    if (found == latest_.end() || !found->second->is_valid) return nullptr;
    first_calls_.emplace(name, at);
    return found->second;
}

std::vector<const Signature *> Signatures::finish() {
    for (const auto &[name, at] : first_calls_) {
        const Signature &latest = *latest_.at(name);
        if (latest.is_valid && latest.kernel.is_static && !latest.kernel.is_task && !latest.function->isDefined())
            context_.diagnostics.report(at, Diagnostic::UndefinedStaticKernel, {name});
    }
    std::vector<const Signature *> definitions;
    for (const Signature &signature : declarations_) {
        const bool defines = signature.kernel.is_task ? latest_.at(signature.kernel.name) == &signature
                                                      : signature.function->doesThisDeclarationHaveABody();
        if (signature.is_valid && defines) definitions.push_back(&signature);
    }
    return definitions;
}

} // namespace sprat::frontend
