#include "ir/passes/hoist_edges.h"

#include "ir/analyses/cost.h"
#include "ir/analyses/counters.h"
#include "ir/analyses/slopes.h"
#include "ir/walk.h"

namespace sprat::ir {
namespace {

using enum BinaryOp;

constexpr double most_operations_to_copy = 600; // in a longer turn, edge rules cost less than compiling it twice
constexpr std::int64_t steepest = 1L << 31;     // times a counter's way, it cannot overflow

Expr long_literal(std::int64_t value) { return integer(Scalar::I64, value); }

/// Gives a copied statement variables and labels of its own.
class Renamer {
public:
    explicit Renamer(Kernel &kernel) : kernel_(kernel) {}

    void rename(Statement &statement) {
        for (Expr *expr : expressions_of(statement))
            *expr = rewrite(*expr, [this](const Expr &node) {
                const auto *read = node->as<op::Read>();
                return read && variables_.contains(read->variable) ? kernel_.read(variables_[read->variable]) : node;
            });
        std::visit(Overloaded{[&](Declare &declare) { rename(declare.variable); },
                              [&](Scope &scope) { rename(scope.label); }, [&](Loop &loop) { rename(loop.label); },
                              [&](Leave &leave) {
                                  if (labels_.contains(leave.label)) leave.label = labels_[leave.label];
                              },
                              [](auto &) {}},
                   statement.form);
        for (Block *inner : blocks_of(statement))
            for (Statement &nested : *inner) rename(nested);
    }

private:
    void rename(VariableId &variable) {
        const VariableId old = variable;
        variable = variables_[old] = kernel_.add_variable(kernel_[old].name, kernel_[old].type);
    }
    void rename(LabelId &label) {
        const LabelId old = label;
        label = labels_[old] = kernel_.add_label(kernel_[old]);
    }

    Kernel &kernel_;
    std::map<VariableId, VariableId> variables_;
    std::map<LabelId, LabelId> labels_;
};

bool leaves(const Block &block, LabelId label) {
    bool found = false;
    for_each_statement(block, [&](const Statement &statement) {
        found = found || (statement.as<Leave>() && statement.as<Leave>()->label == label);
    });
    return found;
}

/// Makes the two versions of one loop.
class Versioner {
public:
    Versioner(Kernel &kernel, const Uniformity *lanes, const Statement &loop, const Changes &changes,
              const Counter &counter)
        : kernel_(kernel), lanes_(lanes), original_(loop), changes_(changes), counter_(counter),
          is_counter_([&counter](const Expr &node) { return counter.is_read_by(node); }) {}

    /// Nothing if no subscript would gain.
    std::optional<Block> versions() && {
        turns_ = named("turns", counter_.turns);
        turn_ = declare("turn", long_literal(0));
        require(counter_.is_plain);
        Loop fast = *original_.as<Loop>();
        drop_edge_rules(fast.body);
        if (!gains_) return std::nullopt;

        const Statement test = here(If{binary(GreaterEqual, turn_, turns_), {here(Leave{fast.label})}, {}});
        if (counter_.is_whole_test) fast.body.erase(fast.body.begin());
        fast.body.insert(fast.body.begin(), test);
        fast.body.push_back(here(Assign{turn_, plus(turn_, long_literal(1))}));
        Block inside{here(std::move(fast))};
        Renamer(kernel_).rename(inside.front());
        if (counter_.exit != original_.as<Loop>()->label) inside.push_back(here(Leave{counter_.exit}));
        before_.push_back(here(If{test_, std::move(inside), {original_}}));
        return std::move(before_);
    }

private:
    template <class Form> Statement here(Form form) const { return {std::move(form), original_.location}; }

    Expr named(std::string name, const Expr &value) {
        return integer_value(value) ? value : declare(std::move(name), value);
    }

    Expr declare(std::string name, Expr value) {
        const VariableId variable = kernel_.add_variable(std::move(name), Scalar::I64);
        before_.push_back(here(Declare{variable, std::move(value)}));
        return kernel_.read(variable);
    }

    void require(Expr condition) {
        if (integer_value(condition) == 1) return;
        condition = unary(UnaryOp::Not, any_lane(unary(UnaryOp::Not, condition)));
        test_ = test_ ? binary(And, test_, condition) : condition;
    }

    /// Inner loops have tests of their own.
    void drop_edge_rules(Block &block) {
        for (Statement &statement : block) {
            if (statement.as<Loop>()) continue;
            for (Expr *expr : expressions_of(statement))
                *expr = rewrite(*expr, [this](const Expr &node) {
                    if (!node->as<op::Gather>()) return node;
                    Expr &known = rewritten_[node];
                    return known ? known : known = without_edge_rules(node);
                });
            for (Block *inner : blocks_of(statement)) drop_edge_rules(*inner);
        }
    }

