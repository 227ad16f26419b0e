#include "frontend/host/sequences.h"

#include "frontend/host/pipelines.h"

#include <llvm/ADT/FoldingSet.h>

namespace sprat::frontend {
namespace {

using namespace clang;
using grammar::StreamCall;

const ValueDecl *named_by(const Expr *expression) {
    const auto *name = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
    return name ? name->getDecl() : nullptr;
}

bool any_within(const Stmt &whole, llvm::function_ref<bool(const Stmt &)> matches) {
    return matches(whole) ||
           llvm::any_of(whole.children(), [&](const Stmt *part) { return part && any_within(*part, matches); });
}

/// Whether a statement holds a jump out of itself.
bool may_leave(const Stmt &statement, bool holds_break, bool holds_continue) {
    if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt>(statement)) return true;
    if (isa<BreakStmt>(statement)) return !holds_break;
    if (isa<ContinueStmt>(statement)) return !holds_continue;
    if (const auto *name = dyn_cast<DeclRefExpr>(&statement); name && name->getDecl()->getIdentifier())
        return name->getDecl()->getName().contains("longjmp") || name->getDecl()->getName() == "pthread_exit";
    const bool loops = isa<ForStmt, WhileStmt, DoStmt>(statement);
    return llvm::any_of(statement.children(), [&](const Stmt *part) {
        return part && may_leave(*part, holds_break || loops || isa<SwitchStmt>(statement), holds_continue || loops);
    });
}

class Finder {
public:
    Finder(Context &context, Signatures &signatures, Sequences &sequences)
        : context_(context), signatures_(signatures), sequences_(sequences), first_(sequences.found.size()) {}

    void run(const Stmt &body) {
        visit(body);
        for (std::size_t i = first_; i < sequences_.found.size(); ++i) mark(sequences_.found[i]);
    }

private:
    /// A variable that is given a new stream where it is declared.
    struct Local {
        const CallExpr *wrap = nullptr;
        bool is_assigned = false;
        bool is_temporary = true; ///< Only sequences use its data, and each overwrites it before reading it
    };

    std::optional<StreamCall> stream_call(const Stmt &statement) const {
        const auto *call = dyn_cast<CallExpr>(&statement);
        return call ? context_.names.stream_call(named_by(call->getCallee())) : std::nullopt;
    }

    bool ignores_data(const Stmt &statement) const {
        const std::optional<StreamCall> kind = stream_call(statement);
        return kind == StreamCall::Free || kind == StreamCall::Rank || kind == StreamCall::Extent ||
               kind == StreamCall::Length;
    }

    bool is_handle(QualType type) const { return !type.isNull() && !context_.types.element_of(type).isNull(); }

    /// Null unless the statement is a well-formed kernel call whose arguments hold no statements of their own.
    const Signature *kernel_called_by(const Stmt &statement) {
        const auto *call = dyn_cast<CallExpr>(&statement);
        const ValueDecl *callee = call && !call->containsErrors() ? named_by(call->getCallee()) : nullptr;
        if (!callee || !context_.names.is_kernel(callee)) return nullptr;
        const auto is_nested = [&](const Stmt &part) {
            const auto *name = dyn_cast<DeclRefExpr>(&part);
            return isa<StmtExpr>(part) || (name && name != call->getCallee()->IgnoreParenImpCasts() &&
                                           context_.names.is_kernel(name->getDecl()));
        };
        const Signature *signature = signatures_.called(callee->getName().str(), call->getBeginLoc());
        const bool fits = signature && signature->parameters.size() == call->getNumArgs();
        return fits && !any_within(statement, is_nested) ? signature : nullptr;
    }

