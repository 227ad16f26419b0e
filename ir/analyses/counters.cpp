#include "ir/analyses/counters.h"

#include "ir/analyses/slopes.h"
#include "ir/walk.h"

#include <limits>

namespace sprat::ir {
namespace {

using enum BinaryOp;

constexpr std::int64_t longest_step = 1 << 16, longest_way = (1L << 32) - 1;

Expr number(std::int64_t value) { return integer(Scalar::I64, value); }

std::optional<Counter> stepped_by(const Statement &statement) {
    const auto *assign = statement.as<Assign>();
    const auto *read = assign ? assign->place->as<op::Read>() : nullptr;
    const auto *sum = read ? assign->value->as<op::Binary>() : nullptr;
    if (!sum || (sum->op != Add && sum->op != Subtract)) return std::nullopt;
    const std::vector<Expr> &x = assign->value->operands;
    const std::int64_t size = integer_value(x[1]).value_or(0);
    if (size == 0 || size < -longest_step || size > longest_step) return std::nullopt;
    const Counter counter{.variable = read->variable,
                          .step = sum->op == Add ? size : -size,
                          .first = convert(Scalar::I64, assign->place)};
    return counter.is_read_by(x[0]) ? std::optional(counter) : std::nullopt;
}

BinaryOp mirrored(BinaryOp op) {
    return op == Less           ? Greater
           : op == Greater      ? Less
           : op == LessEqual    ? GreaterEqual
           : op == GreaterEqual ? LessEqual
                                : op;
}

/// The least and the greatest value of a type that an I64 holds too.
std::pair<std::int64_t, std::int64_t> range_of(Scalar type) {
    const std::int64_t greatest = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * size_of(type));
    return {is_signed_integer(type) ? -greatest - 1 : 0, greatest};
}

/// Completes `counter` from `counted op limit`, the condition for another turn.
bool bound(Counter &counter, const Expr &counted, BinaryOp op, const Expr &limit) {
    const bool is_converted = counted->as<op::Convert>() && !is_floating(counted->type.scalar()) &&
                              counted->type.size() >= counted->operands[0]->type.size();
    const Expr &own = is_converted ? counted->operands[0] : counted;
    const bool rises = counter.step > 0;
    const std::int64_t stride = std::abs(counter.step);
    const bool keeps_values = is_signed_integer(counted->type.scalar()) &&
                              (is_signed_integer(own->type.scalar()) || counted->type.size() > own->type.size());
    const bool may_pass = op == NotEqual || !keeps_values;
    if (op == NotEqual && stride == 1) op = rises ? Less : Greater;
    if (!counter.is_read_by(own) || (rises ? op != Less && op != LessEqual : op != Greater && op != GreaterEqual))
        return false;

    if (!may_pass) counter.limit = limit;
    const Expr end = convert(Scalar::I64, limit);
    const Expr last = op == Less ? minus(end, number(1)) : op == Greater ? plus(end, number(1)) : end;
    const Expr way = rises ? minus(last, counter.first) : minus(counter.first, last);
    counter.turns = plus(stride == 1 ? way : binary(Divide, way, number(stride)), number(1));

    // All the values that the counter takes, and the one that ends the loop, mean the same in each type.
    const auto held = range_of(own->type.scalar()), compared = range_of(counted->type.scalar());
    const std::int64_t least = std::max(held.first, compared.first), greatest = std::min(held.second, compared.second);
    const Expr lowest = rises ? counter.first : last, highest = rises ? last : counter.first;
    counter.is_plain = binary(op, counter.first, end);
    for (const Expr &condition :
         {own->type.size() == 4 ? boolean(true)
                                : binary(LessEqual, convert(Scalar::U64, way), integer(Scalar::U64, longest_way)),
          binary(GreaterEqual, lowest, number(least + (rises ? 0 : stride))),
          binary(LessEqual, highest, number(greatest - (rises ? stride : 0)))})
        if (integer_value(condition) != 1) counter.is_plain = binary(And, counter.is_plain, condition);
    return true;
}

bool find_bound(Counter &counter, const Expr &goes_on, const Changes &changes) {
    const auto *test = goes_on->as<op::Binary>();
    if (!test) return false;
    const std::vector<Expr> &x = goes_on->operands;
    if (test->op == And) {
        counter.is_whole_test = false;
        return find_bound(counter, x[0], changes) || find_bound(counter, x[1], changes);
    }
    return (changes.spare(x[1]) && bound(counter, x[0], test->op, x[1])) ||
           (changes.spare(x[0]) && bound(counter, x[1], mirrored(test->op), x[0]));
}

/// The number that a variable holds after a block, if the last statements show it.
Expr literal_left_in(VariableId variable, std::span<const Statement> block) {
    for (auto statement = block.rbegin(); statement != block.rend(); ++statement) {
        const auto *declare = statement->as<Declare>();
        const auto *assign = statement->as<Assign>();
        if (!declare && !assign) break;
        if ((declare ? declare->variable : root_variable(assign->place)) != variable) continue;
        const Expr &value = declare ? declare->value : assign->value;
        return value && integer_value(value) ? value : nullptr;
    }
    return nullptr;
}

} // namespace

bool Counter::is_read_by(const Expr &node) const {
    const auto *read = node->as<op::Read>();
    return read && read->variable == variable;
}

std::optional<Counter> counter_of(const Loop &loop, const Changes &changes, std::span<const Statement> earlier) {
    const auto *test = loop.body.empty() ? nullptr : loop.body.front().as<If>();
    const Leave *exit = test ? only_leave(*test) : nullptr;
    std::optional<Counter> counter = exit ? stepped_by(loop.body.back()) : std::nullopt;
    if (!counter) return std::nullopt;

    int stores = 0;
    for_each_statement(loop.body, [&](const Statement &statement) {
        const auto *assign = statement.as<Assign>();
        const auto *declare = statement.as<Declare>();
        const auto *print = statement.as<Print>();
        stores += (assign && root_variable(assign->place) == counter->variable) ||
                  (declare && declare->variable == counter->variable) || (print && print->result == counter->variable);
    });
    if (const Expr first = literal_left_in(counter->variable, earlier)) counter->first = convert(Scalar::I64, first);
    counter->exit = exit->label;
    counter->is_whole_test = true;
    return stores == 1 && find_bound(*counter, unary(UnaryOp::Not, test->condition), changes) ? counter : std::nullopt;
}

} // namespace sprat::ir
