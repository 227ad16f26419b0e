// A pipeline becomes a loop that every worker runs:
//
//     sprat_pipeline_describe(...);
//     captured {                                         // Clang makes this a function; see host/workers.h
//         if (!sprat_pipeline_is_first()) goto join;
//         for (HEADER) {
//             { SOURCE  sprat_pipeline_stage(...); { STAGE }  sprat_pipeline_stage(...); { STAGE } }
//         join:
//             if (!sprat_pipeline_next(...)) goto out;
//         }
//         sprat_pipeline_end();
//     out:;
//     }
//
// So an item's variables stay on one stack, and `break` and `continue` in the source mean what they always do.
#pragma once

#include "frontend/tokens.h"
#include "grammar/syntax.h"

namespace sprat::frontend {

/// It moves the stages' options, so it comes after all edits within them.
void rewrite_pipeline(const grammar::Pipeline &pipeline, const Edits::Tokens &tokens, clang::Preprocessor &preprocessor,
                      Edits &edits);

} // namespace sprat::frontend
