#include "frontend/nesting.h"

namespace sprat::frontend {
namespace {

using namespace clang;

constexpr int most_operators = 50'000;
constexpr int most_statements = 10'000;

/// How deep the tree can be at some token.
struct Depth {
    int operators = 0, statements = 0;
};

/// What lies between a pair of brackets.
struct Group {
    Depth outside; ///< At its opening bracket
    bool is_braced = true;
    int commas = 0; ///< In braces they separate a list's items, unless a semicolon shows that this is a statement
};

bool is_operator(const Token &token) {
    return tok::getPunctuatorSpelling(token.getKind()) ||
           token.isOneOf(tok::kw_sizeof, tok::kw__Alignof, tok::kw___alignof, tok::kw___extension__, tok::kw___real,
                         tok::kw___imag);
}

} // namespace

bool check_nesting(const std::vector<Token> &tokens, Diagnostics &diagnostics) {
    std::vector<Group> groups(1);
    Depth depth;
    for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
        const Token &token = tokens[index];
        int commas = 0;
        if (token.isOneOf(tok::l_paren, tok::l_square, tok::l_brace)) {
            ++depth.operators;
            groups.push_back({depth, token.is(tok::l_brace)});
        } else if (token.isOneOf(tok::r_paren, tok::r_square, tok::r_brace)) {
            depth = groups.back().outside;
            if (groups.size() > 1) groups.pop_back();
        } else if (token.is(tok::comma) && groups.back().is_braced) {
            ++groups.back().commas;
            depth.operators = groups.back().outside.operators;
        } else if (token.is(tok::semi)) {
            commas = groups.back().commas;
        } else {
            depth.operators += is_operator(token);
            depth.statements += token.isOneOf(tok::kw_if, tok::kw_for, tok::kw_while, tok::kw_do, tok::kw_switch);
        }

        const auto refuse = [&](const char *what, int limit, const char *unit) {
            diagnostics.report(token.getLocation(), Diagnostic::SourceLimit, {what, std::to_string(limit) + unit});
            return false;
        };
        if (depth.operators + commas > most_operators)
            return refuse("this expression", most_operators, " operators in a row");
        if (depth.statements > most_statements) return refuse("this statement", most_statements, " nested statements");

        // After a brace, an operator shows that it closed a compound literal.
        const Token &next = tokens[index + 1];
        const bool ends_block = token.is(tok::r_brace) && (!is_operator(next) || next.is(tok::l_brace));
        if (token.is(tok::semi) || ends_block) {
            groups.back().commas = 0;
            depth.operators = groups.back().outside.operators;
            if (next.isNot(tok::kw_else)) depth.statements = groups.back().outside.statements;
        }
    }
    return true;
}

} // namespace sprat::frontend
