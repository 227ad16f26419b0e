// One pass over a translation unit, which starts the parser wherever the tokens could not be C.
#include "grammar/effect_calls.h"
#include "grammar/pipelines.h"
#include "grammar/stream_calls.h"

#include <algorithm>
#include <map>
#include <set>

namespace sprat::grammar {
namespace {

class Finder {
public:
    explicit Finder(const Tokens &tokens) : tokens_(tokens), parser_(tokens) {}

    Syntax run() && {
        for (Index index = 0; index < tokens_.size();) {
            const bool is_candidate = tokens_.is(index, Category::Name) && !tokens_[index].in_system_header &&
                                      !tokens_.is_any(index - 1, {".", "->"});
            index = is_candidate ? construct(index) : index + 1;
        }
        return std::move(syntax_);
    }

private:
    // Each of these gives the index to go on from. Constructs inside another's C text are found in their turn.

    Index construct(Index index) {
        const std::string_view word = tokens_[index].spelling;
        if (word == "stream" && tokens_.is(index + 1, "<") && could_be_stream_type(index)) return stream_type(index);
        if (word == "kernel" && starts_kernel(index)) return kernel(index);
        if (word == "gather" && starts_stream_parameter(index)) return helper_parameter(index);
        if (tokens_.is_any(index, {"scan", "scatter", "append"}) && starts_stream_parameter(index))
            return mistake(MistakeKind::ParameterSyntax, index);
        if (word == "variant" && starts_variant(index)) return variant(index);
        if (starts_pipeline(tokens_, index)) return pipeline(index);
        if (starts_stage(tokens_, index) && !stages_.contains(index) && syntax_.mistakes.empty())
            return mistake(MistakeKind::StageMisplaced, index);
        if (tokens_.is(index + 1, "(") && find_stream_call(word)) return stream_call(index);
        if (!is_in_body(index)) return index + 1;
        if ((word == "indexof" || word == "extentof") && tokens_.is(index + 1, "("))
            return body_call(index, syntax_.position_calls);
        if (starts_effect_call(index)) return body_call(index, syntax_.effect_calls);
        return stream_parameters_.contains(word) ? gather_read(index) : index + 1;
    }

    Index mistake(MistakeKind kind, Index index) {
        syntax_.mistakes.push_back({kind, index});
        return index + 1;
    }

    Index stream_type(Index index) {
        const auto type = parser_.stream_type(index);
        if (!type) return mistake(MistakeKind::ElementSyntax, parser_.failure());
        if (tokens_.is_any(index - 1, {"in", "out", "inout"}) && tokens_.is_any(index - 2, {"(", ","}))
            return mistake(MistakeKind::ParameterSyntax, index - 1) + 1;
        syntax_.types.push_back(*type);
        const Index bracket = tokens_.enclosing(index);
        if (!tokens_.is(bracket, "(") || tokens_.is(bracket - 1, "for"))
            if (const auto declarators = parser_.stream_declaration(index))
                for (const ShapedDeclarator &declarator : *declarators) shaped_declarator(declarator);
        return type->tokens.end;
    }

    void shaped_declarator(const ShapedDeclarator &declarator) {
        if (declares_function(declarator)) return;
        const Index type = declarator.type.tokens.begin, bracket = tokens_.enclosing(type);
        if (bracket == Tokens::none && tokens_.is(declarator.extents.front().begin, Category::Name))
            syntax_.doubtful_functions.push_back(declarator);
        else if (bracket == Tokens::none || opens_record(bracket) || has_storage_class(type))
            mistake(MistakeKind::MisplacedExtents, declarator.name);
        else
            syntax_.streams.push_back(declarator);
    }

    Index stream_call(Index index) {
        if (ends_specifiers(index - 1)) return mistake(MistakeKind::ReservedCall, index);
        const Range range = with_arguments(index);
        const bool takes_type = find_stream_call(tokens_[index].spelling)->takes_type();
        const auto call = takes_type ? parser_.typed_call(range) : parser_.call(range);
        if (!call) return mistake(MistakeKind::CallSyntax, index);
        syntax_.stream_calls.push_back(*call);
        return index + 1;
    }

    Index kernel(Index index) {
        const Index name = tokens_.is(index + 2, "(") ? index + 1 : index + 2;
        const Range range{first_specifier(index), with_arguments(name).end};
        if (name == index + 1 || !tokens_.is_any(index + 1, {"map", "reduce", "task"}))
            return skip(range, MistakeKind::KernelKind, index + 1);
        if (tokens_.enclosing(index) != Tokens::none) return skip(range, MistakeKind::KernelInBlock, index);
        const auto head = parser_.kernel_head(range);
        if (!head) return skip(range, MistakeKind::KernelSyntax, parser_.failure());
        if (tokens_.is(head->kind, "task") && tokens_.is(range.end, "{"))
            return skip(range, MistakeKind::TaskBody, range.end);
        for (const Parameter &parameter : head->parameters) {
            const Index first = parameter.tokens.begin;
            if (parameter.mode == Mode::Value && tokens_.is_any(first, {"reduce", "scan"}) &&
                tokens_.is(first + 1, "("))
                return skip(range, MistakeKind::ReduceSyntax, first);
            if (is_malformed(parameter)) return skip(range, MistakeKind::ParameterSyntax, first);
        }
        enter_function(range.end - 1);
        for (const Parameter &parameter : head->parameters) add_stream_parameter(parameter);
        syntax_.kernels.push_back(*head);
        return range.end;
    }

