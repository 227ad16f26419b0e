#include "frontend/rewrite.h"

#include "frontend/pipelines.h"
#include "frontend/symbol.h"
#include "frontend/variants.h"

namespace sprat::frontend {
namespace {

using grammar::Index;
using grammar::Range;
using Tokens = Edits::Tokens;

constexpr const char *unused = "__attribute__ ( ( __unused__ ) )";

Range only(Index index) { return {index, index + 1}; }

ir::Mode mode_of(grammar::Mode mode) {
    switch (mode) {
    case grammar::Mode::In: return ir::Mode::In;
    case grammar::Mode::Out: return ir::Mode::Out;
    case grammar::Mode::InOut: return ir::Mode::InOut;
    case grammar::Mode::Gather: return ir::Mode::Gather;
    case grammar::Mode::Reduce: return ir::Mode::Reduce;
    case grammar::Mode::Scan: return ir::Mode::Scan;
    case grammar::Mode::Scatter: return ir::Mode::Scatter;
    case grammar::Mode::Append: return ir::Mode::Append;
    default: return ir::Mode::Value;
    }
}

bool has_right_arity(const grammar::StreamCallForm &form, std::size_t count) {
    if (form.per_dimension == 0) return count >= form.fixed && count <= form.fixed + form.optional;
    if (count <= form.fixed || (count - form.fixed) % form.per_dimension != 0) return false;
    return (count - form.fixed) / form.per_dimension <= grammar::max_rank;
}

class Rewriter {
public:
    Rewriter(const Tokens &tokens, clang::Preprocessor &preprocessor, clang::IdentifierTable &body_names, Names &names,
             Diagnostics &diagnostics)
        : tokens_(tokens), preprocessor_(preprocessor), body_names_(body_names), names_(names),
          diagnostics_(diagnostics),
          syntax_(grammar::find_constructs(for_grammar(tokens, preprocessor.getSourceManager()))) {}

    std::optional<Rewritten> run(const std::function<bool()> &has_cuda) && {
        for (const grammar::Mistake &mistake : syntax_.mistakes) report(mistake);
        index_types();
        for (const grammar::StreamType &type : syntax_.types) stream_type(type);
        for (const grammar::ShapedDeclarator &declarator : syntax_.streams) stream(declarator);
        for (const grammar::Call &call : syntax_.stream_calls) stream_call(call);
        for (const grammar::KernelHead &head : syntax_.kernels) kernel(head);
        for (const grammar::Parameter &gather : syntax_.helper_gathers) stream_parameter(gather);
        for (const grammar::GatherRead &read : syntax_.gather_reads) gather_read(read);
        for (const grammar::Call &call : syntax_.position_calls) position_call(call);
        for (const grammar::Call &call : syntax_.effect_calls) effect_call(call);
        Tokens at_end;
        for (const grammar::Variant &declared : syntax_.variants)
            llvm::append_range(at_end, variant(declared, has_cuda));
        if (has_failed_) return std::nullopt;
        for (const grammar::Pipeline &pipeline : llvm::reverse(syntax_.pipelines))
            rewrite_pipeline(pipeline, tokens_, preprocessor_, edits_);
        Tokens rewritten = edits_.apply(tokens_);
        rewritten.insert(rewritten.end() - 1, at_end.begin(), at_end.end());
        return Rewritten{std::move(rewritten), std::move(heads_)};
    }

private:
    // ---- Streams ----

    void index_types() {
        for (const grammar::StreamType &type : syntax_.types) elements_.emplace(type.tokens.begin, type.element);
        for (const grammar::Call &call : syntax_.stream_calls)
            if (call.element) elements_.emplace(call.name, *call.element);
        for (const grammar::ShapedDeclarator &declarator : syntax_.doubtful_functions)
            type_names_[declarator.type.tokens.begin].emplace_back(tokens_[declarator.name],
                                                                   tokens_[declarator.extents.front().begin]);
    }

