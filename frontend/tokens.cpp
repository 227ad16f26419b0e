#include "frontend/tokens.h"

#include <llvm/ADT/StringExtras.h>

namespace sprat::frontend {
namespace {

using namespace clang;
using grammar::Category;

Category category(tok::TokenKind kind) {
    using namespace tok;
    static constexpr std::array types = {
        kw_void,     kw_char,    kw_short,    kw_int,    kw_long,       kw_float,       kw_double,       kw_signed,
        kw_unsigned, kw__Bool,   kw__Complex, kw_struct, kw_union,      kw_enum,        kw_typeof,       kw___int128,
        kw__Float16, kw__BitInt, kw_half,     kw___bf16, kw___float128, kw___auto_type, kw_typeof_unqual};
    static constexpr std::array qualifiers = {kw_const, kw_volatile, kw_restrict, kw__Atomic};
    static constexpr std::array storage = {kw_static, kw_extern,   kw_inline,   kw_typedef,
                                           kw_auto,   kw_register, kw___thread, kw__Thread_local};
    if (kind == identifier) return Category::Name;
    if (llvm::is_contained(types, kind)) return Category::TypeKeyword;
    if (llvm::is_contained(qualifiers, kind)) return Category::Qualifier;
    return llvm::is_contained(storage, kind) ? Category::Storage : Category::Other;
}

/// One spelling for each kind, so that digraphs and forms such as __const__ need no further thought.
std::string_view usual_spelling(const Token &token) {
    if (token.is(tok::identifier)) return token.getIdentifierInfo()->getName();
    if (token.is(tok::kw___attribute)) return "__attribute__";
    if (const char *punctuation = tok::getPunctuatorSpelling(token.getKind())) return punctuation;
    const char *keyword = tok::getKeywordSpelling(token.getKind());
    return keyword ? keyword : "";
}

} // namespace

grammar::Tokens for_grammar(const std::vector<Token> &tokens, const SourceManager &sources) {
    std::vector<grammar::Token> seen;
    seen.reserve(tokens.size());
    for (const Token &token : tokens)
        seen.push_back({usual_spelling(token), category(token.getKind()),
                        token.is(tok::identifier) && sources.isInSystemHeader(token.getLocation())});
    return grammar::Tokens(std::move(seen));
}

void Edits::replace(grammar::Range range, Tokens tokens) { edits_[range.begin] = {range.end, std::move(tokens)}; }

Edits::Tokens Edits::take(grammar::Range range, const Tokens &original) {
    Edits within;
    for (auto edit = edits_.lower_bound(range.begin); edit != edits_.end() && edit->first < range.end;
         edit = edits_.erase(edit))
        within.replace({edit->first - range.begin, edit->second.end - range.begin}, edit->second.tokens);
    return within.apply(llvm::ArrayRef(original).slice(range.begin, range.size()).vec());
}

Edits::Tokens Edits::apply(const Tokens &original) const {
    Tokens result;
    result.reserve(original.size());
    grammar::Index next = 0;
    for (const auto &[begin, edit] : edits_) {
        while (next < begin) result.push_back(original[next++]);
        llvm::append_range(result, edit.tokens);
        // Clang reads the layout too, to warn of misleading indentation.
        if (!edit.tokens.empty())
            result[result.size() - edit.tokens.size()].setFlagValue(Token::StartOfLine,
                                                                    original[begin].isAtStartOfLine());
        next = std::max(next, edit.end);
    }
    while (next < original.size()) result.push_back(original[next++]);
    return result;
}

Token make_literal(tok::TokenKind kind, llvm::StringRef spelling, SourceLocation at, Preprocessor &preprocessor) {
    Token token;
    token.startToken();
    token.setKind(kind);
    preprocessor.CreateString(spelling, token, at, at);
    return token;
}

Edits::Tokens make_tokens(llvm::StringRef text, SourceLocation at, Preprocessor &preprocessor) {
    static const std::map<llvm::StringRef, tok::TokenKind> punctuation = {
        {"(", tok::l_paren},  {")", tok::r_paren},  {"{", tok::l_brace}, {"}", tok::r_brace}, {",", tok::comma},
        {";", tok::semi},     {"=", tok::equal},    {"*", tok::star},    {"&", tok::amp},     {"++", tok::plusplus},
        {"[", tok::l_square}, {"]", tok::r_square}, {"/", tok::slash},   {"!", tok::exclaim}, {":", tok::colon}};
    Edits::Tokens tokens;
    for (const llvm::StringRef word : llvm::split(text, ' ')) {
        Token &token = tokens.emplace_back();
        token.startToken();
        token.setLocation(at);
        if (punctuation.contains(word)) {
            token.setKind(punctuation.at(word));
        } else if (llvm::isDigit(word.front())) {
            token = make_literal(tok::numeric_constant, word, at, preprocessor);
        } else {
            token.setIdentifierInfo(preprocessor.getIdentifierInfo(word));
            token.setKind(token.getIdentifierInfo()->getTokenID());
        }
    }
    return tokens;
}

} // namespace sprat::frontend
