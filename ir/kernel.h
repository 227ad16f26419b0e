// A kernel is structured code for one element. Helpers are already inlined and pointers resolved, so all that
// is left is variables, assignments, and jumps that leave an enclosing construct.
#pragma once

#include "ir/expression.h"

namespace sprat::ir {

enum class LabelId : std::uint32_t {}; ///< An index into Kernel::labels

struct Statement;
using Block = std::vector<Statement>;

/// Brings a variable into being until the end of this block. Each variable has one Declare.
struct Declare {
    VariableId variable;
    Expr value; ///< Null for zero
};

struct Assign {
    Expr place;
    Expr value;
};

struct If {
    Expr condition;
    Block then_block, else_block;
};

/// Runs its body once. An inlined helper, a switch, and the body of a loop that uses continue are Scopes.
struct Scope {
    LabelId label;
    Block body;
};

/// Runs its body until something leaves it. `for (init; test; step) body` is
///     Scope done { init; Loop { if (!test) Leave done; Scope next { body } step } }
/// where the outer Scope is needed only if `init` declares something, and the inner one only for continue.
struct Loop {
    LabelId label;
    Block body;
};

/// Jumps to the end of an enclosing Scope or Loop.
struct Leave {
    LabelId label;
};

/// A call of printf. Each argument, the format first, is a promoted scalar or a string literal.
struct Print {
    std::vector<std::variant<Expr, std::string>> arguments;
    std::optional<VariableId> result; ///< An I32 that is assigned printf's value
};

enum class UpdateOp : std::uint8_t { Assign, Add, BitAnd, BitOr, BitXor, Min, Max, Exchange, CompareExchange, Load };

/// One indivisible access to a scatter parameter's element, or to a part of it.
struct Update {
    ParameterId parameter;
    UpdateOp op;
    Type type; ///< Of that part
    std::vector<bool> absolute;
    std::vector<Expr> subscripts; ///< As for a gather
    Expr offset;                  ///< I64: how many bytes into the element the part starts
    std::vector<Expr> values;     ///< None for Load; for CompareExchange, the expected one first
    Expr result;                  ///< Null, or a variable that is assigned the value before, and nothing else
    Expr lanes;                   ///< Those that take part. Made by mask_lanes
    std::optional<int> dropped_check, conflict_check;
};

struct Push {
    ParameterId parameter;
    Expr value;
};

struct Statement {
    std::variant<Declare, Assign, If, Scope, Loop, Leave, Print, Update, Push> form;
    Location location;

    template <class Form> const Form *as() const { return std::get_if<Form>(&form); }
};

struct Variable {
    std::string name; ///< For people; need not be unique
    Type type;
    std::optional<Bytes> constant; ///< Set for a const global or static, which has no Declare and is never assigned
};

enum class Mode : std::uint8_t { Value, In, Out, InOut, Gather, Reduce, Scan, Scatter, Append };
enum class EdgeRule : std::uint8_t { Clamp, Zero, Wrap, Mirror, Halo };
enum class ReduceOp : std::uint8_t { Add, Multiply, Min, Max, BitAnd, BitOr, BitXor, And, Or };

/// The user's own reduction: `body` assigns `result`, which starts at zero, from `left` and `right`.
/// None of the three has a Declare. `body` may assign all three, and uses no variable of the kernel's body.
struct Combiner {
    VariableId left, right, result;
    Block body;
    Bytes identity;
};

using Reduction = std::variant<ReduceOp, Combiner>;

std::string_view spelling(Mode mode);
std::string_view spelling(EdgeRule rule);
std::string_view spelling(ReduceOp op);
std::string_view spelling(UpdateOp op);

/// Whether a parameter's argument has a shape of its own, and the body no variable for its element.
inline bool has_own_shape(Mode mode) { return mode == Mode::Gather || mode == Mode::Scatter || mode == Mode::Append; }

/// Whether a kernel with such a parameter may have variants.
inline bool suits_variants(Mode mode) { return mode <= Mode::Gather; }

struct Parameter {
    std::string name;
    Mode mode;
    std::optional<Type> element; ///< Nothing for stream<void>
    std::optional<VariableId>
        variable; ///< This element or value, with no Declare. Nothing for void, or with a shape of its own
    std::vector<EdgeRule> edges; ///< Gather, as written: none, one for all dimensions, or one for each
    std::optional<Reduction> reduction;
    bool is_optional = false;         ///< Out: a launch may give it nowhere to go
    std::optional<VariableId> pushed; ///< Append: whether `variable` was pushed. Both are made by hold_pushes

