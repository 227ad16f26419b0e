#include "frontend/host/bulk.h"

#include "frontend/host/pipelines.h"
#include "ir/analyses/bulk.h"

namespace sprat::frontend {
namespace {

using namespace clang;

constexpr long most_nodes = 1'000'000;
constexpr unsigned most_optimised_calls = 5000;

struct Tally {
    long nodes = 0, bulk = 0;

    void add(const Stmt &statement, long loops) {
        if (const auto *declaration = dyn_cast<DeclStmt>(&statement); declaration && is_static(*declaration)) return;
        const auto *binary = dyn_cast<BinaryOperator>(&statement);
        nodes += !isa<ImplicitCastExpr, ParenExpr, IntegerLiteral, FloatingLiteral, InitListExpr>(statement);
        if (isa<ForStmt, WhileStmt, DoStmt>(statement) && !runs_once(statement))
            bulk += ir::bulk::loop + loops++;
        else if (isa<IfStmt, AbstractConditionalOperator>(statement) || (binary && binary->isLogicalOp()))
            bulk += ir::bulk::branch;
        else
            bulk += binary || isa<UnaryOperator, CallExpr, ArraySubscriptExpr>(statement);
        for_each_part(statement, [&](const Stmt &part) { add(part, loops); });
    }

    static bool is_static(const DeclStmt &declaration) {
        const auto *variable = dyn_cast<VarDecl>(*declaration.decl_begin());
        return variable && variable->isStaticLocal();
    }

    static bool runs_once(const Stmt &loop) {
        const auto *wrapper = dyn_cast<DoStmt>(&loop);
        const auto *test = wrapper ? dyn_cast<IntegerLiteral>(wrapper->getCond()->IgnoreParenImpCasts()) : nullptr;
        return test && test->getValue().isZero();
    }
};

} // namespace

void weigh_function(Context &context, FunctionDecl &function, unsigned runtime_calls) {
    Tally tally;
    tally.add(*function.getBody(), 0);
    if (tally.nodes > most_nodes)
        context.diagnostics.report(function.getLocation(), Diagnostic::SourceLimit,
                                   {"function '" + function.getNameAsString() + "'",
                                    std::to_string(most_nodes) + " statements and expressions"});
    if ((runtime_calls > most_optimised_calls || tally.bulk > ir::bulk::most_to_optimise) &&
        !function.hasAttr<AlwaysInlineAttr>())
        function.addAttr(OptimizeNoneAttr::CreateImplicit(context.ast));
}

} // namespace sprat::frontend