    /// Whether a statement can stand between two calls of a sequence.
    bool is_aside(const Stmt &statement) const {
        if (isa<LabelStmt, SwitchCase, CapturedStmt>(statement) || stream_call(statement) == StreamCall::Sync)
            return false;
        if (ignores_data(statement) && named_by(cast<CallExpr>(statement).getArg(0))) return true;
        if (const auto *name = dyn_cast<DeclRefExpr>(&statement))
            return !context_.names.is_kernel(name->getDecl()) &&
                   (!is_handle(name->getType()) || is_owner(name->getDecl()));
        return llvm::all_of(statement.children(), [&](const Stmt *part) { return !part || is_aside(*part); });
    }

    /// The hidden variable that frees a declared stream.
    static bool is_owner(const ValueDecl *variable) {
        return variable && variable->getIdentifier() && variable->getName().starts_with("__sprat_owner");
    }

    void visit(const Stmt &statement) {
        if (const auto *block = dyn_cast<CompoundStmt>(&statement)) return visit_block(*block);
        if (const Signature *signature = kernel_called_by(statement)) {
            sequences_.found.emplace_back();
            return add_call(cast<CallExpr>(statement), *signature, sequences_.found.size() - 1);
        }
        if (const auto *declaration = dyn_cast<DeclStmt>(&statement)) note_variables(*declaration);
        if (const auto *name = dyn_cast<DeclRefExpr>(&statement)) note_use(name->getDecl(), true);

        // Reading a handle takes a cast, so a bare name may be assigned or have its address taken.
        const auto *read = dyn_cast<ImplicitCastExpr>(&statement);
        if (const ValueDecl *variable = read ? named_by(read) : nullptr) return note_use(variable, false);
        const ValueDecl *subject = ignores_data(statement) ? named_by(cast<CallExpr>(statement).getArg(0)) : nullptr;
        for_each_part(statement, [&](const Stmt &part) {
            if (!subject || &part != cast<CallExpr>(statement).getArg(0)) visit(part);
        });
    }

    void visit_block(const CompoundStmt &block) {
        std::optional<std::size_t> sequence;
        for (const Stmt *statement : block.body()) {
            if (const Signature *signature = kernel_called_by(*statement)) {
                if (!sequence) sequences_.found.emplace_back();
                sequence = sequence.value_or(sequences_.found.size() - 1);
                add_call(cast<CallExpr>(*statement), *signature, *sequence);
                continue;
            }
            if (sequence && !is_aside(*statement)) sequence.reset();
            visit(*statement);
        }
        find_freed_wraps(block);
    }

    /// A call on borrowed memory may be left in the queue only if no path skips the stream's streamFree.
    void find_freed_wraps(const CompoundStmt &block) {
        std::set<const ValueDecl *> open;
        for (const Stmt *statement : block.body()) {
            if (may_leave(*statement, false, false)) open.clear();
            if (const auto *declaration = dyn_cast<DeclStmt>(statement))
                for (const Decl *declared : declaration->decls()) open.insert(dyn_cast<ValueDecl>(declared));
            if (stream_call(*statement) != StreamCall::Free) continue;
            const auto local = locals_.find(named_by(cast<CallExpr>(statement)->getArg(0)));
            if (local != locals_.end() && local->second.wrap && !local->second.is_assigned &&
                open.contains(local->first))
                sequences_.freed_wraps.insert(local->second.wrap);
        }
    }

    void note_variables(const DeclStmt &declaration) {
        for (const Decl *declared : declaration.decls()) {
            const auto *variable = dyn_cast<VarDecl>(declared);
            if (!variable || !variable->hasLocalStorage() || !variable->getInit() || variable->hasAttrs()) continue;
            const Expr *value = variable->getInit()->IgnoreParenImpCasts();
            if (is_owner(named_by(value)) || stream_call(*value) == StreamCall::Alloc) locals_[variable] = {};
            if (stream_call(*value) == StreamCall::Wrap)
                locals_[variable] = {.wrap = cast<CallExpr>(value), .is_temporary = false};
        }
    }

    /// Of a variable, anywhere but as an argument of a sequence.
    void note_use(const ValueDecl *variable, bool may_assign) {
        const auto local = locals_.find(variable);
        if (local == locals_.end()) return;
        local->second.is_temporary = false;
        local->second.is_assigned = local->second.is_assigned || may_assign;
    }

