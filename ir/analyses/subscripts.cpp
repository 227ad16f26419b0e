#include "ir/analyses/subscripts.h"

#include "ir/analyses/access.h"
#include "ir/analyses/counters.h"
#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {
namespace {

constexpr std::size_t most_terms_in_a_subscript = 200, most_terms_for_a_gather = 4000;

std::optional<Term::Op> term_for(const Expr &node) {
    using Op = Term::Op;
    static const std::map<BinaryOp, Op> binary_ops{
        {BinaryOp::Add, Op::Add},       {BinaryOp::Subtract, Op::Subtract},   {BinaryOp::Multiply, Op::Multiply},
        {BinaryOp::Divide, Op::Divide}, {BinaryOp::Remainder, Op::Remainder}, {BinaryOp::ShiftRight, Op::ShiftRight},
        {BinaryOp::BitAnd, Op::BitAnd}};
    if (const auto *binary = node->as<op::Binary>(); binary && binary_ops.contains(binary->op))
        return binary_ops.at(binary->op);
    if (node->as<op::Convert>() && !is_floating(node->operands[0]->type.scalar())) return Op::Convert;
    return std::nullopt;
}

std::int64_t folding_axes(const Parameter &gather) {
    std::int64_t bits = 0;
    for (std::size_t axis = 0; axis < max_rank; ++axis)
        if (const EdgeRule rule = gather.edge_on_axis(axis); rule == EdgeRule::Wrap || rule == EdgeRule::Mirror)
            bits |= 1 << axis;
    return bits;
}

class TermWriter {
public:
    explicit TermWriter(const Kernel &kernel) : kernel_(kernel), changes_(kernel.body) {
        for (std::size_t i = 0; i < kernel.parameters.size(); ++i)
            if (kernel.parameters[i].mode == Mode::Value)
                values_[*kernel.parameters[i].variable] = static_cast<ParameterId>(i);
        for_each<Declare>(kernel.body, [&](const Declare &declare) { declared_[declare.variable] = declare.value; });
        std::map<const Assign *, Expr> steps;
        for_each_statement(kernel.body, [&](const Statement &statement) {
            // A step leaves the counter between its first value and just beyond its limit.
            const auto *loop = statement.as<Loop>();
            if (const std::optional<Counter> counter = loop ? counter_of(*loop, Changes(loop->body)) : std::nullopt)
                if (const Expr end = value_after(*counter)) steps[loop->body.back().as<Assign>()] = end;
            if (const auto *assign = statement.as<Assign>())
                assigned_[*root_variable(assign->place)].push_back(steps.contains(assign) ? steps[assign]
                                                                                          : assign->value);
            if (const auto *update = statement.as<Update>(); update && update->result)
                assigned_[*root_variable(update->result)].emplace_back();
            if (const auto *print = statement.as<Print>(); print && print->result)
                assigned_[*print->result].emplace_back();
        });
    }

    std::vector<Term> reads_of(ParameterId gather) {
        terms_.clear();
        for_each_node(kernel_.body, [&](const Expr &node) {
            const auto *read = node->as<op::Gather>();
            if (!read || read->parameter != gather || terms_.size() > most_terms_for_a_gather) return;
            for (std::size_t d = 0; d < node->operands.size(); ++d) {
                last_term_ = terms_.size() + most_terms_in_a_subscript;
                write(node->operands[d]);
                if (read->absolute[d]) continue;
                terms_.push_back({.op = Term::Op::Index, .number = static_cast<std::int64_t>(d)});
                terms_.push_back({Term::Op::Add});
            }
            terms_.push_back({.op = Term::Op::Read, .parameter = gather, .number = folding_axes(kernel_[gather])});
        });
        return terms_.size() > most_terms_for_a_gather ? std::vector<Term>() : terms_;
    }

private:
    /// As an I64, of which the counter's type may make something else.
    static Expr value_after(const Counter &counter) {
        if (!counter.limit) return nullptr;
        return binary(BinaryOp::Add, convert(Scalar::I64, counter.limit), integer(Scalar::I64, counter.step));
    }