    void stream_type(const grammar::StreamType &type) {
        const Words element = copy(type.element);
        const question::Handle handle{element, type_names_[type.tokens.begin]};
        edits_.replace(type.tokens, {names_.ask("stream<" + spelling(element) + ">", at(type.tokens.begin), handle)});
    }

    /// A hidden owner frees the stream, since the user's own variable may be assigned another.
    void stream(const grammar::ShapedDeclarator &declarator) {
        const Index name = declarator.name;
        if (declarator.extents.size() > grammar::max_rank)
            fail(name, Diagnostic::StreamRank, {text(name), std::to_string(declarator.extents.size())});
        const std::string owner = "__sprat_owner_" + std::to_string(name);
        const question::Call declare{grammar::StreamCall::Declare, copy(declarator.type.element)};
        edits_.replace(only(name),
                       make(owner + " __attribute__ ( ( __cleanup__ ( __sprat_leave ) , __nodebug__ ) ) = (", name) +
                           ask(name, declare));
        edits_.replace(only(declarator.close), copy(only(declarator.close)) + make(") ,", declarator.close) +
                                                   copy(only(name)) + make("= " + owner, name));
        diagnostics_.add_stream(at(name), text(name));
    }

    /// The parentheses give a call with a value a parent in which the host pass can replace it, even where it
    /// is the length of an array.
    void stream_call(const grammar::Call &call) {
        const grammar::StreamCallForm &form = *grammar::find_stream_call(text(call.name));
        if (!has_right_arity(form, call.arguments.size())) return report({grammar::MistakeKind::CallSyntax, call.name});
        question::Call question{form.call};
        if (call.element) {
            question.element = copy(*call.element);
            edits_.replace({call.element->begin, call.element->end + 1}, {});
        } else if (!call.arguments.empty()) {
            const Range first = call.arguments.front();
            for (auto inner = elements_.lower_bound(first.begin); inner != elements_.lower_bound(first.end); ++inner)
                question.inner_elements.push_back(copy(inner->second));
        }
        const Tokens name = ask(call.name, question);
        edits_.replace(only(call.name), form.has_value ? make("(", call.name) + name : name);
        if (form.has_value) edits_.replace(only(call.close), copy(only(call.close)) + make(")", call.close));
    }

    // ---- Kernels ----

    void kernel(const grammar::KernelHead &syntax) {
        const Index name = syntax.name;
        KernelHead head{text(syntax.kind) == "reduce", text(syntax.kind) == "task", syntax.is_static, {}};
        Tokens before;
        for (const grammar::Parameter &parameter : syntax.parameters) {
            head.parameters.push_back({mode_of(parameter.mode), {}, nullptr});
            if (parameter.type) stream_parameter(parameter);
            if (parameter.mode == grammar::Mode::Reduce)
                edits_.replace(parameter.tokens,
                               make(unused, parameter.declaration.begin) + copy(parameter.declaration));
            if (parameter.mode == grammar::Mode::Reduce || parameter.mode == grammar::Mode::Scan)
                llvm::append_range(before, reduction(parameter, head.parameters.back()));
        }
        heads_.emplace(at(name), std::move(head));

        // A kernel may have a library function's name, such as y1 or index, in a file without its header.
        tokens_[name].getIdentifierInfo()->clearBuiltinID();
        clang::Token body_name = tokens_[name];
        body_name.setIdentifierInfo(&body_names_.get(text(name)));
        const bool appends =
            std::ranges::count(syntax.parameters, grammar::Mode::Append, &grammar::Parameter::mode) > 0;
        const Tokens callable = {names_.ask("kernel", at(name), question::Callable{appends}), tokens_[name]};
        edits_.replace({syntax.tokens.begin, name + 1},
                       before + callable + make("; static " + std::string(unused) + " void", name) + Tokens{body_name});
    }

