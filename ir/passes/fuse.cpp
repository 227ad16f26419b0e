#include "ir/passes/fuse.h"

#include "ir/analyses/cost.h"
#include "ir/analyses/irregular.h"
#include "ir/analyses/ranks.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>

namespace sprat::ir {
namespace {

constexpr double most_to_fuse = 1000; // beyond this, memory is not what the calls wait for

bool is_elementwise(Mode mode) { return mode == Mode::In || mode == Mode::Out || mode == Mode::InOut; }
bool is_written(Mode mode) { return mode == Mode::Out || mode == Mode::InOut || mode == Mode::Reduce; }

std::optional<std::string> obstacle_to_fusing(const Kernel &kernel) {
    const auto prints = [](const Block *body) { return contains<Print>(*body); };
    if (std::ranges::any_of(bodies_of(kernel), prints)) return kernel.name + " calls printf";
    if (!kernel.checks.empty()) return kernel.name + " has checks";
    if (is_irregular(kernel)) return kernel.name + " scans, scatters or appends";
    if (contains<Loop>(kernel.body) || operations_in(kernel.body) > most_to_fuse)
        return kernel.name + " computes too much for fusing to pay";
    return std::nullopt;
}

/// For two parameters that are given the same stream.
std::optional<std::string> conflict(const Part &first, const Parameter &earlier, const Part &next,
                                    const Parameter &later) {
    if (!earlier.element || !later.element) return std::nullopt;
    if (is_elementwise(earlier.mode) && is_elementwise(later.mode))
        return earlier.element == later.element ? std::nullopt : std::optional<std::string>("their types differ");
    if (!is_written(earlier.mode)) return std::nullopt;
    const std::string &writer = first.kernel->name, &user = next.kernel->name;
    if (later.mode == Mode::Gather) return fmt::format("{} gathers from what {} writes", user, writer);
    return fmt::format("'{}' of {} has to wait for all of {}", later.name, user, writer);
}

/// Copies one part's code into the fused kernel, under new numbers.
class Importer {
public:
    Importer(const Kernel &part, Kernel &whole) : part_(part), whole_(whole) {}

    void bind(VariableId own, VariableId fused) { variables_[own] = fused; }
    void bind(ParameterId own, ParameterId fused) { gathers_[own] = fused; }

    VariableId variable(VariableId own) {
        if (!variables_.contains(own))
            variables_[own] = whole_.add_variable(part_[own].name, part_[own].type, part_[own].constant);
        return variables_[own];
    }

    Block block(Block body) {
        renumber(body);
        rewrite(body, [&](const Expr &node) { return renumbered(node); });
        return body;
    }

    Parameter parameter(Parameter copy) {
        if (copy.variable) copy.variable = variable(*copy.variable);
        if (!copy.combiner()) return copy;
        auto &combiner = std::get<Combiner>(*copy.reduction);
        for (VariableId *own : {&combiner.left, &combiner.right, &combiner.result}) *own = variable(*own);
        combiner.body = block(std::move(combiner.body));
        return copy;
    }

private:
    LabelId label(LabelId own) {
        if (!labels_.contains(own)) labels_[own] = whole_.add_label(part_[own]);
        return labels_[own];
    }

    void renumber(Block &body) {
        for (Statement &statement : body) {
            std::visit(
                [&](auto &form) {
                    if constexpr (requires { form.variable; }) form.variable = variable(form.variable);
                    if constexpr (requires { form.label; }) form.label = label(form.label);
                },
                statement.form);
            for (Block *inner : blocks_of(statement)) renumber(*inner);
        }
    }

    Expr renumbered(const Expr &node) {
        if (const auto *read = node->as<op::Read>()) return whole_.read(variable(read->variable));
        if (const auto *extent = node->as<op::ExtentOf>(); extent && extent->gather)
            return extent_of(gathers_.at(*extent->gather), extent->dimension);
        if (const auto *read = node->as<op::Gather>())
            return gather(gathers_.at(read->parameter), node->type, read->absolute, node->operands, node->location);
        return node;
    }

    const Kernel &part_;
    Kernel &whole_;
    std::map<VariableId, VariableId> variables_;
    std::map<LabelId, LabelId> labels_;
    std::map<ParameterId, ParameterId> gathers_;
};

class Fuser {
public:
    void add(const Part &part) {
        const std::vector<Parameter> &parameters = part.kernel->parameters;
        kernel_.name += (kernel_.name.empty() ? "" : "_") + part.kernel->name;
        Importer importer(*part.kernel, kernel_);
        const std::size_t first_link = links_.size();
        for (std::size_t i = 0; i < parameters.size(); ++i) links_.push_back(take(part, i, importer));
        for (Statement &statement : importer.block(part.kernel->body)) kernel_.body.push_back(std::move(statement));

        // Only now, since a call reads the values from before it.
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (links_[first_link + i].slot < 0) continue;
            Slot &slot = slots_[links_[first_link + i].slot];
            slot.is_dead = slot.is_dead || part.call->arguments[i].is_last_use;
            if (!is_written(parameters[i].mode)) continue;
            slot.value = importer.variable(*parameters[i].variable);
            slot.last_writer = first_link + i;
            slot.is_consumed = false;
        }
    }

