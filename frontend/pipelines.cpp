#include "frontend/pipelines.h"

#include "frontend/context.h"
#include "ir/printer.h"

namespace sprat::frontend {

void rewrite_pipeline(const grammar::Pipeline &pipeline, const Edits::Tokens &tokens, clang::Preprocessor &preprocessor,
                      Edits &edits) {
    using grammar::Index;
    using Tokens = Edits::Tokens;
    const Index word = pipeline.word, open = pipeline.body.begin, close = pipeline.body.end - 1;
    const clang::SourceLocation start = tokens[word].getLocation();
    const auto make = [&](const std::string &words, Index at) {
        return make_tokens(words, tokens[at].getLocation(), preprocessor);
    };
    const auto place = [&](Index at) { return presumed(preprocessor.getSourceManager(), tokens[at].getLocation()); };
    const auto line = [&](Index at) { return std::to_string(place(at).getLine()); };
    const auto option = [&](const std::optional<grammar::Range> &value) {
        return value && !value->empty() ? edits.take(*value, tokens) : make("1", word);
    };

    Tokens stages = make("{ " + line(word) + " , 0 , 1 , 1 }", word);
    for (const grammar::Stage &stage : pipeline.stages) {
        const Index at = stage.head.begin;
        const bool picks = stage.replicate && stage.replicate->empty();
        llvm::append_range(stages, make(", { " + line(at) + (picks ? " , 1 ," : " , 0 ,"), at) +
                                       option(stage.replicate) + make(",", at) + option(stage.batch) + make("}", at));
        const bool is_wide = stage.replicate || stage.batch; // which host/pipelines.cpp reads, and then replaces
        edits.replace(stage.head,
                      make(std::string("sprat_pipeline_stage ( ") + (is_wide ? "1" : "0") + " , 0 ) ;", at));
    }

    clang::Token captured;
    captured.startToken();
    captured.setKind(clang::tok::annot_pragma_captured);
    captured.setLocation(start);
    captured.setAnnotationEndLoc(start);
    const std::string join = "__sprat_join_" + std::to_string(word), out = "__sprat_out_" + std::to_string(word);
    const clang::Token file =
        make_literal(clang::tok::string_literal, ir::quoted(place(word).getFilename()), start, preprocessor);
    edits.replace({word, word + 1}, make("{ sprat_pipeline_describe ( ( SpratSite ) {", word) + Tokens{file} +
                                        make(", " + line(word) + " } , " + std::to_string(pipeline.stages.size() + 1) +
                                                 " , ( const SpratStage [ ] ) {",
                                             word) +
                                        stages + make("} ) ;", word) + Tokens{captured} +
                                        make("{ if ( ! sprat_pipeline_is_first ( ) ) { goto " + join + " ; }", word));
    edits.replace({open, open + 1}, make("{ {", open));
    edits.replace({close, close + 1}, make("} " + join + " : if ( ! sprat_pipeline_next ( 0 , 0 ) ) { goto " + out +
                                               " ; } } sprat_pipeline_end ( ) ; " + out + " : ; } }",
                                           close));
}

} // namespace sprat::frontend