    /// Gives what must come at the end of the unit.
    Tokens variant(const grammar::Variant &declared, const std::function<bool()> &has_cuda) {
        edits_.replace(declared.tokens, {});
        const auto kernels = llvm::reverse(syntax_.kernels);
        const auto kernel = llvm::find_if(kernels, [&](const grammar::KernelHead &head) {
            return head.name < declared.kernel &&
                   tokens_[head.name].getIdentifierInfo() == tokens_[declared.kernel].getIdentifierInfo();
        });
        if (kernel == kernels.end())
            return fail(declared.kernel, Diagnostic::VariantKernel, {text(declared.kernel)}), Tokens();
        const std::optional<Tokens> code =
            VariantRewriter(tokens_, preprocessor_, names_, diagnostics_)
                .rewrite(declared, *kernel, &body_names_.get(text(declared.kernel)), has_cuda);
        has_failed_ = has_failed_ || !code;
        return code.value_or(Tokens());
    }

    void stream_parameter(const grammar::Parameter &parameter) {
        question::Element element{copy(parameter.type->element), std::nullopt,
                                  parameter.mode == grammar::Mode::Scatter};
        if (parameter.mode == grammar::Mode::Gather) element.edges = edge_rules(parameter.edges);
        const Index begin = parameter.tokens.begin;
        edits_.replace(parameter.tokens, Tokens{names_.ask(spelling(element.element), at(begin), element)} +
                                             copy(parameter.declaration) + make(unused, begin));
    }

    std::vector<ir::EdgeRule> edge_rules(const std::vector<Index> &words) {
        if (words.size() > grammar::max_rank) fail(words[grammar::max_rank], Diagnostic::TooManyEdgeRules);
        std::vector<ir::EdgeRule> rules;
        for (const Index word : words) {
            if (const auto rule = find_edge_rule(text(word)))
                rules.push_back(*rule);
            else
                fail(word, Diagnostic::UnknownEdgeRule, {text(word)});
        }
        return rules;
    }

    /// Gives what must come before the kernel: a function in which Clang checks a custom reduction's operands.
    Tokens reduction(const grammar::Parameter &parameter, KernelHead::Parameter &head) {
        const Index operation = parameter.operation;
        head.operation = text(operation);
        if (parameter.identity.empty()) return {};
        const std::string holder = "__sprat_reduction_" + std::to_string(operation);
        head.operands = preprocessor_.getIdentifierInfo(holder);
        return make("static " + std::string(unused) + " void " + holder + " ( void ) { ( void )", operation) +
               copy(only(operation)) + make("; ( void ) (", parameter.identity.begin) + copy(parameter.identity) +
               make(") ; }", parameter.identity.end);
    }

    void gather_read(const grammar::GatherRead &read) {
        question::Subscripted question;
        for (const auto &[range, absolute] : read.subscripts) {
            question.subscripts.push_back({absolute, tokens_[range.begin + 1].is(clang::tok::plus)});
            if (!absolute) continue;
            edits_.replace(only(range.begin + 1), {});
            edits_.replace(only(range.end - 2), {});
        }
        edits_.replace(only(read.name), ask(read.name, question));
    }

    void position_call(const grammar::Call &call) {
        const std::size_t most = text(call.name) == "extentof" ? 2 : 1;
        if (call.arguments.empty() || call.arguments.size() > most)
            report({grammar::MistakeKind::CallSyntax, call.name});
        edits_.replace(only(call.name), ask(call.name, question::Position{}));
    }

    void effect_call(const grammar::Call &call) {
        const grammar::EffectCallForm &form = *grammar::find_effect_call(text(call.name));
        if (call.arguments.size() != form.count || tokens_[call.arguments.front().begin].is(clang::tok::amp))
            report({grammar::MistakeKind::CallSyntax, call.name});
        edits_.replace(only(call.name), ask(call.name, question::Effect{form.call}));
    }

    // ---- Mistakes ----

