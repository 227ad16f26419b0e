#include "ir/passes/sweep.h"

#include "ir/analyses/access.h"
#include "ir/analyses/cost.h"
#include "ir/analyses/irregular.h"
#include "ir/reductions.h"
#include "ir/walk.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>

namespace sprat::ir {
namespace {

constexpr double most_to_sweep = 96; // each thread has a copy of the body for each of its cells
constexpr std::size_t most_parameters = 12;
constexpr long most_value_bytes = 128;

bool writes(const Parameter &parameter) { return parameter.mode == Mode::Out || parameter.mode == Mode::InOut; }

/// Along each axis, or nothing if some subscript is not a relative constant.
std::optional<std::array<int, max_rank>> radius_of(const Kernel &kernel, std::size_t gather) {
    const Reach reach = reach_of(kernel, static_cast<ParameterId>(gather));
    std::array<int, max_rank> radius{};
    for (int axis = 0; axis < max_rank; ++axis) {
        if (!reach[axis]) return std::nullopt;
        radius[axis] = static_cast<int>(std::max(-reach[axis]->lowest, reach[axis]->highest));
    }
    return radius;
}

bool is_field(const Kernel &kernel, std::size_t index) {
    const Parameter &gather = kernel.parameters[index];
    const auto feeds = [&](const Parameter &other) { return writes(other) && other.element == gather.element; };
    return gather.mode == Mode::Gather && std::ranges::any_of(kernel.parameters, feeds) && radius_of(kernel, index);
}

std::optional<std::string> obstacle_to_sweeping(const Kernel &stencil, RankRange ranks) {
    long value_bytes = 0;
    for (const Parameter &parameter : stencil.parameters)
        if (parameter.mode == Mode::Value) value_bytes += parameter.element->size();
    if (!ranks.is_fixed() || ranks.min == max_rank) return "its rank is not 1, 2 or 3";
    if (contains<Print>(stencil.body) || !stencil.checks.empty()) return "it calls printf or has checks";
    if (is_irregular(stencil)) return "it scans, scatters or appends";
    if (contains<Loop>(stencil.body) || operations_in(stencil.body) > most_to_sweep)
        return "it computes too much for that to pay";
    if (stencil.parameters.size() > most_parameters || value_bytes > most_value_bytes)
        return fmt::format("it has over {} parameters, or values of over {} bytes", most_parameters, most_value_bytes);
    return std::nullopt;
}

class PassMaker {
public:
    PassMaker(const Kernel &stencil, int rank) : stencil_(stencil), pass_{.body = stencil, .rank = rank} {
        pass_.roles.resize(count());
        for (std::size_t i = 0; i < count(); ++i) pass_.roles[i].is_field = is_field(stencil, i);
    }

    /// A tile that wraps along an axis computes the cells beyond the edge; one that doesn't copies them.
    bool measure() {
        std::array<bool, max_rank> ends{};
        for (std::size_t i = 0; i < count(); ++i) {
            if (!pass_.roles[i].is_field) continue;
            const std::array<int, max_rank> radius = radius_of(stencil_, i).value();
            for (int dimension = 0; dimension < pass_.rank; ++dimension) {
                const int axis = max_rank - pass_.rank + dimension;
                pass_.radius[axis] = std::max(pass_.radius[axis], radius[axis]);
                if (radius[axis] == 0) continue;
                const EdgeRule rule = parameter(i).edge(dimension);
                (rule == EdgeRule::Wrap ? pass_.wraps : ends)[axis] = true;
                if (rule == EdgeRule::Zero || rule == EdgeRule::Halo) pass_.has_rim[axis] = true;
                if (pass_.wraps[axis] && ends[axis]) return false;
            }
        }
        return true;
    }

    Pass finish() && {
        for (std::size_t i = 0; i < count(); ++i) {
            pass_.roles[i].carries = carries_into(i);
            add_operands(i);
        }
        pass_.schedule =
            add_parameter({"carries", Mode::Value, Type(ArrayType{Scalar::I32, static_cast<long>(count())})});
        pass_.body.name += "_sweeps";
        pass_.body.is_static = true;
        describe_interface();
        rewrite(pass_.body.body, [&](const Expr &node) { return node->as<op::Gather>() ? hoisted(node) : node; });
        return std::move(pass_);
    }

private:
    std::size_t count() const { return stencil_.parameters.size(); }
    const Parameter &parameter(std::size_t index) const { return stencil_.parameters[index]; }

    int add_parameter(Parameter added) {
        pass_.body.parameters.push_back(std::move(added));
        return static_cast<int>(pass_.body.parameters.size()) - 1;
    }

