// The entry rules of SpratParser.g4. Nothing of ANTLR's shows here.
#pragma once

#include "grammar/syntax.h"

#include <memory>

namespace sprat::grammar {

/// Each rule reads a whole Range, or as much as it needs from an Index, and gives nothing if that does not match.
class Parser {
public:
    explicit Parser(const Tokens &tokens);
    ~Parser();

    std::optional<StreamType> stream_type(Index begin);
    /// The declarators of the form `name(...)`.
    std::optional<std::vector<ShapedDeclarator>> stream_declaration(Index begin);
    std::optional<Call> call(Range range);
    std::optional<Call> typed_call(Range range);
    std::optional<KernelHead> kernel_head(Range range);
    std::optional<Parameter> helper_parameter(Index begin);
    std::optional<GatherRead> gather_read(Range range);
    std::optional<Variant> variant(Index begin);
    std::optional<std::vector<StageOption>> stage_options(Range head);

    /// The token at which the last rule failed.
    Index failure() const;

private:
    class Engine;
    std::unique_ptr<Engine> engine_;
};

} // namespace sprat::grammar
