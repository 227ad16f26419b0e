#include "grammar/parser.h"

#include <SpratParser.h>

#include <algorithm>
#include <unordered_map>

namespace sprat::grammar {
namespace {

using Rules = SpratParser;

std::size_t token_type(const Token &token) {
    static const std::unordered_map<std::string_view, std::size_t> by_spelling = {
        {"kernel", Rules::KERNEL},   {"map", Rules::MAP},
        {"reduce", Rules::REDUCE},   {"task", Rules::TASK},
        {"stream", Rules::STREAM},   {"in", Rules::IN},
        {"out", Rules::OUT},         {"inout", Rules::INOUT},
        {"gather", Rules::GATHER},   {"scan", Rules::SCAN},
        {"scatter", Rules::SCATTER}, {"append", Rules::APPEND},
        {"min", Rules::MIN},         {"max", Rules::MAX},
        {"variant", Rules::VARIANT}, {"when", Rules::WHEN},
        {"tune", Rules::TUNE},       {"void", Rules::VOID},
        {"stage", Rules::STAGE},     {"replicate", Rules::REPLICATE},
        {"batch", Rules::BATCH},     {"__attribute__", Rules::ATTRIBUTE},
        {"(", Rules::LPAREN},        {")", Rules::RPAREN},
        {"[", Rules::LSQUARE},       {"]", Rules::RSQUARE},
        {"{", Rules::LBRACE},        {"}", Rules::RBRACE},
        {"<", Rules::LESS},          {">", Rules::GREATER},
        {",", Rules::COMMA},         {";", Rules::SEMICOLON},
        {"=", Rules::ASSIGN},        {"*", Rules::STAR},
        {"+", Rules::OPERATOR},      {"&", Rules::OPERATOR},
        {"|", Rules::OPERATOR},      {"^", Rules::OPERATOR},
        {"&&", Rules::OPERATOR},     {"||", Rules::OPERATOR}};
    if (const auto found = by_spelling.find(token.spelling); found != by_spelling.end()) return found->second;
    switch (token.category) {
    case Category::Name: return Rules::NAME;
    case Category::TypeKeyword: return Rules::TYPE_KEYWORD;
    case Category::Qualifier: return Rules::QUALIFIER;
    case Category::Storage: return Rules::STORAGE;
    case Category::Other: break;
    }
    return Rules::OTHER;
}

/// Hands a range of tokens to ANTLR as it asks for them. Their start and stop are indices into the unit.
///
/// No rule looks more than two brackets deep, so a deeper group goes as one token. That bounds the parser's
/// recursion, and keeps constructs that lie inside each other from being read again and again.
class RangeSource final : public antlr4::TokenSource {
public:
    explicit RangeSource(const Tokens &tokens) : tokens_(tokens) {}

    void start(Range range) {
        rest_ = range;
        depth_ = 0;
    }

    std::unique_ptr<antlr4::Token> nextToken() override {
        const Index first = rest_.begin;
        auto token = std::make_unique<antlr4::CommonToken>(rest_.empty() ? antlr4::Token::EOF : advance());
        token->setStartIndex(first);
        token->setStopIndex(rest_.begin - 1);
        return token;
    }

    std::size_t getLine() const override { return 0; }
    std::size_t getCharPositionInLine() override { return 0; }
    antlr4::CharStream *getInputStream() override { return nullptr; }
    std::string getSourceName() override { return {}; }
    // Its type differs between versions of ANTLR. Only error recovery, which is off, would call it.
    decltype(std::declval<antlr4::TokenSource &>().getTokenFactory()) getTokenFactory() override { return nullptr; }

private:
    static constexpr int visible_depth = 2;

    std::size_t advance() {
        const Index index = rest_.begin++;
        if (tokens_.is_any(index, {")", "]", "}"})) depth_ = std::max(depth_ - 1, 0);
        if (!tokens_.is_any(index, {"(", "[", "{"})) return token_type(tokens_[index]);
        if (tokens_.partner(index) >= rest_.end) {
            rest_.begin = rest_.end; // Never closed
            return antlr4::Token::EOF;
        }
        if (depth_ == visible_depth) {
            rest_.begin = tokens_.partner(index) + 1;
            return Rules::NESTED;
        }
        ++depth_;
        return token_type(tokens_[index]);
    }