    Expr without_edge_rules(const Expr &node) {
        op::Gather read = *node->as<op::Gather>();
        std::vector<Expr> subscripts = node->operands;
        for (std::size_t d = 0; d < subscripts.size(); ++d) {
            const Expr subscript = changes_.spelled_out(subscripts[d]);
            const std::optional<Slope> slope =
                slope_of(subscript, is_counter_, [this](const Expr &part) { return can_precede_test(part); });
            if (!slope) continue;
            require_linear(*slope);
            Expr start = at_start(subscript);
            const bool is_last = d + 1 == subscripts.size();
            if (const Expr offset = is_last && read.absolute[d] ? offset_from_column(start) : nullptr) {
                require(binary(Equal, start, plus(index_of(*lanes_->row_dimension()), offset)));
                read.absolute[d] = false;
                start = offset;
            }
            start = named(kernel_[read.parameter].name + "_start", start);

            const op::IsInside is_inside{read.parameter, static_cast<int>(subscripts.size() - 1 - d), read.absolute[d]};
            require(ir::is_inside(is_inside, start));
            const Expr pace =
                named(kernel_[read.parameter].name + "_pace", times(slope->per_unit, long_literal(counter_.step)));
            if (integer_value(pace) != 0) {
                require(ir::is_inside(is_inside, plus(start, times(pace, last_turn()))));
                gains_ = true;
            }
            subscripts[d] = inside(plus(start, times(pace, turn_)));
        }
        return gather(read.parameter, node->type, std::move(read.absolute), std::move(subscripts), node->location);
    }

    bool can_precede_test(const Expr &expr) const {
        return changes_.spare(expr) && !any_node(expr, [](const Expr &node) { return node->as<op::Inside>(); });
    }

    Expr last_turn() const { return minus(turns_, long_literal(1)); }
    Expr at_start(const Expr &expr) const { return evaluated_at(expr, is_counter_, counter_.first); }

    /// A value that ends where its slope says it should has not wrapped on the way.
    void require_linear(const Slope &slope) {
        const Expr way = times(long_literal(counter_.step), last_turn());
        require_gentle(slope.per_unit);
        for (const auto &[conversion, per_unit] : slope.widenings) {
            require_gentle(per_unit);
            const Expr value = convert(Scalar::I64, conversion);
            require(binary(Equal, evaluated_at(value, is_counter_, plus(counter_.first, way)),
                           plus(at_start(value), times(per_unit, way))));
        }
    }

    void require_gentle(const Expr &per_unit) {
        require(binary(Less, convert(Scalar::U64, plus(per_unit, long_literal(steepest))),
                       integer(Scalar::U64, 2 * steepest)));
    }

    /// If `position` looks like the element's column plus something uniform, that something. It has yet to be tested.
    Expr offset_from_column(const Expr &position) const {
        if (!lanes_ || !lanes_->row_dimension()) return nullptr;
        const Predicate is_column = [this](const Expr &node) { return lanes_->is_column(node); };
        const Expr whole =
            Changes(kernel_.body).spelled_out(position, [this](VariableId id) { return lanes_->varies(id); });
        const std::optional<Slope> slope =
            slope_of(whole, is_column, [this](const Expr &part) { return !lanes_->varies(part); });
        return slope && integer_value(slope->per_unit) == 1 ? evaluated_at(whole, is_column, long_literal(0)) : nullptr;
    }

    Kernel &kernel_;
    const Uniformity *lanes_;
    const Statement &original_;
    const Changes &changes_;
    const Counter &counter_;
    Predicate is_counter_;
    Block before_;
    Expr turn_, turns_, test_;
    std::map<Expr, Expr> rewritten_; ///< The members of a split struct share one gather
    bool gains_ = false;
};

class Hoister {
public:
    Hoister(Kernel &kernel, const Uniformity *lanes) : kernel_(kernel) {
        if (lanes) lanes_ = *lanes;
    }

    /// A loop's slow version is not looked into again, so that a nest grows by one copy for each level.
    void hoist_within(Block &block) {
        for (std::size_t i = 0; i < block.size(); ++i) {
            std::optional<Block> versions =
                block[i].as<Loop>() ? versions_of(block[i], std::span(block).first(i)) : std::nullopt;
            if (!versions) {
                for (Block *inner : blocks_of(block[i])) hoist_within(*inner);
                continue;
            }
            const auto place = block.erase(block.begin() + static_cast<long>(i));
            block.insert(place, versions->begin(), versions->end());
            i += versions->size() - 1;
            if (lanes_) lanes_ = Uniformity(kernel_, lanes_->row_dimension());
            hoist_within(std::get<Loop>(std::get<If>(block[i].form).then_block.front().form).body);
        }
    }

private:
    std::optional<Block> versions_of(const Statement &statement, std::span<const Statement> earlier) {
        const Loop &loop = *statement.as<Loop>();
        const Changes changes(loop.body);
        const std::optional<Counter> counter = counter_of(loop, changes, earlier);
        if (!counter || (counter->exit != loop.label && leaves(loop.body, loop.label))) return std::nullopt;
        if (lanes_ && (lanes_->varies(counter->variable) || lanes_->varies(counter->turns))) return std::nullopt;
        if (operations_written(loop.body) > most_operations_to_copy) return std::nullopt;
        return Versioner(kernel_, lanes_ ? &*lanes_ : nullptr, statement, changes, *counter).versions();
    }

    Kernel &kernel_;
    std::optional<Uniformity> lanes_;
};

} // namespace

void hoist_edges(Kernel &kernel, const Uniformity *lanes) { Hoister(kernel, lanes).hoist_within(kernel.body); }

} // namespace sprat::ir