    Index variant(Index index) {
        if (tokens_.enclosing(index) != Tokens::none) return mistake(MistakeKind::VariantInBlock, index);
        std::optional<Variant> found = parser_.variant(index);
        if (!found) return mistake(MistakeKind::VariantSyntax, parser_.failure());
        for (Index inner = found->condition.begin; inner < found->condition.end; ++inner)
            if (tokens_.is(inner, "extentof") && tokens_.is(inner + 1, "(")) body_call(inner, found->extents);
        syntax_.variants.push_back(*found);
        return found->tokens.end;
    }

    Index pipeline(Index index) {
        if (is_in_body(index)) return mistake(MistakeKind::PipelineInKernel, index);
        find_pipeline(tokens_, parser_, index, syntax_);
        if (!syntax_.pipelines.empty())
            for (const Stage &stage : syntax_.pipelines.back().stages) stages_.insert(stage.head.begin);
        return index + 1;
    }

    Index skip(Range range, MistakeKind kind, Index index) { return std::max(mistake(kind, index), range.end); }

    Index helper_parameter(Index index) {
        const auto parameter = parser_.helper_parameter(index);
        if (!parameter) return mistake(MistakeKind::ParameterSyntax, index);
        if (!is_in_body(index)) { // Or else this is a prototype in a block
            enter_function(tokens_.partner(tokens_.enclosing(index)));
            add_stream_parameter(*parameter);
        }
        syntax_.helper_gathers.push_back(*parameter);
        return parameter->tokens.end;
    }

    Index body_call(Index index, std::vector<Call> &calls) {
        const auto call = parser_.call(with_arguments(index));
        if (!call) return mistake(MistakeKind::CallSyntax, index);
        calls.push_back(*call);
        return index + 1;
    }

    Index gather_read(Index index) {
        Index end = index + 1;
        for (Index left = index, right = end;;) {
            if (tokens_.is(right, "[") && tokens_.partner(right) != Tokens::none) {
                end = right = tokens_.partner(right) + 1;
            } else if (tokens_.is(right, ")") && tokens_.partner(right) == left - 1) {
                --left;
                ++right;
            } else {
                break;
            }
        }
        if (end == index + 1 || is_declarator(index)) return index + 1;
        const auto read = parser_.gather_read({index, end});
        if (!read) return mistake(MistakeKind::SubscriptSyntax, index);
        syntax_.gather_reads.push_back(*read);
        return index + 1;
    }

    bool is_in_body(Index index) const { return body_.begin <= index && index < body_.end; }

    void enter_function(Index parameters_close) {
        Index open = parameters_close + 1;
        while (tokens_.is(open, "__attribute__")) open = tokens_.partner(open + 1) + 1;
        if (open != body_.begin) stream_parameters_.clear();
        body_ = {open, tokens_.is(open, "{") ? tokens_.partner(open) : open};
    }

    void add_stream_parameter(const Parameter &parameter) {
        if (parameter.type && !parameter.declaration.empty())
            stream_parameters_.emplace(tokens_[parameter.declaration.begin].spelling, parameter.mode);
    }

    // ---- What could not be C ----

    bool is_word(Index index) const { return !tokens_.is(index, Category::Other); }
    bool is_specifier_keyword(Index index) const { return is_word(index) && !tokens_.is(index, Category::Name); }

    bool could_be_stream_type(Index index) const {
        if (is_specifier_keyword(index + 2)) return true;
        Index end = index + 2;
        while (is_word(end)) ++end;
        while (tokens_.is(end, "*")) ++end;
        return tokens_.is(end, ">");
    }

    bool starts_kernel(Index index) const {
        if (!tokens_.is(index + 1, Category::Name) && !tokens_.is(index + 1, "void")) return false;
        if (tokens_.is(index + 2, Category::Name)) return tokens_.is(index + 3, "(");
        if (!tokens_.is(index + 2, "(")) return false;
        // `kernel f(...)` is C where kernel names a type, unless a parameter has a mode.
        const Index close = std::min(tokens_.partner(index + 2), tokens_.size());
        for (Index inner = index + 3; inner < close; ++inner)
            if (tokens_.is_any(inner, {"in", "out", "inout"}) && starts_stream_parameter(inner)) return true;
        return false;
    }

    bool starts_stream_parameter(Index index) const {
        const Index type = tokens_.is(index + 1, "(") ? tokens_.partner(index + 1) + 1 : index + 1;
        return tokens_.is_any(index - 1, {"(", ","}) && tokens_.is(type, "stream") && tokens_.is(type + 1, "<");
    }

