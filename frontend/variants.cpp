#include "frontend/variants.h"

#include "ir/printer.h"

namespace sprat::frontend {

using grammar::Index;

std::optional<Edits::Tokens> VariantRewriter::rewrite(const grammar::Variant &variant,
                                                      const grammar::KernelHead &kernel,
                                                      clang::IdentifierInfo *body_name,
                                                      const std::function<bool()> &has_cuda) {
    variant_ = &variant;
    kernel_ = &kernel;
    body_name_ = body_name;
    const std::string processor = text(variant.processor);
    if (processor != "cpu" && processor != "cuda")
        return fail(variant.processor, Diagnostic::VariantProcessor, {processor});
    for (const grammar::Parameter &parameter : kernel.parameters)
        if (parameter.mode > grammar::Mode::Gather)
            return fail(variant.kernel, Diagnostic::VariantMode, {text(kernel.name), text(parameter.tokens.begin)});
    const std::optional<Tokens> applies = variant.condition.empty() ? Tokens() : condition();
    if (!applies) return std::nullopt;
    const bool is_cuda = processor == "cuda";
    return runner(is_cuda) + *applies + record(is_cuda, !is_cuda || has_cuda());
}

Edits::Tokens VariantRewriter::runner(bool is_cuda) {
    Tokens body, arguments = make("( __sprat_context");
    for (unsigned index = 0; index < kernel_->parameters.size(); ++index) {
        const Tokens name = make("__sprat_argument_" + std::to_string(index));
        body = body + take_argument(index, name);
        arguments = arguments + make(",") + name;
    }
    const clang::Token function =
        names_.ask(text(variant_->function), here(), question::Implementation{body_name_, is_cuda});
    return make("static __attribute__ ( ( __unused__ ) ) int " + own("run") +
                " ( const SpratContext * __sprat_context , const void * const * __sprat_next ) {") +
           body + make("return") + Tokens{function} + arguments + make(") ; }");
}

std::optional<Edits::Tokens> VariantRewriter::condition() {
    Tokens body;
    for (unsigned index = 0; index < kernel_->parameters.size(); ++index) {
        // A stream is hidden, since only its extents may be asked for.
        const grammar::Parameter &parameter = kernel_->parameters[index];
        const std::optional<Index> name = parameter.type ? std::nullopt : name_of(parameter);
        body = body + take_argument(index, make(name ? text(*name) : "__sprat_argument_" + std::to_string(index)));
    }
    Edits edits;
    const auto [begin, end] = variant_->condition;
    for (const grammar::Call &call : variant_->extents) {
        const std::optional<Tokens> start = extent(call);
        if (!start) return std::nullopt;
        edits.replace({call.name - begin, call.arguments.back().begin - begin}, *start);
    }
    return make("static int " + own("applies") + " ( const void * const * __sprat_next ) {") + body +
           make("return ! ! (") + edits.apply(copy({begin, end})) + make(") ; }");
}

/// What stands for a call of extentof, up to its dimension.
std::optional<Edits::Tokens> VariantRewriter::extent(const grammar::Call &call) {
    if (call.arguments.empty() || call.arguments.size() > 2)
        return fail(call.name, Diagnostic::CallSyntax, {"extentof", "dimension", " or extentof(stream, dimension)"});
    const bool is_of_domain = call.arguments.size() == 1;
    if (is_of_domain && text(kernel_->kind) == "task")
        return fail(call.name, Diagnostic::TaskDomain, {text(kernel_->name)});

    grammar::Range stream = call.arguments.front();
    while (stream.size() > 2 && text(stream.begin) == "(") stream = {stream.begin + 1, stream.end - 1};
    const auto is_meant = [&](const grammar::Parameter &parameter) {
        if (!parameter.type) return false;
        if (is_of_domain) return parameter.mode != grammar::Mode::Gather;
        const std::optional<Index> name = name_of(parameter);
        return name && stream.size() == 1 && text(*name) == text(stream.begin);
    };
    const auto found = std::ranges::find_if(kernel_->parameters, is_meant);
    if (found == kernel_->parameters.end()) return fail(stream.begin, Diagnostic::ExtentOfWhat);
    const std::string index = std::to_string(found - kernel_->parameters.begin());
    return make_tokens("__sprat_extent ( & __sprat_argument_" + index + " ,", tokens_[call.name].getLocation(),
                       preprocessor_);
}

Edits::Tokens VariantRewriter::record(bool is_cuda, bool is_built) {
    const bool is_tuned = !variant_->tunes.empty();
    const std::string tunes = own("tunes");
    std::string spelling;
    for (Index index = variant_->tokens.begin; index < variant_->tokens.end; ++index) spelling += text(index) + " ";
    const clang::PresumedLoc place = presumed(preprocessor_.getSourceManager(), here());
    const clang::Token kernel =
        names_.ask(text(variant_->kernel), tokens_[variant_->kernel].getLocation(), question::Description{body_name_});
    return (is_tuned ? make("static const long " + tunes + " [ ] = {") + copy(variant_->tunes) + make("} ;")
                     : Tokens()) +
           make("static SpratVariant " + own("variant") + " = { &") + Tokens{kernel} + make(",") +
           quoted(text(variant_->function)) + make(", {") + quoted(place.getFilename()) +
           make(", " + std::to_string(place.getLine()) + " } , " + (is_cuda ? "1" : "0") + " , " +
                (is_built ? own("run") : "0") + " , " + (variant_->condition.empty() ? "0" : own("applies")) + " , " +
                (is_tuned ? "sizeof " + tunes + " / sizeof * " + tunes + " , " + tunes : "0 , 0") + " ,") +
           quoted(spelling) + make(", 0 , 0 } ;") +
           make("static __attribute__ ( ( __constructor__ ( 101 ) ) ) void " + own("add") +
                " ( void ) { sprat_add_variant ( & " + own("variant") + " ) ; }");
}

Edits::Tokens VariantRewriter::take_argument(unsigned index, const Tokens &name) {
    const Tokens type{make("const").front(), names_.ask("__sprat_type_" + std::to_string(index), here(),
                                                        question::VariantParameter{body_name_, index})};
    return type + name + make("__attribute__ ( ( __unused__ ) ) = * (") + type + make("* ) * __sprat_next ++ ;");
}

/// In a value's declaration it is the last word, unless that is needed for the type.
std::optional<Index> VariantRewriter::name_of(const grammar::Parameter &parameter) const {
    const auto [begin, end] = parameter.declaration;
    if (begin == end || tokens_[end - 1].isNot(clang::tok::identifier)) return std::nullopt;
    using namespace clang::tok;
    const bool has_type = std::any_of(&tokens_[begin], &tokens_[end - 1], [](const clang::Token &word) {
        return !word.isOneOf(kw_const, kw_register, kw_struct, kw_enum);
    });
    return parameter.type || has_type ? std::optional(end - 1) : std::nullopt;
}

std::string VariantRewriter::own(std::string_view what) const {
    return "__sprat_" + std::string(what) + "_" + std::to_string(variant_->function);
}

Edits::Tokens VariantRewriter::quoted(std::string_view words) const {
    return {make_literal(clang::tok::string_literal, ir::quoted(words), here(), preprocessor_)};
}

std::nullopt_t VariantRewriter::fail(Index token, Diagnostic diagnostic, const Arguments &arguments) {
    diagnostics_.report(tokens_[token].getLocation(), diagnostic, arguments);
    return std::nullopt;
}

} // namespace sprat::frontend
