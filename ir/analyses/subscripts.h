// Where a kernel's gathers read, as formulas that the runtime bounds once it knows a call's shapes and values.
#pragma once

#include "ir/kernel.h"

namespace sprat::ir {

/// As SpratTerm, which says what each means.
struct Term {
    enum class Op : std::uint8_t {
        Unknown,
        Literal,
        Index,
        Extent,
        Value,
        Convert,
        OrIdle,
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        ShiftRight,
        BitAnd,
        Either,
        Read
    };
    Op op;
    Scalar type = Scalar::I64;
    std::optional<ParameterId> parameter;
    std::int64_t number = 0;
};

/// In postfix order, every read of each gather that has a subscript which is absolute or not constant. Conditions are
/// ignored, since lanes that skip a branch may still read for it.
std::vector<Term> subscript_terms(const Kernel &kernel);

} // namespace sprat::ir
