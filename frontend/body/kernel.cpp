// A kernel as a whole: its parameters, its combiners, the checks that need all of its body, and its errors.
#include "frontend/body/body.h"
#include "frontend/body/lints.h"
#include "frontend/body/lowering.h"

#include "ir/analyses/bulk.h"
#include "ir/builtins.h"
#include "ir/walk.h"

namespace sprat::frontend {

using namespace clang;

namespace {

long stack_bytes(const ir::Kernel &kernel) {
    long total = 0;
    for (const ir::Block *body : ir::bodies_of(kernel)) total += ir::local_bytes(kernel, *body);
    for (const ir::Parameter &parameter : kernel.parameters)
        if (parameter.variable && parameter.mode != ir::Mode::Value) total += kernel[*parameter.variable].type.size();
    return total;
}

} // namespace

std::optional<ir::Kernel> lower_kernel(Context &context, const Signature &definition) {
    return Lowering(context, definition).run();
}

Lowering::Lowering(Context &context, const Signature &definition)
    : context_(context), definition_(definition), kernel_(definition.kernel), builder_(kernel_) {}

std::optional<ir::Kernel> Lowering::run() && {
    const FunctionDecl &function = *definition_.function;
    if (!function.getBody()) return std::nullopt;
    kernel_.location = builder_.location = location(function.getLocation());
    frames_.push_back({&function});
    try {
        bind_parameters();
        kernel_.body = builder_.capture([&] { helper_body(); });
        for (std::size_t index = 0; index < kernel_.parameters.size(); ++index)
            if (const DeclRefExpr *combiner = definition_.parameters[index].combiner)
                lower_combiner(kernel_.parameters[index], *combiner);
        if (stack_bytes(kernel_) > limits::all_local_bytes)
            exceed(function.getLocation(), limits::all_local_bytes,
                   "bytes in all its variables, with its helpers inlined");
    } catch (const SkipStatement &) {
        return std::nullopt;
    } catch (const SkipKernel &) {
        return std::nullopt;
    }
    // Clang drops a statement that it refuses, and the rest of the body would then mislead.
    if (has_failed_ || context_.has_c_errors) return std::nullopt;
    check_whole_kernel();
    if (has_failed_) return std::nullopt;
    return std::move(kernel_);
}

void Lowering::bind_parameters() {
    if (std::ssize(kernel_.parameters) > limits::parameters)
        exceed(definition_.function->getLocation(), limits::parameters, "parameters");
    for (const ParmVarDecl *declared : definition_.function->parameters()) {
        const auto id = static_cast<ir::ParameterId>(declared->getFunctionScopeIndex());
        ir::Parameter &parameter = kernel_.parameters[declared->getFunctionScopeIndex()];
        if (const int rules = static_cast<int>(parameter.edges.size()); rules > 1)
            claim_rank({id, rules, true, false, "'" + parameter.name + "' has " + counted(rules, "edge rule")},
                       declared->getLocation());
        constexpr long most_result_bytes = 16 << 10; // a thread keeps 128 of them on its stack
        if (parameter.reduction && parameter.element.value().size() > most_result_bytes)
            exceed(declared->getLocation(), most_result_bytes, "bytes in one reduce or scan parameter");
        if (parameter.mode == ir::Mode::Append)
            claim_rank({id, 1, true, false, "append parameter '" + parameter.name + "' has rank 1"},
                       declared->getLocation());
        if (has_own_shape(parameter.mode) || !parameter.element) {
            frame().names.emplace(declared, id);
        } else {
            const ir::Expr element = new_object(parameter.name, *parameter.element, declared->getLocation());
            parameter.variable = ir::root_variable(element);
            frame().names.emplace(declared, element);
        }
    }
}

void Lowering::lower_combiner(ir::Parameter &parameter, const DeclRefExpr &function) {
    const ir::Type &type = parameter.element.value();
    const ir::Expr left = builder_.variable("left", type), right = builder_.variable("right", type);
    const ir::Expr result = builder_.variable("combined", type);
    auto &combiner = std::get<ir::Combiner>(parameter.reduction.value());
    combiner.left = ir::root_variable(left).value();
    combiner.right = ir::root_variable(right).value();
    combiner.result = ir::root_variable(result).value();

    const SourceLocation at = function.getLocation();
    const auto &callee = *llvm::cast<FunctionDecl>(function.getDecl());
    const ir::Builtin *builtin = ir::find_builtin(library_name(callee));
    builder_.location = location(at);
    combiner.body = builder_.capture([&] {
        builder_.assign(result, builtin ? ir::call(*builtin, {left, right})
                                        : inline_helper(helper(callee, at), {left, right}, at));
    });
    if (ir::contains<ir::Print>(combiner.body)) fail(at, Diagnostic::Forbidden, {"printf in a reduction's function"});
}

void Lowering::check_whole_kernel() {
    if (const auto conflict = find_conflict(rank_claims_)) {
        const auto [later, earlier] = *conflict;
        if (report(rank_sites_[later], Diagnostic::RankConflict,
                   {rank_claims_[later].reason, rank_claims_[earlier].reason}))
            context_.diagnostics.note(rank_sites_[earlier].at, Diagnostic::OtherRank);
        has_failed_ = true;
        return;
    }
    for (const ir::ParameterId id : unassigned_outputs(kernel_))
        report({definition_.function->getParamDecl(static_cast<unsigned>(id))->getLocation()},
               Diagnostic::UnassignedOut, {kernel_[id].name});
    const Positions positions(kernel_);
    for (const RelativeSubscript &subscript : relative_subscripts_)
        if (const std::string_view origin = positions.origin(subscript.value); !origin.empty())
            report(subscript.site, Diagnostic::SuspiciousSubscript, {subscript.gather, std::string(origin)});
    if (first_printf_) report(*first_printf_, Diagnostic::Prints, {kernel_.name});
}

ir::Location Lowering::location(SourceLocation at) {
    const PresumedLoc place = presumed(context_.ast.getSourceManager(), at);
    if (place.isInvalid()) return builder_.location;
    auto found = files_.find(std::string_view(place.getFilename()));
    if (found == files_.end())
        found = files_.emplace(place.getFilename(), std::make_shared<const std::string>(place.getFilename())).first;
    return {found->second, static_cast<int>(place.getLine())};
}

ir::Type Lowering::type_of(QualType type, SourceLocation at) {
    if (type->isPointerType()) fail(at, Diagnostic::PointerUse);
    if (const std::string objection = context_.types.objection(type); !objection.empty())
        fail(at, Diagnostic::Forbidden, {objection});
    return context_.types.lower(type);
}

ir::Type Lowering::type_of(const VarDecl &variable, QualType type, SourceLocation at) {
    if (variable.isInvalidDecl()) throw SkipStatement{};
    if (const std::string objection = context_.types.objection(type); !objection.empty())
        fail(at, Diagnostic::VariableType,
             {variable.getName().str(), context_.types.spelling(variable.getType()), objection});
    return context_.types.lower(type);
}

void Lowering::count_node(SourceLocation at) {
    if (++size_ > limits::inlined_size)
        exceed(at, limits::inlined_size, "statements and expressions, with its helpers inlined");
    if (statement_depth_ > limits::statement_depth) exceed(at, limits::statement_depth, "nested statements and calls");
    if (expression_depth_ > limits::expression_depth) exceed(at, limits::expression_depth, "nested expressions");
}

Lowering::Site Lowering::site(SourceLocation at) const {
    constexpr std::size_t most_calls = 10;
    Site here{at, {}};
    for (const Frame &caller : llvm::reverse(frames_))
        if (caller.call.isValid() && here.calls.size() < most_calls)
            here.calls.emplace_back(caller.function, caller.call);
    return here;
}

bool Lowering::report(const Site &site, Diagnostic diagnostic, const Arguments &arguments) {
    if (!context_.diagnostics.report(site.at, diagnostic, arguments)) return false;
    for (const auto &[function, call] : site.calls)
        context_.diagnostics.note(call, Diagnostic::CalledFrom, {function->getName().str()});
    return true;
}

void Lowering::fail(SourceLocation at, Diagnostic diagnostic, const Arguments &arguments) {
    report(site(at), diagnostic, arguments);
    has_failed_ = true;
    throw SkipStatement{};
}

void Lowering::forbid(const Stmt &construct) {
    const char *what = "this construct";
    if (isa<GotoStmt, IndirectGotoStmt, AddrLabelExpr>(construct))
        what = "goto";
    else if (isa<AsmStmt>(construct))
        what = "asm";
    else if (isa<SwitchCase>(construct))
        what = "a case label inside a nested statement";
    else if (isa<BreakStmt, ContinueStmt>(construct))
        what = "a jump out of a loop's own header";
    else if (isa<AtomicExpr>(construct))
        what = "_Atomic";
    else if (isa<VAArgExpr>(construct))
        what = "variable arguments";
    else if (const auto *expr = dyn_cast<Expr>(&construct); expr && !expr->getType()->isVoidType())
        type_of(*expr);
    fail(construct.getBeginLoc(), Diagnostic::Forbidden, {what});
}

void Lowering::exceed(SourceLocation at, long limit, const std::string &of_what) {
    report(site(at), Diagnostic::Limit, {kernel_.name, std::to_string(limit) + " " + of_what});
    throw SkipKernel{};
}

} // namespace sprat::frontend