    /// CUDA's habit of passing an address is found too, so that it can be corrected.
    bool starts_effect_call(Index index) const {
        if (!tokens_.is(index + 1, "(") || !find_effect_call(tokens_[index].spelling)) return false;
        Index first = index + 2;
        while (tokens_.is_any(first, {"(", "&"})) ++first;
        const auto found = tokens_.is(first, Category::Name) ? stream_parameters_.find(tokens_[first].spelling)
                                                             : stream_parameters_.end();
        return found != stream_parameters_.end() && (found->second == Mode::Scatter || found->second == Mode::Append);
    }

    bool starts_variant(Index index) const {
        return tokens_.is(index + 1, "(") && tokens_.is(index + 2, Category::Name) && tokens_.is(index + 3, ")") &&
               tokens_.is(index + 4, Category::Name) && tokens_.is(index + 5, "=");
    }

    /// Whether what parsed as plain C holds a stream, or starts with a mode.
    bool is_malformed(const Parameter &parameter) const {
        const auto [begin, end] = parameter.declaration;
        for (Index index = begin; index < end; ++index)
            if (tokens_.is(index, "...") || (tokens_.is(index, "stream") && tokens_.is(index + 1, "<"))) return true;
        return parameter.mode == Mode::Value && end - begin > 2 &&
               tokens_.is_any(begin, {"in", "out", "inout", "gather", "reduce", "scan", "scatter", "append"});
    }

    // ---- Enough of C's declarations to tell them from expressions ----

    Range with_arguments(Index name) const {
        const Index close = tokens_.partner(name + 1);
        return {name, close == Tokens::none ? name + 2 : close + 1};
    }

    Index first_specifier(Index index) const {
        for (;;) {
            const Index open = tokens_.partner(index - 1);
            if (tokens_.is(index - 1, Category::Storage))
                index -= 1;
            else if (tokens_.is(index - 1, ")") && tokens_.is(open - 1, "__attribute__"))
                index = open - 1;
            else if (tokens_.is(index - 1, "]") && tokens_.is(open + 1, "["))
                index = open;
            else
                return index;
        }
    }

    bool has_storage_class(Index type) const {
        for (Index index = type - 1; is_specifier_keyword(index); --index)
            if (tokens_.is(index, Category::Storage) && !tokens_.is_any(index, {"auto", "register"})) return true;
        return false;
    }

    bool opens_record(Index brace) const {
        const Index keyword = tokens_.is(brace - 1, Category::Name) ? brace - 2 : brace - 1;
        return tokens_.is(brace, "{") && tokens_.is_any(keyword, {"struct", "union", "enum"});
    }

    bool starts_declaration(Index index) const {
        if (is_specifier_keyword(index) || tokens_.is_any(index, {"__attribute__", "["})) return true;
        if (tokens_.is(index, "gather") && starts_stream_parameter(index)) return true;
        if (tokens_.is(index, "stream") && tokens_.is(index + 1, "<")) return could_be_stream_type(index);
        return tokens_.is(index, Category::Name) && is_word(index + 1);
    }

    bool declares_function(const ShapedDeclarator &declarator) const {
        // In a block, whatever else follows the extents shows only that a semicolon is missing.
        const bool goes_on =
            tokens_.enclosing(declarator.name) == Tokens::none && !tokens_.is_any(declarator.close + 1, {",", ";"});
        return declarator.extents.empty() || goes_on || std::ranges::any_of(declarator.extents, [this](Range text) {
                   return starts_declaration(text.begin) || tokens_.is(text.end - 1, "*");
               });
    }

    bool ends_specifiers(Index index) const {
        const Index open = tokens_.partner(index);
        if (tokens_.is(index, "}")) return opens_record(open);
        if (tokens_.is(index, ")")) return is_specifier_keyword(open - 1) || tokens_.is(open - 1, "__attribute__");
        return is_specifier_keyword(index) || (tokens_.is(index, Category::Name) && is_specifier_keyword(index - 1));
    }

    bool is_declarator(Index name) const {
        if (is_word(name - 1) || ends_specifiers(name - 1)) return true;
        const Index bracket = tokens_.enclosing(name);
        if (!tokens_.is(name - 1, ",") || !(tokens_.is(bracket, "{") || tokens_.is(bracket - 1, "for"))) return false;
        Index first = name;
        while (first - 1 != bracket && !ends_statement(first - 1))
            first = std::min(first - 1, tokens_.partner(first - 1));
        return starts_declaration(first);
    }

    bool ends_statement(Index index) const {
        if (!tokens_.is(index, "}")) return tokens_.is(index, ";");
        return !tokens_.is(index + 1, ",") && !ends_specifiers(index);
    }

    const Tokens &tokens_;
    Parser parser_;
    Syntax syntax_;
    std::set<Index> stages_;
    Range body_; ///< Of the latest kernel or helper with a gather parameter
    std::map<std::string_view, Mode> stream_parameters_;
};

} // namespace

Syntax find_constructs(const Tokens &tokens) { return Finder(tokens).run(); }

} // namespace sprat::grammar