    /// Each candidate but one costs an instruction for every cell, so only likely ones are offered.
    std::vector<Carry> carries_into(std::size_t index) const {
        const Parameter &reader = parameter(index);
        std::vector<Carry> results, fields;
        for (std::size_t i = 0; i < count(); ++i) {
            if (parameter(i).element != reader.element) continue;
            if (writes(parameter(i))) results.push_back({i, true});
            if (pass_.roles[i].is_field) fields.push_back({i, false});
        }
        if (pass_.roles[index].is_field) {
            if (fields.size() > results.size()) results.push_back({index, false}); // some field must be constant
            return results;
        }
        if (!reader.element || (reader.mode != Mode::In && reader.mode != Mode::InOut)) return {};
        // It stays as it is, or is the step before in a leapfrog, or is a state without neighbours.
        std::vector<Carry> carries = fields;
        if (results.size() > fields.size())
            std::ranges::copy_if(results, std::back_inserter(carries),
                                 [&](const Carry &result) { return result.parameter != index; });
        carries.push_back({index, reader.mode == Mode::InOut});
        return carries;
    }

    void add_operands(std::size_t index) {
        const Parameter &own = parameter(index);
        Role &role = pass_.roles[index];
        if (role.is_field && std::ranges::count(own.edges, EdgeRule::Halo) > 0)
            role.odd_source = add_parameter({own.name + "_odd", Mode::Gather, own.element, {}, own.edges});
        if (!writes(own)) return;
        for (int age = 0; age < stored_sweeps; ++age)
            role.targets[age] = age == 0 && own.mode == Mode::Out
                                    ? static_cast<int>(index)
                                    : add_parameter({fmt::format("{}_{}", own.name, age), Mode::Out, own.element});
    }

    /// A block reads beyond what it stores, so to the runtime every input is a gather.
    void describe_interface() {
        Kernel &interface = pass_.interface = pass_.body;
        for (std::size_t i = 0; i < count(); ++i) {
            Parameter &operand = interface.parameters[i];
            if (operand.mode == Mode::Value) operand.element = Type(ArrayType{*operand.element, most_sweeps});
            if (!pass_.roles[i].carries.empty()) operand.mode = Mode::Gather;
        }
        for_each_node(stencil_.body, [&](const Expr &node) {
            const auto *read = node->as<op::Gather>();
            const int odd = read ? pass_.roles[static_cast<std::size_t>(read->parameter)].odd_source : -1;
            if (odd < 0) return;
            const Expr twin = gather(static_cast<ParameterId>(odd), node->type, read->absolute, node->operands, {});
            interface.body.push_back({Declare{interface.add_variable("reach", node->type), twin}});
        });
    }

    Expr hoisted(const Expr &node) {
        const ParameterId source = node->as<op::Gather>()->parameter;
        const auto rank = static_cast<std::size_t>(pass_.rank);
        Tap tap{source, std::vector<bool>(rank, false), std::vector<std::int64_t>(rank, 0)};
        if (!pass_.roles[static_cast<std::size_t>(source)].is_field) {
            if (!node->operands.empty()) return node;
            return gather(source, node->type, tap.absolute, std::vector(rank, integer(Scalar::I64, 0)), node->location);
        }
        std::string name = stencil_[source].name;
        for (std::size_t d = 0; d < node->operands.size(); ++d) {
            const std::int64_t offset = tap.subscripts[d] = constant_subscript(node->operands[d]).value();
            name += fmt::format("_{}{}", offset < 0 ? "m" : offset > 0 ? "p" : "", std::abs(offset));
        }
        Kernel &body = pass_.body;
        for (const Input &input : body.inputs)
            if (std::get<Tap>(input.source) == tap) return body.read(input.variable);
        body.inputs.push_back({body.add_variable(name, node->type), tap});
        return body.read(body.inputs.back().variable);
    }

    const Kernel &stencil_;
    Pass pass_;
};

} // namespace

bool is_stencil(const Kernel &kernel) {
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i)
        if (is_field(kernel, i) && radius_of(kernel, i) != std::array<int, max_rank>{}) return !reduces(kernel);
    return false;
}

std::variant<Pass, std::string> make_pass(const Kernel &stencil, RankRange ranks) {
    if (auto obstacle = obstacle_to_sweeping(stencil, ranks)) return std::move(*obstacle);
    PassMaker maker(stencil, ranks.min);
    if (!maker.measure()) return "it mixes wrap with another edge rule along one dimension";
    return std::move(maker).finish();
}

} // namespace sprat::ir
