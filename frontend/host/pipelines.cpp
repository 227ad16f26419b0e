#include "frontend/host/pipelines.h"

#include "frontend/host/tree.h"

#include <llvm/ADT/MapVector.h>

namespace sprat::frontend {
namespace {

using namespace clang;

CallExpr *as_call_to(Stmt *statement, llvm::StringRef function) {
    auto *call = dyn_cast_or_null<CallExpr>(statement);
    const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
    return callee && callee->getIdentifier() && callee->getName() == function ? call : nullptr;
}

CallExpr *call_within(Stmt *whole, llvm::StringRef function) {
    if (!whole) return nullptr;
    if (CallExpr *call = as_call_to(whole, function)) return call;
    for (Stmt *part : whole->children())
        if (CallExpr *call = call_within(part, function)) return call;
    return nullptr;
}

/// The variable that `place` is, or is a member of.
const DeclRefExpr *variable_of(const Expr *place) {
    const auto *member = dyn_cast<MemberExpr>(place->IgnoreParens());
    return member && !member->isArrow() ? variable_of(member->getBase()) : dyn_cast<DeclRefExpr>(place->IgnoreParens());
}

const DeclRefExpr *assigned_by(const Stmt &statement) {
    if (const auto *binary = dyn_cast<BinaryOperator>(&statement); binary && binary->isAssignmentOp())
        return variable_of(binary->getLHS());
    const auto *unary = dyn_cast<UnaryOperator>(&statement);
    return unary && unary->isIncrementDecrementOp() ? variable_of(unary->getSubExpr()) : nullptr;
}

/// Visits the parts of a pipeline in order.
class Checker {
public:
    Checker(Context &context, const CapturedDecl &loop)
        : names_(context.names), diagnostics_(context.diagnostics), loop_(loop) {}

    void begin_stage(bool is_wide) {
        ++part_;
        is_wide_ = is_wide;
    }

    void visit(const Stmt &statement) {
        if (part_ > 0) check_jumps(statement, false);
        note_uses(statement);
    }

    void finish() {
        for (const auto &[jump, part] : gotos_)
            if (labels_.lookup(jump->getLabel()) != part)
                diagnostics_.report(jump->getBeginLoc(), Diagnostic::PipelineJump, {"goto"});
        for (const auto &[variable, uses] : shared_) {
            const auto assignment = llvm::find_if(uses, [](const Use &use) { return use.assigns; });
            const Arguments name{variable->getNameAsString()};
            if (variable->getTLSKind() != VarDecl::TLS_None)
                diagnostics_.report(uses.front().at, Diagnostic::ThreadLocalInPipeline, name);
            if (assignment == uses.end()) {
                if (lent_.contains(variable) && uses.back().part > 0)
                    diagnostics_.report(uses.back().at, Diagnostic::SharedByAddress, name);
                continue;
            }
            const auto wide = llvm::find_if(uses, [](const Use &use) { return use.assigns && use.is_wide; });
            const auto other = llvm::find_if(uses, [&](const Use &use) { return use.part != assignment->part; });
            if (wide != uses.end())
                diagnostics_.report(wide->at, Diagnostic::SharedInWideStage, name);
            else if (other != uses.end() && diagnostics_.report(other->at, Diagnostic::SharedAcrossParts, name))
                diagnostics_.note(assignment->at, Diagnostic::AssignedHere);
        }
    }

private:
    struct Use {
        SourceLocation at;
        int part;
        bool is_wide, assigns;
    };

    void check_jumps(const Stmt &statement, bool is_in_switch) {
        if (isa<ContinueStmt>(statement) || (isa<BreakStmt>(statement) && !is_in_switch))
            diagnostics_.report(statement.getBeginLoc(), Diagnostic::PipelineJump,
                                {isa<BreakStmt>(statement) ? "break" : "continue"});
        if (const auto *loop = dyn_cast<ForStmt>(&statement); loop && loop->getInit())
            check_jumps(*loop->getInit(), is_in_switch);
        if (isa<ForStmt, WhileStmt, DoStmt>(statement)) return;
        for (const Stmt *part : statement.children())
            if (part) check_jumps(*part, is_in_switch || isa<SwitchStmt>(statement));
    }

    void note_uses(const Stmt &statement) {
        if (const DeclRefExpr *target = assigned_by(statement)) note_use(*target, true);
        if (const auto *name = dyn_cast<DeclRefExpr>(&statement)) note_use(*name, false);
        if (const auto *call = dyn_cast<CallExpr>(&statement)) note_addresses(*call);
        if (const auto *label = dyn_cast<LabelStmt>(&statement)) labels_[label->getDecl()] = part_;
        if (const auto *jump = dyn_cast<GotoStmt>(&statement)) gotos_.emplace_back(jump, part_);
        if (!isa<UnaryExprOrTypeTraitExpr>(statement))
            for_each_part(statement, [this](const Stmt &part) { note_uses(part); });
    }