    int number_of(const Expr &stream) {
        llvm::FoldingSetNodeID spelling;
        if (stream.HasSideEffects(context_.ast, false))
            spelling.AddPointer(&stream);
        else
            spell(stream, spelling);
        return numbers_.try_emplace(spelling, static_cast<int>(numbers_.size())).first->second;
    }

    /// Each use of a stream call has a declaration of its own, so Clang's profile would tell equal views apart.
    void spell(const Expr &expression, llvm::FoldingSetNodeID &spelling) const {
        const Expr &bare = *expression.IgnoreParenImpCasts();
        const std::optional<StreamCall> kind = stream_call(bare);
        if (!kind) return bare.Profile(spelling, context_.ast, true);
        spelling.AddInteger(static_cast<int>(*kind));
        for (const Expr *argument : cast<CallExpr>(bare).arguments()) spell(*argument, spelling);
    }

    void add_call(const CallExpr &call, const Signature &signature, std::size_t index) {
        const PresumedLoc place = presumed(context_.ast.getSourceManager(), call.getBeginLoc());
        ir::CallSite site{
            signature.kernel.name,
            {std::make_shared<const std::string>(place.getFilename()), static_cast<int>(place.getLine())}};
        std::set<int> &written = written_[index];
        std::vector<int> overwritten;
        for (unsigned i = 0; i < call.getNumArgs(); ++i) {
            const Expr &argument = *call.getArg(i);
            const ir::Parameter &parameter = signature.kernel.parameters[i];
            ir::CallSite::Argument &noted = site.arguments.emplace_back();
            if (is_handle(argument.getType()))
                noted.stream = number_of(argument);
            else if (parameter.mode == ir::Mode::Reduce)
                noted.is_awaited = !argument.isNullPointerConstant(context_.ast, Expr::NPC_NeverValueDependent);

            const auto local = locals_.find(named_by(&argument));
            if (local == locals_.end() || !noted.stream) {
                visit(argument);
                continue;
            }
            variables_[*noted.stream] = local->first;
            if (parameter.mode == ir::Mode::Out) overwritten.push_back(*noted.stream);
            if (parameter.mode != ir::Mode::Out && parameter.element && !written.contains(*noted.stream))
                local->second.is_temporary = false;
        }
        written.insert(overwritten.begin(), overwritten.end());
        sequences_.calls[&call] = {index, sequences_.found[index].size()};
        sequences_.found[index].push_back(std::move(site));
    }

    /// Once the whole function has been seen.
    void mark(ir::Sequence &sequence) const {
        std::set<int> used_later;
        for (ir::CallSite &call : llvm::reverse(sequence)) {
            for (ir::CallSite::Argument &argument : call.arguments) {
                const auto variable = argument.stream ? variables_.find(*argument.stream) : variables_.end();
                if (variable == variables_.end()) continue;
                const Local &local = locals_.at(variable->second);
                argument.is_fixed = !local.is_assigned;
                argument.is_last_use = local.is_temporary && !used_later.contains(*argument.stream);
            }
            for (const ir::CallSite::Argument &argument : call.arguments)
                if (argument.stream) used_later.insert(*argument.stream);
        }
    }

    Context &context_;
    Signatures &signatures_;
    Sequences &sequences_;
    std::size_t first_;
    std::map<const ValueDecl *, Local> locals_;
    std::map<llvm::FoldingSetNodeID, int> numbers_;
    std::map<int, const ValueDecl *> variables_;   ///< The locals among those numbers
    std::map<std::size_t, std::set<int>> written_; ///< Those that each sequence has overwritten so far
};

} // namespace

void find_sequences(Context &context, Signatures &signatures, const Stmt &body, Sequences &sequences) {
    Finder(context, signatures, sequences).run(body);
}

} // namespace sprat::frontend
