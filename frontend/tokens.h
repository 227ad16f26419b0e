#pragma once

#include "frontend/clang.h"
#include "grammar/tokens.h"

namespace sprat::frontend {

/// The preprocessor's tokens as the grammar sees them, index for index.
grammar::Tokens for_grammar(const std::vector<clang::Token> &tokens, const clang::SourceManager &sources);

/// Changes to a sequence of tokens, all given by their first indices, so that nested constructs can be rewritten
/// in any order.
class Edits {
public:
    using Tokens = std::vector<clang::Token>;

    /// `tokens` take the place of those in `range`, which no other edit touches.
    void replace(grammar::Range range, Tokens tokens);
    /// Those in `range` as edited so far, for moving elsewhere. Their edits are forgotten.
    Tokens take(grammar::Range range, const Tokens &original);
    Tokens apply(const Tokens &original) const;

private:
    struct Edit {
        grammar::Index end;
        Tokens tokens;
    };
    std::map<grammar::Index, Edit> edits_;
};

/// The tokens of `text`, which are keywords, names and brackets separated by spaces, placed `at` a user's token.
Edits::Tokens make_tokens(llvm::StringRef text, clang::SourceLocation at, clang::Preprocessor &preprocessor);

clang::Token make_literal(clang::tok::TokenKind kind, llvm::StringRef spelling, clang::SourceLocation at,
                          clang::Preprocessor &preprocessor);

inline Edits::Tokens operator+(Edits::Tokens left, const Edits::Tokens &right) {
    llvm::append_range(left, right);
    return left;
}

} // namespace sprat::frontend
