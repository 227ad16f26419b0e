#include "codegen/text/irregular.h"

#include "codegen/text/expressions.h"

#include <algorithm>

namespace sprat::codegen {
namespace {

using ir::Mode;
using ir::UpdateOp;

std::string_view operation_name(UpdateOp op) {
    static constexpr std::string_view names[] = {"",       "Sum",   "BitAnd",   "BitOr",
                                                 "BitXor", "Least", "Greatest", "Exchange"};
    return names[static_cast<std::size_t>(op)];
}

std::optional<ir::Accumulation> accumulation(const KernelPlan &plan, std::size_t parameter) {
    if (plan.written.parameters[parameter].mode != Mode::Scatter) return std::nullopt;
    return accumulation_of(plan.written, static_cast<ir::ParameterId>(parameter));
}

/// One lane's value of a name or a literal.
std::string lane_text(Form &form, const ir::Expr &value) {
    const std::string text = expression_text(form, value);
    if (!form.varies(value)) return text;
    return (value->type == ir::Scalar::Bool ? "as_stored(" + text + ")" : text) + "[lane]";
}

std::string positions_text(Form &form, const ir::Update &update) {
    const std::size_t count = update.absolute.empty() ? ir::max_rank : update.absolute.size();
    std::vector<std::string> positions;
    for (std::size_t d = 0; d < count; ++d) {
        const std::string own = d + 1 < count ? fmt::format("at.outer[{}]", ir::max_rank - count + d)
                                : form.lanes  ? "at.column[lane]"
                                              : "at.column";
        if (update.absolute.empty() || (!update.absolute[d] && ir::integer_value(update.subscripts[d]) == 0))
            positions.push_back(own);
        else if (update.absolute[d])
            positions.push_back(lane_text(form, update.subscripts[d]));
        else
            positions.push_back(fmt::format("add<long>({}, {})", own, lane_text(form, update.subscripts[d])));
    }
    return fmt::format("{}", fmt::join(positions, ", "));
}

std::string method_text(const Form &form, const ir::Update &update) {
    const std::string type = form.words.type(update.type);
    if (update.conflict_check)
        return fmt::format("assign_unless_rival<{}, {}>(launch.domain, at, {}, ",
                           assigned_places(form.kernel, update.parameter), type, *update.conflict_check);
    switch (update.op) {
    case UpdateOp::Assign: return fmt::format("assign<{}>(", type);
    case UpdateOp::CompareExchange: return fmt::format("exchange_if<{}>(", type);
    case UpdateOp::Load: return fmt::format("load<{}>(", type);
    default: return fmt::format("update<{}, {}>(", operation_name(update.op), type);
    }
}

} // namespace

bool is_changed_by_calls(const ir::Parameter &parameter) {
    return parameter.mode == Mode::Scatter || (parameter.mode == Mode::Append && !parameter.pushed);
}

std::string object_type(const KernelPlan &plan, const Form &form, std::size_t parameter) {
    const std::string element = form.words.type(*form.kernel.parameters[parameter].element);
    if (form.kernel.parameters[parameter].mode == Mode::Append) {
        static constexpr std::string_view kinds[] = {"", "Filter", "Expansion", "Unordered"};
        return fmt::format("{}<{}>", kinds[static_cast<std::size_t>(plan.appending)], element);
    }
    const std::optional<ir::Accumulation> bins = accumulation(plan, parameter);
    if (!bins) return fmt::format("Scatter<{}>", element);
    int count = 0;
    for (std::size_t other = 0; other < form.kernel.parameters.size(); ++other)
        count += accumulation(plan, other) ? 1 : 0;
    return fmt::format("Bins<{}, {}, {}, {}>", element, operation_name(bins->op), c_name(bins->type), count);
}

void write_update(Form &form, const ir::Update &update, Writer &out) {
    const std::string &stream = form.words.parameter(update.parameter);
    const std::string positions = positions_text(form, update);
    std::vector<std::string> arguments{fmt::format("{}.find({})", stream, positions), lane_text(form, update.offset)};
    for (const ir::Expr &value : update.values) arguments.push_back(lane_text(form, value));

    if (update.lanes) out.open("for_each_lane({}, [&](int lane)", expression_text(form, update.lanes));
    if (!form.counting.empty()) out.open("if (!{})", form.counting);
    if (update.dropped_check)
        out.line("{}.check_inside(launch.domain, at, {}, {});", stream, *update.dropped_check, positions);
    out.list(fmt::format("{}{}.{}", update.result ? expression_text(form, update.result) + " = " : "", stream,
                         method_text(form, update)),
             arguments, ");");
    if (!form.counting.empty()) out.close();
    if (update.lanes) out.close(");");
}

std::vector<std::size_t> IrregularObjects::parameters(Mode mode) const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < form_.kernel.parameters.size(); ++index)
        if (form_.kernel.parameters[index].mode == mode) found.push_back(index);
    return found;
}

