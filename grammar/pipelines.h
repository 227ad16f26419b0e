// Finds the parts of a pipeline, and the mistakes in it that its tokens show.
#pragma once

#include "grammar/parser.h"

namespace sprat::grammar {

bool starts_pipeline(const Tokens &tokens, Index index);
/// Whether it has the form of a stage, which no C has.
bool starts_stage(const Tokens &tokens, Index index);

/// Adds the pipeline at `word` to `syntax`, with any mistakes.
void find_pipeline(const Tokens &tokens, Parser &parser, Index word, Syntax &syntax);

} // namespace sprat::grammar