    void write(const Expr &node) {
        const Scalar type = node->type.scalar();
        if (terms_.size() > last_term_) {
            terms_.push_back({Term::Op::Unknown, type});
        } else if (const std::optional<std::int64_t> value = integer_value(node)) {
            terms_.push_back({.op = Term::Op::Literal, .type = type, .number = *value});
        } else if (const auto *index = node->as<op::IndexOf>()) {
            terms_.push_back({.op = Term::Op::Index, .number = index->dimension});
        } else if (const auto *extent = node->as<op::ExtentOf>()) {
            terms_.push_back({.op = Term::Op::Extent, .parameter = extent->gather, .number = extent->dimension});
        } else if (const std::optional<Term> part = part_of_value(node)) {
            terms_.push_back({Term::Op::Value, type, part->parameter, part->number});
        } else if (const auto *read = node->as<op::Read>()) {
            write_variable(read->variable, type);
        } else {
            write_operation(node, type);
        }
    }

    void write_operation(const Expr &node, Scalar type) {
        const std::vector<Expr> &x = node->operands;
        const auto *unary = node->as<op::Unary>();
        if (node->as<op::Select>()) {
            write(x[1]), write(x[2]);
            terms_.push_back({Term::Op::Either, type});
            terms_.push_back({Term::Op::OrIdle, type});
        } else if (unary && unary->op == UnaryOp::Negate) {
            terms_.push_back({Term::Op::Literal, type});
            write(x[0]);
            terms_.push_back({Term::Op::Subtract, type});
        } else if (const std::optional<Term::Op> op = term_for(node)) {
            for (const Expr &operand : x) write(operand);
            terms_.push_back({*op, type});
        } else {
            terms_.push_back({Term::Op::Unknown, type});
        }
    }

    /// Any of the values that it is ever given.
    void write_variable(VariableId variable, Scalar type) {
        if (!declared_.contains(variable) || !open_.insert(variable).second)
            return terms_.push_back({Term::Op::Unknown, type});
        write(declared_[variable] ? declared_[variable] : integer(type, 0));
        for (const Expr &value : assigned_[variable]) {
            value ? write(value) : terms_.push_back({Term::Op::Unknown, type});
            terms_.push_back({Term::Op::Either, type});
        }
        open_.erase(variable);
    }

    /// Where a place lies in a value parameter, if it always holds those bytes.
    std::optional<Term> part_of_value(const Expr &place) const {
        if (const auto *member = place->as<op::Member>()) {
            std::optional<Term> part = part_of_value(place->operands[0]);
            if (part) part->number += place->operands[0]->type.record()->fields[member->field].offset;
            return part;
        }
        const auto *read = place->as<op::Read>();
        if (!read || changes_.assigns(read->variable)) return std::nullopt;
        if (values_.contains(read->variable))
            return Term{.op = Term::Op::Value, .parameter = values_.at(read->variable)};
        const auto copied = declared_.find(read->variable);
        const bool is_copy = place->type.record() && copied != declared_.end() && copied->second;
        return is_copy ? part_of_value(copied->second) : std::nullopt;
    }

    const Kernel &kernel_;
    Changes changes_;
    std::map<VariableId, ParameterId> values_;
    std::map<VariableId, Expr> declared_;
    std::map<VariableId, std::vector<Expr>> assigned_; ///< null for a value that is no expression
    std::set<VariableId> open_;
    std::vector<Term> terms_;
    std::size_t last_term_ = 0;
};

} // namespace

std::vector<Term> subscript_terms(const Kernel &kernel) {
    std::vector<Term> terms;
    std::optional<TermWriter> writer;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const auto gather = static_cast<ParameterId>(i);
        if (kernel[gather].mode != Mode::Gather) continue;
        if (std::ranges::all_of(reach_of(kernel, gather), [](const auto &axis) { return axis.has_value(); })) continue;
        if (!writer) writer.emplace(kernel);
        std::ranges::copy(writer->reads_of(gather), std::back_inserter(terms));
    }
    return terms;
}

} // namespace sprat::ir
