// Expressions are immutable trees with no side effects and no undefined cases: every operation means what
// the language's table of results says, so any of them may be moved, repeated or evaluated speculatively.
// The one exception is a gather with an Inside subscript, which must stay behind the test that vouches for it.
#pragma once

#include "ir/type.h"

#include <optional>

namespace sprat::ir {

/// A line of the user's program, as __FILE__ and __LINE__ would give it.
struct Location {
    std::shared_ptr<const std::string> file; ///< Null in code that the compiler made up
    int line = 0;
};

enum class VariableId : std::uint32_t {};  ///< An index into Kernel::variables
enum class ParameterId : std::uint32_t {}; ///< An index into Kernel::parameters

enum class UnaryOp : std::uint8_t { Negate, Complement, Not };

/// Both operands have one type, shifts included. Arithmetic is on I32 and wider; And and Or are on Bool, and
/// evaluate their right side only if it matters. Comparisons give Bool.
enum class BinaryOp : std::uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or
};

bool is_comparison(BinaryOp op);
std::string_view spelling(UnaryOp op);
std::string_view spelling(BinaryOp op);

/// A library function; see ir/builtins.h.
struct Builtin;

enum class CheckKind : std::uint8_t { Divisor, Array, Gather, Scatter, Conflict };

// What a node does. Its operands are listed beside it.
namespace op {
struct Literal {
    std::uint64_t bits;
}; ///< A scalar's bytes, zero-extended
struct Read {
    VariableId variable;
};
struct Member {
    std::size_t field;
}; ///< struct
struct Element {}; ///< array, I64 subscript (clamped)
struct Unary {
    UnaryOp op;
}; ///< operand
struct Binary {
    BinaryOp op;
}; ///< left, right
struct Convert {};     ///< scalar; to Bool it tests for non-zero
struct Reinterpret {}; ///< any value of the result's size
struct Select {};      ///< Bool, then the two values, of which one is evaluated
struct Call {
    const Builtin *function;
}; ///< arguments
struct IndexOf {
    int dimension;
};
struct ExtentOf {
    std::optional<ParameterId> gather;
    int dimension;
}; ///< The domain's, without `gather`
/// One I64 subscript for each entry of `absolute`. None at all reads this element's own position.
struct Gather {
    ParameterId parameter;
    std::vector<bool> absolute;
};
struct Checked {
    CheckKind kind;
    int check;
}; ///< value, and for a subscript its limit. Made by insert_checks
struct AnyLane {}; ///< Bool. Made by mask_lanes
/// Whether a subscript needs no edge rule. For one that is relative to a run of lanes, whether none of them does.
struct IsInside {
    ParameterId parameter;
    int from_last; ///< Its dimension, counted backwards
    bool absolute;
}; ///< I64 subscript. Made by hoist_edges
struct Inside {}; ///< A gather's subscript that is known to need no edge rule. Likewise
struct Strided {
    int stride;
}; ///< A gather's last subscript. Made by find_strides
} // namespace op

using Operation = std::variant<op::Literal, op::Read, op::Member, op::Element, op::Unary, op::Binary, op::Convert,
                               op::Reinterpret, op::Select, op::Call, op::IndexOf, op::ExtentOf, op::Gather,
                               op::Checked, op::AnyLane, op::IsInside, op::Inside, op::Strided>;

struct Node;
using Expr = std::shared_ptr<const Node>;

struct Node {
    Operation operation;
    Type type;
    std::vector<Expr> operands;
    Location location; ///< Of a division, an Element or a Gather, which --check reports

    template <class Op> const Op *as() const { return std::get_if<Op>(&operation); }
};

// Builders work out the type, and fold what is plain: simple arithmetic on literals, and a
// conversion that undoes another.
Expr integer(Scalar type, std::int64_t value);
Expr floating(Scalar type, double value);
Expr boolean(bool value);
Expr literal(Scalar type, std::uint64_t bits);
Expr stored_literal(Scalar type, const std::byte *bytes);
Expr read(VariableId variable, Type type);
Expr member(Expr record, std::size_t field);
Expr element(Expr array, Expr subscript, Location location = {});
Expr unary(UnaryOp op, Expr operand);
Expr binary(BinaryOp op, Expr left, Expr right, Location location = {});
Expr convert(Scalar type, Expr operand);
Expr reinterpret(Type type, Expr operand);
Expr select(Expr condition, Expr if_true, Expr if_false);
Expr call(const Builtin &function, std::vector<Expr> arguments);
Expr index_of(int dimension);
Expr extent_of(std::optional<ParameterId> gather, int dimension);
Expr gather(ParameterId parameter, Type element, std::vector<bool> absolute, std::vector<Expr> subscripts,
            Location location);
Expr checked(CheckKind kind, int check, std::vector<Expr> operands);
Expr any_lane(Expr mask);
Expr is_inside(op::IsInside where, Expr subscript);
Expr inside(Expr subscript);
Expr strided(int stride, Expr subscript);

/// The same operation on other operands, folded again.
Expr with_operands(const Expr &expr, std::vector<Expr> operands);

/// The value of an integer or Bool literal, and of a floating one.
std::optional<std::int64_t> integer_value(const Expr &expr);
std::optional<double> floating_value(const Expr &expr);

/// A place is a Read under any number of Members and Elements. This is its variable, or nothing for another form.
std::optional<VariableId> root_variable(const Expr &place);

/// What is left without those Members and Elements, of whatever form.
const Expr &base_of(const Expr &place);

} // namespace sprat::ir
