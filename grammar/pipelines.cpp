#include "grammar/pipelines.h"

#include <array>
#include <set>

namespace sprat::grammar {
namespace {

/// The index after the bracket at `open`, or after any other token.
Index past(const Tokens &tokens, Index open) {
    const Index close = tokens.partner(open);
    return (close != Tokens::none && close > open ? close : open) + 1;
}

Range head_of_stage(const Tokens &tokens, Index word) {
    return {word, tokens.is(word + 1, "(") ? past(tokens, word + 1) : word + 1};
}

/// With them come some names that merely stand before a colon.
std::set<std::string_view> labels_in(const Tokens &tokens, Range part) {
    std::set<std::string_view> labels;
    for (Index index = part.begin; index < part.end; ++index)
        if (tokens.is(index, Category::Name) && tokens.is(index + 1, ":")) labels.insert(tokens[index].spelling);
    return labels;
}

void check_entries(const Tokens &tokens, Range loop, Syntax &syntax) {
    Index function = loop.begin;
    while (tokens.enclosing(function) != Tokens::none) function = tokens.enclosing(function);
    const std::array around{Range{function, loop.begin}, Range{loop.end, past(tokens, function)}};
    std::set<std::string_view> labels = labels_in(tokens, loop);
    for (const Range outside : around)
        for (const std::string_view label : labels_in(tokens, outside)) labels.erase(label);
    for (const Range outside : around)
        for (Index index = outside.begin; index < outside.end; ++index)
            if (tokens.is(index, "goto") && tokens.is(index + 1, Category::Name) &&
                labels.contains(tokens[index + 1].spelling))
                syntax.mistakes.push_back({MistakeKind::PipelineEntry, index});
}

/// `stage` is followed by a statement, where C would have a declarator or an operator.
bool lacks_braces(const Tokens &tokens, Index word) {
    if (!tokens.is(word, "stage") || !tokens.is_any(word - 1, {"{", "}", ";"})) return false;
    const Index body = head_of_stage(tokens, word).end;
    if (tokens.is_any(body, {"if", "for", "while", "do", "switch"})) return true;
    return tokens.is(body, Category::Name) && (body > word + 1 || tokens.is_any(body + 1, {"(", "+=", "++"}));
}

/// Those that Clang would refuse in its own words. The rest are judged on the tree.
void check_jumps(const Tokens &tokens, Range part, Syntax &syntax) {
    const std::set<std::string_view> labels = labels_in(tokens, part);
    for (Index index = part.begin; index < part.end; ++index) {
        const bool leaves_by_goto = tokens.is(index, "goto") && tokens.is(index + 1, Category::Name) &&
                                    !labels.contains(tokens[index + 1].spelling);
        if (leaves_by_goto || tokens.is(index, "return")) syntax.mistakes.push_back({MistakeKind::PipelineJump, index});
    }
}

Stage read_stage(const Tokens &tokens, Parser &parser, Range head, Syntax &syntax) {
    Stage stage{head};
    const auto options = parser.stage_options(head);
    if (!options) syntax.mistakes.push_back({MistakeKind::StageSyntax, parser.failure()});
    for (const auto &[name, value] : options.value_or(std::vector<StageOption>())) {
        std::optional<Range> &given = tokens.is(name, "batch") ? stage.batch : stage.replicate;
        if (given) syntax.mistakes.push_back({MistakeKind::StageSyntax, name});
        given = value;
    }
    return stage;
}

} // namespace

bool starts_pipeline(const Tokens &tokens, Index index) {
    return tokens.is(index, "pipeline") && tokens.is_any(index + 1, {"for", "while", "do"});
}

bool starts_stage(const Tokens &tokens, Index index) {
    if (!tokens.is(index, "stage") || !tokens.is(tokens.enclosing(index), "{")) return false;
    const bool names_a_record =
        tokens.is(index - 1, Category::TypeKeyword) ||
        (tokens.is(index - 1, ")") && tokens.is(tokens.partner(index - 1) - 1, "__attribute__"));
    return !names_a_record && tokens.is(head_of_stage(tokens, index).end, "{");
}

void find_pipeline(const Tokens &tokens, Parser &parser, Index word, Syntax &syntax) {
    const Index open = past(tokens, word + 2), close = tokens.partner(open);
    if (tokens.is(word + 1, "do") || !tokens.is(word + 2, "(") || !tokens.is(open, "{") || close == Tokens::none)
        return syntax.mistakes.push_back({MistakeKind::PipelineBody, word});

    const auto is_stage = [&](Index index) {
        return starts_stage(tokens, index) && tokens.is_any(index - 1, {"{", "}", ";"});
    };
    for (Index index = open + 1; index < close; index = past(tokens, index))
        if (lacks_braces(tokens, index)) return syntax.mistakes.push_back({MistakeKind::StageBody, index});
    check_entries(tokens, {word, close + 1}, syntax);

    Index next = open + 1;
    while (next < close && !is_stage(next)) next = past(tokens, next);
    check_jumps(tokens, {word, next}, syntax);

    Pipeline pipeline{word, {open, close + 1}};
    for (bool is_astray = false; next < close; next = past(tokens, next)) {
        if (is_stage(next)) {
            pipeline.stages.push_back(read_stage(tokens, parser, head_of_stage(tokens, next), syntax));
            next = pipeline.stages.back().head.end;
            check_jumps(tokens, {next, past(tokens, next)}, syntax);
        } else if (!tokens.is(next, ";") && !is_astray) {
            syntax.mistakes.push_back({MistakeKind::AfterStage, next});
            is_astray = true;
        }
    }
    syntax.pipelines.push_back(pipeline);
}

} // namespace sprat::grammar