    void report(grammar::Mistake mistake) {
        using enum grammar::MistakeKind;
        const Index token = mistake.token;
        switch (mistake.kind) {
        case KernelKind: return fail(token, Diagnostic::KernelKind);
        case KernelSyntax: return fail(token, Diagnostic::KernelSyntax, {text(token)});
        case KernelInBlock: return fail(token, Diagnostic::KernelInBlock);
        case ParameterSyntax: return fail(token, Diagnostic::ParameterSyntax);
        case ReduceSyntax: return fail(token, Diagnostic::ReduceSyntax);
        case ElementSyntax: return fail(token, Diagnostic::ElementSyntax, {text(token)});
        case CallSyntax: return fail(token, Diagnostic::CallSyntax, usage(text(token)));
        case SubscriptSyntax: return fail(token, Diagnostic::SubscriptSyntax, {text(token)});
        case MisplacedExtents: return fail(token, Diagnostic::MisplacedExtents, {text(token)});
        case ReservedCall: return fail(token, Diagnostic::ReservedCall, {text(token)});
        case TaskBody: return fail(token, Diagnostic::TaskBody);
        case VariantSyntax: return fail(token, Diagnostic::VariantSyntax, {text(token)});
        case VariantInBlock: return fail(token, Diagnostic::VariantInBlock);
        case PipelineBody: return fail(token, Diagnostic::PipelineBody);
        case PipelineInKernel: return fail(token, Diagnostic::PipelineInKernel);
        case PipelineJump: return fail(token, Diagnostic::PipelineJump, {text(token)});
        case PipelineEntry: return fail(token, Diagnostic::PipelineEntry);
        case StageBody: return fail(token, Diagnostic::StageBody);
        case StageSyntax: return fail(token, Diagnostic::StageSyntax, {text(token)});
        case StageMisplaced: return fail(token, Diagnostic::StageMisplaced);
        case AfterStage: return fail(token, Diagnostic::AfterStage);
        }
    }

    static Arguments usage(const std::string &name) {
        if (const auto *effect = grammar::find_effect_call(name)) return {name, std::string(effect->arguments), ""};
        const grammar::StreamCallForm *form = grammar::find_stream_call(name);
        if (!form) return {name, "dimension", name == "extentof" ? " or extentof(stream, dimension)" : ""};
        return {name, std::string(form->arguments), form->per_dimension > 0 ? ", for 1 to 4 dimensions" : ""};
    }

    void fail(Index token, Diagnostic diagnostic, const Arguments &arguments = {}) {
        diagnostics_.report(at(token), diagnostic, arguments);
        has_failed_ = true;
    }

    // ---- Tokens ----

    clang::SourceLocation at(Index index) const { return tokens_[index].getLocation(); }

    std::string text(Index index) const {
        return tokens_[index].isAnnotation() ? "#pragma" : preprocessor_.getSpelling(tokens_[index]);
    }

    Tokens copy(Range range) const { return llvm::ArrayRef(tokens_).slice(range.begin, range.size()).vec(); }
    Tokens make(llvm::StringRef words, Index place) const { return make_tokens(words, at(place), preprocessor_); }

    Tokens ask(Index name, Question question) {
        clang::Token token = names_.ask(text(name), at(name), std::move(question));
        token.setLength(tokens_[name].getLength());
        return {token};
    }

    const Tokens &tokens_;
    clang::Preprocessor &preprocessor_;
    clang::IdentifierTable &body_names_;
    Names &names_;
    Diagnostics &diagnostics_;
    grammar::Syntax syntax_;
    std::map<Index, Range> elements_; ///< Every element type that host code writes
    std::map<Index, decltype(question::Handle::type_names)> type_names_;
    Edits edits_;
    std::map<clang::SourceLocation, KernelHead> heads_;
    bool has_failed_ = false;
};

} // namespace

std::optional<Rewritten> rewrite(const Tokens &tokens, clang::Preprocessor &preprocessor,
                                 clang::IdentifierTable &body_names, Names &names, Diagnostics &diagnostics,
                                 const std::function<bool()> &has_cuda) {
    return Rewriter(tokens, preprocessor, body_names, names, diagnostics).run(has_cuda);
}

} // namespace sprat::frontend