std::string IrregularObjects::declare_room(std::size_t parameter) {
    std::string room = form_.words.fresh(form_.kernel.parameters[parameter].name + "_room");
    out_.line("SPRAT_TEAM_LOCAL {}::Room {};", object_type(plan_, form_, parameter), room);
    return room;
}

void IrregularObjects::begin_team() {
    for (const std::size_t index : parameters(Mode::Scatter)) {
        const std::string room = accumulation(plan_, index) ? ", " + declare_room(index) : "";
        out_.line("{0} {1}(launch.{1}, team{2});", object_type(plan_, form_, index), form_.words.parameter(index),
                  room);
    }
}

void IrregularObjects::begin_tile(const std::map<std::size_t, std::string> &combiners) {
    for (const std::size_t index : parameters(Mode::Scan)) {
        const ir::Parameter &scan = form_.kernel.parameters[index];
        names_[index] = form_.words.fresh(scan.name + "_scan");
        out_.line("Scan<{}, {}, Work, {}> {}(tile, launch.{}, {});", combiners.at(index),
                  form_.words.type(*scan.element), index, names_[index], form_.words.parameter(index),
                  form_.words.identity(index));
    }
    for (const std::size_t index : parameters(Mode::Append)) {
        const ir::Parameter &stream = form_.kernel.parameters[index];
        const std::string room = declare_room(index);
        names_[index] = stream.pushed ? form_.words.fresh(stream.name + "_filter") : form_.words.parameter(index);
        out_.line("{} {}(tile, launch.{}, {});", object_type(plan_, form_, index), names_[index],
                  form_.words.parameter(index), room);
    }
}

void IrregularObjects::specialise(const std::function<void()> &write_sweep) {
    std::vector<std::string> bins;
    for (const std::size_t index : parameters(Mode::Scatter))
        if (accumulation(plan_, index)) bins.push_back(form_.words.parameter(index));
    if (bins.empty() || !plan_.favours_bins) return write_sweep();
    out_.open("if ({}.is_private())", fmt::join(bins, ".is_private() && "));
    for (const std::string &name : bins) out_.line("{}.assume_private();", name);
    write_sweep();
    out_.close_and_open("else");
    write_sweep();
    out_.close();
}

void IrregularObjects::take_values() {
    for (const auto &[index, name] : names_)
        if (const ir::Parameter &stream = form_.kernel.parameters[index]; stream.variable)
            out_.line("{}.take(at, {}{});", name, form_.name(*stream.variable),
                      stream.pushed ? ", " + form_.name(*stream.pushed) : "");
}

void IrregularObjects::finish_tile() {
    for (const auto &[index, name] : names_) out_.line("{}.finish();", name);
}

void IrregularObjects::finish_team() {
    for (const std::size_t index : parameters(Mode::Scatter))
        if (accumulation(plan_, index)) out_.line("{}.finish(team);", form_.words.parameter(index));
}

} // namespace sprat::codegen
