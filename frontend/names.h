// Tokens cannot see through typedefs or scopes, so the rewriter leaves such matters open. It puts a *question*
// in the token stream: a name that nothing declares. When the parser looks that up, with all the declarations
// before it known, Names answers with a declaration made to suit.
//
// A question is spelled as the user wrote it but comes from an identifier table of its own, so it clashes with
// nothing, and Clang's messages still show the user's words.
#pragma once

#include "frontend/diagnostics.h"
#include "frontend/types.h"
#include "grammar/effect_calls.h"
#include "grammar/stream_calls.h"
#include "ir/kernel.h"

#include <clang/Sema/ExternalSemaSource.h>

namespace sprat::frontend {

using Words = std::vector<clang::Token>;

struct GatherSubscript {
    bool absolute;
    bool has_plus; ///< s[+i], with which the user says that an offset is meant
};

/// What `s` stands for in `s[i][[j]]`.
struct GatherUse {
    const clang::ParmVarDecl *parameter;
    std::vector<GatherSubscript> subscripts;
};

namespace question {
/// stream<T>. Each of `type_names` is a declarator's name and the word after it, which must name a type.
struct Handle {
    Words element;
    std::vector<std::pair<clang::Token, clang::Token>> type_names;
};
/// A stream parameter's type inside a body: T. For a gather, `edges` is set.
struct Element {
    Words element;
    std::optional<std::vector<ir::EdgeRule>> edges;
    bool is_scatter = false;
};
/// A stream call: a function that takes anything and has the right result. The host pass checks its arguments.
struct Call {
    grammar::StreamCall call;
    Words element;
    std::vector<Words> inner_elements; ///< The element types written inside its first argument
};
/// The type of a kernel's name, likewise a function that takes anything.
struct Callable {
    bool appends;
};
/// indexof or extentof.
struct Position {};
/// push, or an atomic, whose result has the type of its first argument.
struct Effect {
    grammar::EffectCall call;
};
/// A subscripted name. For a gather or a scatter the answer is a pointer with as many levels as there are subscripts.
struct Subscripted {
    std::vector<GatherSubscript> subscripts;
};
/// The type in which a variant takes one of its kernel's parameters. `kernel` names the function that has its body.
struct VariantParameter {
    clang::IdentifierInfo *kernel;
    unsigned index;
};
/// The function of a variant, which need not have been declared.
struct Implementation {
    clang::IdentifierInfo *kernel;
    bool is_cuda;
};
/// What the runtime knows a kernel by. It is declared once the kernel's symbol is settled.
struct Description {
    clang::IdentifierInfo *kernel;
};
} // namespace question

using Question = std::variant<question::Handle, question::Element, question::Call, question::Callable,
                              question::Position, question::Effect, question::Subscripted, question::VariantParameter,
                              question::Implementation, question::Description>;

class Names final : public clang::ExternalSemaSource {
public:
    Names(clang::Sema &sema, Types &types, Diagnostics &diagnostics)
        : sema_(sema), ast_(sema.Context), types_(types), diagnostics_(diagnostics) {}

    /// The token that asks a question.
    clang::Token ask(llvm::StringRef spelling, clang::SourceLocation at, Question question);

    bool LookupUnqualified(clang::LookupResult &result, clang::Scope *scope) override;

    // What the answers mean, for those who read the tree.
    std::optional<grammar::StreamCall> stream_call(const clang::Decl *function) const;
    bool is_kernel(const clang::Decl *function) const;
    bool is_position(const clang::Decl *function) const { return positions_.contains(function); }
    std::optional<grammar::EffectCall> effect_call(const clang::Decl *function) const;
    const GatherUse *gather_use(const clang::Decl *variable) const;
    /// A gather's edge rules as written, or null for another kind of parameter.
    const std::vector<ir::EdgeRule> *gather_edges(const clang::ParmVarDecl &parameter) const;
    bool takes_gather(const clang::Decl *function) const;

    /// A function that has been named as a variant.
    struct Variant {
        const clang::FunctionDecl *function, *kernel;
        clang::SourceLocation at;
        bool is_cuda;
    };
    const std::vector<Variant> &variants() const { return variants_; }

    /// Gives the variable that describes a kernel, or null if the kernel had an error.
    std::function<clang::VarDecl *(const std::string &kernel, clang::SourceLocation at)> describe;

private:
    struct Asking {
        clang::IdentifierInfo *name;
        clang::SourceLocation at;
        clang::Scope *scope;
    };
    using Answer = std::vector<clang::NamedDecl *>;

    Answer answer(const question::Handle &handle, const Asking &asking);
    Answer answer(const question::Element &element, const Asking &asking);
    Answer answer(const question::Call &call, const Asking &asking);
    Answer answer(const question::Callable &callable, const Asking &asking);
    Answer answer(const question::Position &position, const Asking &asking);
    Answer answer(const question::Effect &effect, const Asking &asking);
    Answer answer(const question::Subscripted &subscripted, const Asking &asking);
    Answer answer(const question::VariantParameter &parameter, const Asking &asking);
    Answer answer(const question::Implementation &implementation, const Asking &asking);
    Answer answer(const question::Description &description, const Asking &asking);

    const clang::FunctionDecl *kernel_function(clang::IdentifierInfo *name) const;
    clang::QualType type_for_variant(const clang::ParmVarDecl &parameter) const;

    clang::QualType element_type(const Words &words, clang::Scope *scope);
    clang::QualType named_type(const Words &words, clang::Scope *scope);
    clang::NamedDecl *look_up(llvm::StringRef name, clang::Scope *scope,
                              clang::Sema::LookupNameKind kind = clang::Sema::LookupOrdinaryName);
    clang::QualType variadic(clang::QualType result, llvm::ArrayRef<clang::QualType> parameters = {}) const;
    clang::FunctionDecl *function(const Asking &asking, clang::QualType type);

    clang::Sema &sema_;
    clang::ASTContext &ast_;
    Types &types_;
    Diagnostics &diagnostics_;
    clang::IdentifierTable identifiers_;
    std::map<std::pair<const clang::IdentifierInfo *, clang::SourceLocation>, Question> questions_;
    std::map<std::pair<const clang::IdentifierInfo *, clang::SourceLocation>, Answer> answers_;

    std::array<clang::TypedefDecl *, 2> callables_{}; ///< Without a count, and with one
    std::map<const clang::Decl *, grammar::StreamCall> stream_calls_;
    std::set<const clang::Decl *> positions_;
    std::map<const clang::Decl *, grammar::EffectCall> effect_calls_;
    std::map<const clang::Decl *, GatherUse> gather_uses_;
    std::map<clang::SourceLocation, question::Element> stream_parameters_; ///< By the place of their type
    std::vector<Variant> variants_;
};

std::string spelling(const Words &words);

} // namespace sprat::frontend