    const Combiner *combiner() const { return reduction ? std::get_if<Combiner>(&*reduction) : nullptr; }
    EdgeRule edge(std::size_t dimension) const;
    /// Its dimensions are the last of four axes.
    EdgeRule edge_on_axis(std::size_t axis) const {
        return edge(axis + edges.size() < 4 ? 0 : axis + edges.size() - 4);
    }
};

/// A gather at constant subscripts, the last of them relative: one point of a stencil.
struct Tap {
    ParameterId parameter;
    std::vector<bool> absolute;
    std::vector<std::int64_t> subscripts;

    bool operator==(const Tap &) const = default;
};

/// Which lanes of a vector hold an element of the domain.
struct ActiveLanes {};

/// A variable, besides the parameters', that is given its value before the body starts. Passes add these.
struct Input {
    VariableId variable;
    std::variant<Tap, ActiveLanes> source;
};

/// A place where a checked kernel may find something.
struct Check {
    CheckKind kind;
    Location location;
    std::string subject; ///< The array or parameter
};

struct Kernel {
    std::string name;
    /// The linker's name for its SpratKernel, which host code refers to. It spells the signature, so that a
    /// declaration that disagrees fails to link; a static kernel's also holds a hash of its translation unit.
    std::string symbol;
    bool is_static = false;
    bool is_task = false; ///< It has only a name, a symbol and parameters
    Location location;
    std::vector<Parameter> parameters;
    std::vector<Variable> variables;
    std::vector<std::string> labels; ///< Names for people; need not be unique
    Block body;
    std::vector<Input> inputs;
    std::vector<Check> checks;

    const Parameter &operator[](ParameterId id) const { return parameters.at(static_cast<std::size_t>(id)); }
    const Variable &operator[](VariableId id) const { return variables.at(static_cast<std::size_t>(id)); }
    const std::string &operator[](LabelId id) const { return labels.at(static_cast<std::size_t>(id)); }

    VariableId add_variable(std::string variable_name, Type type, std::optional<Bytes> constant = {});
    LabelId add_label(std::string label_name);
    Expr read(VariableId id) const { return ir::read(id, (*this)[id].type); }
};

/// A call of a kernel in host code, with what the source shows of its arguments.
struct CallSite {
    struct Argument {
        std::optional<int> stream; ///< Equal for streams that are spelled alike; nothing for a value or a pointer
        bool is_fixed = false;     ///< A variable that always names a stream of its own
        bool is_last_use = false;  ///< Nothing reads what the stream holds after this call
        bool is_awaited = false;   ///< A result that the host waits for
    };

    std::string kernel;
    Location location;
    std::vector<Argument> arguments;
};

/// Calls that follow each other, with nothing between them that is seen to use a stream's data.
using Sequence = std::vector<CallSite>;

/// What streamSort needs for one type of keys and one size of values. Host code calls it as it does a kernel.
struct Sort {
    Scalar key;
    long value_bytes;  ///< 0 without values
    Location location; ///< Of its first use

    /// The same in every translation unit, of whose copies the linker keeps one.
    std::string symbol() const;
};

/// The kernels that one translation unit defines, and the calls that it makes.
struct Program {
    std::vector<Kernel> kernels;
    std::vector<Sequence> sequences;
    std::vector<Sort> sorts;
    std::vector<Kernel> tasks; ///< Every unit that declares one describes it, and the linker keeps one copy
};

} // namespace sprat::ir