    Fusion finish(const Location &location) && {
        std::vector<std::string> temporaries;
        for (const Slot &slot : slots_) {
            if (!slot.last_writer) continue;
            const Variable result = kernel_[*slot.value];
            Link &link = links_[*slot.last_writer];
            link.is_optional = slot.is_consumed;
            if (slot.is_consumed && slot.is_dead) {
                temporaries.push_back(result.name);
                continue;
            }
            const VariableId stored = kernel_.add_variable(result.name + "_out", result.type);
            link.target = add_parameter({.name = result.name + "_out",
                                         .mode = Mode::Out,
                                         .element = result.type,
                                         .variable = stored,
                                         .is_optional = slot.is_consumed});
            kernel_.body.push_back({Assign{kernel_.read(stored), kernel_.read(*slot.value)}, location});
        }
        kernel_.is_static = true;
        kernel_.location = location;
        return {std::move(kernel_), std::move(links_), std::move(temporaries)};
    }

private:
    /// A stream that the parts use element by element.
    struct Slot {
        int stream;
        std::optional<VariableId> value;        ///< Holds its element so far
        std::optional<std::size_t> last_writer; ///< A link
        bool is_consumed = false;               ///< A later part reads what that wrote
        bool is_dead = false;
    };

    int add_parameter(Parameter parameter) {
        kernel_.parameters.push_back(std::move(parameter));
        return static_cast<int>(kernel_.parameters.size()) - 1;
    }

    Link take(const Part &part, std::size_t index, Importer &importer) {
        const Parameter &parameter = part.kernel->parameters[index];
        if (is_elementwise(parameter.mode) && parameter.element)
            return take_element(parameter, part.call->arguments[index].stream.value(), part.call->location, importer);
        const int own = add_parameter(importer.parameter(parameter));
        importer.bind(static_cast<ParameterId>(index), static_cast<ParameterId>(own));
        return parameter.mode == Mode::Reduce ? Link{.target = own} : Link{.source = own};
    }

    Link take_element(const Parameter &parameter, int stream, const Location &location, Importer &importer) {
        auto slot = std::ranges::find(slots_, stream, &Slot::stream);
        if (slot == slots_.end()) slot = slots_.insert(slot, {stream});
        Link link{.slot = static_cast<int>(slot - slots_.begin())};
        const bool reads = parameter.mode != Mode::Out;
        if (reads && !slot->value) {
            slot->value = kernel_.add_variable(parameter.name, *parameter.element);
            link.source = add_parameter({parameter.name, Mode::In, parameter.element, slot->value});
        }
        slot->is_consumed = slot->is_consumed || reads;
        if (parameter.mode == Mode::In)
            importer.bind(*parameter.variable, *slot->value);
        else
            kernel_.body.push_back(
                {Declare{importer.variable(*parameter.variable), reads ? kernel_.read(*slot->value) : nullptr},
                 location});
        return link;
    }

    Kernel kernel_;
    std::vector<Link> links_;
    std::vector<Slot> slots_;
};

} // namespace

std::optional<std::string> obstacle_to_fusion(std::span<const Part> before, const Part &next) {
    RankRange ranks = allowed_ranks(*next.kernel).domain;
    for (const Part &part : before) {
        for (const Kernel *kernel : {part.kernel, next.kernel})
            if (auto obstacle = obstacle_to_fusing(*kernel)) return obstacle;
        if (std::ranges::any_of(part.call->arguments, &CallSite::Argument::is_awaited))
            return "the host waits for the result of " + part.kernel->name;
        const RankRange own = allowed_ranks(*part.kernel).domain;
        ranks = {std::max(ranks.min, own.min), std::min(ranks.max, own.max)};
        if (ranks.min > ranks.max) return "their domains differ in rank";

        for (std::size_t i = 0; i < part.call->arguments.size(); ++i) {
            for (std::size_t j = 0; j < next.call->arguments.size(); ++j) {
                const std::optional<int> stream = part.call->arguments[i].stream;
                if (!stream || stream != next.call->arguments[j].stream) continue;
                if (auto why = conflict(part, part.kernel->parameters[i], next, next.kernel->parameters[j])) return why;
            }
        }
    }
    return std::nullopt;
}

Fusion fuse(std::span<const Part> parts) {
    Fuser fuser;
    for (const Part &part : parts) fuser.add(part);
    return std::move(fuser).finish(parts.front().call->location);
}

} // namespace sprat::ir
