// SPRAT's constructs, as ranges of a translation unit's tokens.
#pragma once

#include "grammar/tokens.h"

#include <optional>

namespace sprat::grammar {

struct StreamType {
    Range tokens;
    Range element;
};

/// `a(n, m)` after a stream type: a stream with its extents, unless it turns out to declare a function.
struct ShapedDeclarator {
    StreamType type;
    Index name;
    std::vector<Range> extents;
    Index close;
};

/// A stream call, or one of those that only kernels have.
struct Call {
    Index name;
    std::optional<Range> element; ///< The type that streamAlloc and streamWrap take before their arguments
    std::vector<Range> arguments;
    Index close;
};

enum class Mode : std::uint8_t { Value, In, Out, InOut, Gather, Reduce, Scan, Scatter, Append };

struct Parameter {
    Mode mode;
    Range tokens;
    Range declaration;              ///< What is plain C: a stream's name if it has one, or else a type and a name
    std::optional<StreamType> type; ///< All but Value and Reduce
    std::vector<Index> edges;       ///< Gather
    Index operation = 0;            ///< Reduce and Scan: the operator or the function
    Range identity;                 ///< Those with a function
};

struct KernelHead {
    Range tokens; ///< From its first specifier to its closing parenthesis
    Index kind;   ///< map, reduce or task
    Index name;
    bool is_static;
    std::vector<Parameter> parameters;
};

/// `variant(processor) kernel = function when (condition) tune (tunes);`
struct Variant {
    Range tokens;
    Index processor, kernel, function;
    Range condition, tunes;
    std::vector<Call> extents; ///< The calls of extentof in the condition
};

struct StageOption {
    Index name;
    Range value; ///< Empty for a bare `replicate`
};

struct Stage {
    Range head;
    std::optional<Range> replicate, batch;
};

struct Pipeline {
    Index word;
    Range body; ///< With its braces
    std::vector<Stage> stages;
};

struct Subscript {
    Range tokens;
    bool absolute;
};

/// Subscripts on the name of one of the enclosing function's stream parameters, which a local may yet hide.
struct GatherRead {
    Index name;
    std::vector<Subscript> subscripts;
};

enum class MistakeKind : std::uint8_t {
    KernelKind,      ///< None of map, reduce and task follows `kernel`
    KernelSyntax,    ///< The head does not parse
    KernelInBlock,   ///< A kernel is not at file scope
    ParameterSyntax, ///< A parameter starts as a stream's or a reduction's, but does not go on so
    ReduceSyntax,
    ElementSyntax, ///< More than words make up an element type
    CallSyntax,
    SubscriptSyntax,
    MisplacedExtents, ///< Outside a block, or static
    ReservedCall,     ///< A function is given a stream call's name
    TaskBody,
    VariantSyntax,
    VariantInBlock,
    PipelineBody, ///< It has no braces
    PipelineInKernel,
    PipelineJump,
    PipelineEntry,
    StageBody, ///< It has no braces
    StageSyntax,
    StageMisplaced,
    AfterStage ///< Something other than a stage
};

struct Mistake {
    MistakeKind kind;
    Index token;
};

/// Every construct of a translation unit, each kind in source order.
struct Syntax {
    std::vector<StreamType> types; ///< Apart from those of stream parameters
    std::vector<ShapedDeclarator> streams;
    /// At file scope `stream<T> f(n)` declares a function if n names a type, and is a mistake if it does not.
    std::vector<ShapedDeclarator> doubtful_functions;
    std::vector<Call> stream_calls;
    std::vector<KernelHead> kernels;
    std::vector<Variant> variants;
    std::vector<Pipeline> pipelines;
    std::vector<Parameter> helper_gathers;
    std::vector<GatherRead> gather_reads;
    std::vector<Call> position_calls; ///< indexof and extentof
    std::vector<Call> effect_calls;   ///< push and the atomics
    std::vector<Mistake> mistakes;
};

/// Finds and parses the constructs outside system headers, in time linear in the number of tokens.
Syntax find_constructs(const Tokens &tokens);

} // namespace sprat::grammar
