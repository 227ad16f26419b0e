// The subscripts of gathers and scatters; indexof and extentof.
#include "frontend/body/lowering.h"
#include "frontend/symbol.h"

namespace sprat::frontend {

using namespace clang;

namespace {

ir::EdgeRule rule_along(const std::vector<ir::EdgeRule> &edges, std::size_t dimension) {
    return edges.empty() ? ir::EdgeRule::Clamp : edges[std::min(dimension, edges.size() - 1)];
}

bool are_same_rules(const std::vector<ir::EdgeRule> &first, const std::vector<ir::EdgeRule> &second) {
    for (std::size_t dimension = 0; dimension < grammar::max_rank; ++dimension)
        if (rule_along(first, dimension) != rule_along(second, dimension)) return false;
    return true;
}

} // namespace

/// Null if these are an array's subscripts.
ir::Expr Lowering::gather_read(const ArraySubscriptExpr &source) {
    std::vector<const Expr *> written;
    const Expr *base = &source;
    while (const auto *level = dyn_cast<ArraySubscriptExpr>(base)) {
        written.insert(written.begin(), level->getIdx());
        base = level->getBase()->IgnoreParenImpCasts();
    }
    const auto *name = dyn_cast<DeclRefExpr>(base);
    const GatherUse *use = name ? context_.names.gather_use(name->getDecl()) : nullptr;
    if (!use) return nullptr;
    const auto *gather = std::get_if<ir::ParameterId>(&frame().names.at(use->parameter));
    if (!gather || (kernel_[*gather].mode != ir::Mode::Gather && kernel_[*gather].mode != ir::Mode::Scatter))
        throw SkipStatement{}; // Reported as it was parsed

    const SourceLocation at = name->getLocation();
    const std::string spelled = use->parameter->getName().str();
    const int rank = static_cast<int>(written.size());
    if (written.size() > grammar::max_rank) fail(at, Diagnostic::TooManySubscripts, {spelled, std::to_string(rank)});

    std::vector<ir::Expr> subscripts = values(written);
    std::vector<bool> absolute;
    for (std::size_t dimension = 0; dimension < subscripts.size(); ++dimension) {
        const GatherSubscript form = use->subscripts.at(dimension);
        ir::Expr &subscript = subscripts[dimension];
        absolute.push_back(form.absolute);
        // An offset is added to indexof, and wraps as that sum would in C.
        subscript =
            form.absolute ? position(subscript, period(*gather, dimension)) : ir::convert(ir::Scalar::I64, subscript);
        if (!form.absolute && !form.has_plus && !ir::integer_value(subscript))
            relative_subscripts_.push_back({subscript, spelled, site(written[dimension]->getBeginLoc())});
    }
    const bool is_relative = llvm::is_contained(absolute, false);
    claim_rank({*gather, rank, true, is_relative, "'" + spelled + "' has " + counted(rank, "subscript")}, at);
    return ir::gather(*gather, kernel_[*gather].element.value(), absolute, subscripts, location(at));
}

ir::Expr Lowering::own_element(ir::ParameterId stream, const DeclRefExpr &name) {
    const std::optional<ir::Type> &element = kernel_[stream].element;
    if (!element) fail(name.getLocation(), Diagnostic::VoidElement, {kernel_[stream].name});
    if (kernel_[stream].mode == ir::Mode::Append)
        fail(name.getLocation(), Diagnostic::AppendUse, {kernel_[stream].name});
    claim_rank({stream, 1, false, true, ""}, name.getLocation());
    return ir::gather(stream, *element, {}, {}, location(name.getLocation()));
}

/// After how many positions a gather's values repeat, or null if they do not.
ir::Expr Lowering::period(ir::ParameterId gather, std::size_t dimension) {
    const ir::EdgeRule rule = rule_along(kernel_[gather].edges, dimension);
    const ir::Expr extent = ir::extent_of(gather, static_cast<int>(dimension));
    if (rule == ir::EdgeRule::Mirror) return ir::binary(ir::BinaryOp::Add, extent, extent);
    return rule == ir::EdgeRule::Wrap ? extent : nullptr;
}

ir::ParameterId Lowering::gather_argument(const Expr &argument, const ParmVarDecl &parameter) {
    const std::string helper = llvm::cast<FunctionDecl>(parameter.getDeclContext())->getName().str();
    const Binding *bound = binding(&argument);
    const auto *gather = bound ? std::get_if<ir::ParameterId>(bound) : nullptr;
    if (!gather || kernel_[*gather].mode != ir::Mode::Gather ||
        !context_.ast.hasSameUnqualifiedType(argument.IgnoreParenImpCasts()->getType(), parameter.getType()))
        fail(argument.getBeginLoc(), Diagnostic::GatherArgument,
             {parameter.getName().str(), helper, context_.types.spelling(parameter.getType())});

    const ir::Parameter &given = kernel_[*gather];
    const std::vector<ir::EdgeRule> &wanted = *context_.names.gather_edges(parameter);
    if (const int rules = static_cast<int>(wanted.size()); rules > 1)
        claim_rank({*gather, rules, true, false, "'" + helper + "' takes " + counted(rules, "edge rule")},
                   argument.getBeginLoc());
    if (!wanted.empty() && !are_same_rules(wanted, given.edges))
        fail(argument.getBeginLoc(), Diagnostic::EdgeRuleMismatch,
             {given.name, edge_rules_text(given.edges), helper, edge_rules_text(wanted)});
    return *gather;
}

ir::Expr Lowering::position_call(const CallExpr &call) {
    const std::string name = call.getDirectCallee()->getName().str();
    const std::optional<ir::ParameterId> gather =
        call.getNumArgs() == 2 ? measured_stream(*call.getArg(0)) : std::nullopt;
    const Expr &written = *call.getArg(call.getNumArgs() - 1);

    // A helper's parameter counts as a constant where its argument is one.
    Expr::EvalResult evaluated;
    std::int64_t dimension = -1;
    if (written.EvaluateAsInt(evaluated, context_.ast))
        dimension = evaluated.Val.getInt().getLimitedValue(INT_MAX);
    else if (written.getType()->isIntegerType())
        dimension = ir::integer_value(value(&written)).value_or(-1);
    if (dimension < 0 || dimension >= grammar::max_rank) fail(written.getBeginLoc(), Diagnostic::Dimension, {name});

    const int index = static_cast<int>(dimension);
    claim_rank(
        {gather, index + 1, false, false,
         name + " asks for dimension " + std::to_string(index) + " and so needs rank " + std::to_string(index + 1)},
        call.getBeginLoc());
    return name == "indexof" ? ir::index_of(index) : ir::extent_of(gather, index);
}

/// The parameter that extentof names, or nothing for a stream with the domain's shape.
std::optional<ir::ParameterId> Lowering::measured_stream(const Expr &argument) {
    const Binding *bound = binding(&argument);
    std::optional<ir::ParameterId> id;
    if (const auto *stream = bound ? std::get_if<ir::ParameterId>(bound) : nullptr) {
        id = *stream;
    } else if (bound && frames_.size() == 1) {
        const ValueDecl *named = llvm::cast<DeclRefExpr>(argument.IgnoreParenImpCasts())->getDecl();
        if (const auto *parameter = dyn_cast<ParmVarDecl>(named))
            id = static_cast<ir::ParameterId>(parameter->getFunctionScopeIndex());
    }
    if (!id || kernel_[*id].mode == ir::Mode::Value || kernel_[*id].mode == ir::Mode::Reduce)
        fail(argument.getBeginLoc(), Diagnostic::ExtentOfWhat);
    return has_own_shape(kernel_[*id].mode) ? id : std::nullopt;
}

void Lowering::claim_rank(RankClaim claim, SourceLocation at) {
    rank_claims_.push_back(std::move(claim));
    rank_sites_.push_back(site(at));
}

} // namespace sprat::frontend