    const Tokens &tokens_;
    Range rest_;
    int depth_ = 0;
};

Index index_of(const antlr4::Token *token) { return token->getStartIndex(); }
Index index_of(antlr4::ParserRuleContext *rule) { return index_of(rule->getStart()); }
Index index_of(antlr4::tree::TerminalNode *node) { return index_of(node->getSymbol()); }

Range range_of(antlr4::ParserRuleContext *rule) {
    return rule ? Range{index_of(rule), rule->getStop()->getStopIndex() + 1} : Range{};
}

std::vector<Range> ranges_of(const std::vector<Rules::TextContext *> &texts) {
    std::vector<Range> ranges;
    std::ranges::transform(texts, std::back_inserter(ranges), range_of);
    return ranges;
}

StreamType stream_type_of(Rules::StreamTypeContext *rule) { return {range_of(rule), range_of(rule->typeWords())}; }

Parameter gather_of(Rules::GatherContext *rule) {
    Parameter gather{Mode::Gather, range_of(rule), range_of(rule->declared), stream_type_of(rule->streamType())};
    for (auto *edge : rule->edges) gather.edges.push_back(index_of(edge));
    return gather;
}

Parameter with_reduction(Parameter parameter, Rules::ReductionContext *rule) {
    parameter.operation = index_of(rule);
    if (auto *custom = dynamic_cast<Rules::CustomReductionContext *>(rule))
        parameter.identity = range_of(custom->text());
    return parameter;
}

Mode mode_of(std::size_t direction) {
    switch (direction) {
    case Rules::IN: return Mode::In;
    case Rules::OUT: return Mode::Out;
    case Rules::INOUT: return Mode::InOut;
    case Rules::SCATTER: return Mode::Scatter;
    default: return Mode::Append;
    }
}

Parameter parameter_of(Rules::ParameterContext *rule) {
    if (auto *stream = dynamic_cast<Rules::StreamParameterContext *>(rule))
        return {mode_of(stream->direction->getType()), range_of(rule), range_of(stream->name()),
                stream_type_of(stream->streamType())};
    if (auto *gather = dynamic_cast<Rules::GatherParameterContext *>(rule)) return gather_of(gather->gather());
    if (auto *reduce = dynamic_cast<Rules::ReduceParameterContext *>(rule))
        return with_reduction({Mode::Reduce, range_of(rule), range_of(reduce->text())}, reduce->reduction());
    if (auto *scan = dynamic_cast<Rules::ScanParameterContext *>(rule))
        return with_reduction({Mode::Scan, range_of(rule), range_of(scan->name()), stream_type_of(scan->streamType())},
                              scan->reduction());
    return {Mode::Value, range_of(rule), range_of(rule)};
}

} // namespace

class Parser::Engine {
public:
    explicit Engine(const Tokens &tokens) : tokens_(tokens), source_(tokens), stream_(&source_), rules_(&stream_) {
        rules_.removeErrorListeners();
        rules_.setErrorHandler(std::make_shared<antlr4::BailErrorStrategy>());
        rules_.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
    }

    /// The rule's tree, which lasts until the next parse, or null.
    template <class Context> Context *parse(Context *(Rules::*rule)(), Range range) {
        source_.start(range);
        stream_.setTokenSource(&source_);
        rules_.setTokenStream(&stream_);
        try {
            return (rules_.*rule)();
        } catch (const antlr4::ParseCancellationException &) {
            failure_ = std::min(index_of(stream_.LT(1)), range.end - 1);
            return nullptr;
        }
    }

    template <class Context> Context *parse(Context *(Rules::*rule)(), Index begin) {
        return parse(rule, Range{begin, tokens_.size()});
    }