    /// A kernel is given an address only for a result.
    void note_addresses(const CallExpr &call) {
        const FunctionDecl *callee = call.getDirectCallee();
        for (const Expr *argument : call.arguments()) {
            const auto *address = dyn_cast<UnaryOperator>(argument->IgnoreParenImpCasts());
            const DeclRefExpr *name =
                address && address->getOpcode() == UO_AddrOf ? variable_of(address->getSubExpr()) : nullptr;
            if (name && callee && names_.is_kernel(callee))
                note_use(*name, true);
            else if (name && part_ == 0 && name->getType()->isArithmeticType() && !name->getType().isConstQualified())
                lent_.insert(cast<ValueDecl>(name->getDecl()->getCanonicalDecl()));
        }
    }

    void note_use(const DeclRefExpr &name, bool assigns) {
        const auto *variable = dyn_cast<VarDecl>(name.getDecl());
        if (!variable || (variable->hasLocalStorage() && loop_.Encloses(variable->getDeclContext()))) return;
        shared_[variable->getCanonicalDecl()].push_back({name.getLocation(), part_, is_wide_, assigns});
    }

    const Names &names_;
    Diagnostics &diagnostics_;
    const CapturedDecl &loop_;
    int part_ = 0;
    bool is_wide_ = false;
    llvm::DenseMap<const LabelDecl *, int> labels_; ///< and their parts
    std::vector<std::pair<const GotoStmt *, int>> gotos_;
    llvm::DenseSet<const ValueDecl *> lent_; ///< numbers whose addresses the source takes
    llvm::MapVector<const VarDecl *, std::vector<Use>> shared_;
};

/// Such as past the making of a stream. Clang does so only for functions.
void check_scopes_of_jumps(Sema &sema, CapturedStmt &pipeline) {
    if (sema.getDiagnostics().hasErrorOccurred()) return;
    sema.PushFunctionScope();
    sema.DiagnoseInvalidJumps(pipeline.getCapturedStmt());
    sema.PopFunctionScopeInfo();
}

const VarDecl *find_uncopyable(const DeclStmt &declared) {
    for (const Decl *declaration : declared.decls())
        if (const auto *variable = dyn_cast<VarDecl>(declaration);
            variable && (variable->getType()->isVariablyModifiedType() || variable->hasAttr<CleanupAttr>()))
            return variable;
    return nullptr;
}

/// Makes the arguments of `call` those among `declared` that each worker has for itself.
void pass_variables(Context &context, const DeclStmt *declared, CallExpr &call) {
    const Tree tree(context, call.getBeginLoc());
    const QualType type = context.types.prelude_struct("SpratVariable");
    std::vector<Expr *> variables;
    for (Decl *declaration : declared ? llvm::to_vector(declared->decls()) : llvm::SmallVector<Decl *>())
        if (auto *variable = dyn_cast<VarDecl>(declaration); variable && variable->hasLocalStorage())
            variables.push_back(tree.list(
                type, {tree.as(context.ast.VoidPtrTy, tree.address(variable)), tree.size_of(variable->getType())}));
    call.setArg(0, tree.integer(std::ssize(variables), context.ast.IntTy));
    if (!variables.empty()) call.setArg(1, tree.as(call.getArg(1)->getType(), tree.array(type, variables)));
}

} // namespace

void lower_pipeline(Context &context, CapturedStmt &pipeline) {
    // After an error of Clang's, any part may be missing.
    const auto parts = pipeline.getCapturedStmt()->children();
    const auto loop = llvm::find_if(parts, [](const Stmt *part) { return isa<ForStmt, WhileStmt>(part); });
    if (loop == parts.end()) return;
    const auto *counted = dyn_cast<ForStmt>(*loop);
    auto *body = dyn_cast<CompoundStmt>(counted ? cast<ForStmt>(*loop)->getBody() : cast<WhileStmt>(*loop)->getBody());
    CallExpr *next = body && body->size() == 2 ? call_within(body->body_back(), "sprat_pipeline_next") : nullptr;
    if (!next) return;
    const auto *declared = counted ? dyn_cast_or_null<DeclStmt>(counted->getInit()) : nullptr;
    if (const VarDecl *variable = declared ? find_uncopyable(*declared) : nullptr)
        return void(context.diagnostics.report(variable->getLocation(), Diagnostic::PipelineVariable));
    check_scopes_of_jumps(context.sema, pipeline);
    pass_variables(context, declared, *next);

    Checker checker(context, *pipeline.getCapturedDecl());
    for (const Stmt *part : loop->children())
        if (part && part != body) checker.visit(*part);
    for (Stmt *statement : body->body_front()->children()) {
        if (CallExpr *gate = as_call_to(statement, "sprat_pipeline_stage")) {
            checker.begin_stage(gate->getArg(0)->EvaluateKnownConstInt(context.ast) != 0);
            pass_variables(context, declared, *gate);
        } else {
            checker.visit(*statement);
        }
    }
    checker.finish();
}

} // namespace sprat::frontend
