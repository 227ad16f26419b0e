#include "grammar/pipelines.h"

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

/// Those that Clang would refuse in its own words. The rest are judged on the tree.
void check_jumps(const Tokens &tokens, Range part, Syntax &syntax) {
    std::set<std::string_view> labels;
    for (Index index = part.begin; index < part.end; ++index)
        if (tokens.is(index, Category::Name) && tokens.is(index + 1, ":")) labels.insert(tokens[index].spelling);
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