    const Tokens &tokens() const { return tokens_; }
    Index failure() const { return failure_; }

private:
    const Tokens &tokens_;
    RangeSource source_;
    antlr4::CommonTokenStream stream_;
    Rules rules_;
    Index failure_ = 0;
};

Parser::Parser(const Tokens &tokens) : engine_(std::make_unique<Engine>(tokens)) {}
Parser::~Parser() = default;

Index Parser::failure() const { return engine_->failure(); }

std::optional<StreamType> Parser::stream_type(Index begin) {
    auto *rule = engine_->parse(&Rules::streamType, begin);
    return rule ? std::optional(stream_type_of(rule)) : std::nullopt;
}

std::optional<std::vector<ShapedDeclarator>> Parser::stream_declaration(Index begin) {
    auto *rule = engine_->parse(&Rules::streamDeclaration, begin);
    if (!rule) return std::nullopt;
    const StreamType type = stream_type_of(rule->streamType());
    std::vector<ShapedDeclarator> declarators;
    for (auto *declarator : rule->declarator())
        if (auto *shaped = dynamic_cast<Rules::ShapedDeclaratorContext *>(declarator))
            declarators.push_back({type, index_of(shaped), ranges_of(shaped->arguments()->text()),
                                   range_of(shaped->arguments()).end - 1});
    return declarators;
}

std::optional<Call> Parser::call(Range range) {
    auto *rule = engine_->parse(&Rules::call, range);
    if (!rule) return std::nullopt;
    return Call{range.begin, std::nullopt, ranges_of(rule->arguments()->text()), range.end - 1};
}

std::optional<Call> Parser::typed_call(Range range) {
    auto *rule = engine_->parse(&Rules::typedCall, range);
    if (!rule) return std::nullopt;
    return Call{range.begin, range_of(rule->typeWords()), ranges_of(rule->text()), range.end - 1};
}

std::optional<KernelHead> Parser::kernel_head(Range range) {
    auto *rule = engine_->parse(&Rules::kernelHead, range);
    if (!rule) return std::nullopt;
    KernelHead head{range, index_of(rule->kind), index_of(rule->name()), false, {}};
    for (auto *specifier : rule->specifier())
        if (specifier->STORAGE()) head.is_static |= engine_->tokens().is(index_of(specifier->STORAGE()), "static");
    if (rule->parameters())
        std::ranges::transform(rule->parameters()->parameter(), std::back_inserter(head.parameters), parameter_of);
    return head;
}

std::optional<Parameter> Parser::helper_parameter(Index begin) {
    auto *rule = engine_->parse(&Rules::helperParameter, begin);
    return rule ? std::optional(gather_of(rule->gather())) : std::nullopt;
}

std::optional<GatherRead> Parser::gather_read(Range range) {
    auto *rule = engine_->parse(&Rules::gatherRead, range);
    if (!rule) return std::nullopt;
    GatherRead read{range.begin, {}};
    for (auto *subscript : rule->subscript())
        read.subscripts.push_back(
            {range_of(subscript), dynamic_cast<Rules::AbsoluteSubscriptContext *>(subscript) != nullptr});
    return read;
}

std::optional<Variant> Parser::variant(Index begin) {
    auto *rule = engine_->parse(&Rules::variantDeclaration, begin);
    if (!rule) return std::nullopt;
    Variant variant{range_of(rule), index_of(rule->processor), index_of(rule->of), index_of(rule->function)};
    if (auto *condition = rule->clauses()->condition()) variant.condition = range_of(condition->expression());
    if (auto *tuning = rule->clauses()->tuning()) variant.tunes = range_of(tuning->expression());
    return variant;
}

std::optional<std::vector<StageOption>> Parser::stage_options(Range head) {
    auto *rule = engine_->parse(&Rules::stageHead, head);
    if (!rule) return std::nullopt;
    std::vector<StageOption> options;
    for (auto *option : rule->stageOption())
        options.push_back({index_of(option), option->text() ? range_of(option->text()) : Range()});
    return options;
}

} // namespace sprat::grammar
