#include "codegen/text/functions.h"

#include "codegen/text/expressions.h"
#include "codegen/text/irregular.h"
#include "codegen/text/statements.h"
#include "ir/analyses/cost.h"
#include "ir/passes/find_strides.h"
#include "ir/walk.h"

#include <algorithm>

namespace sprat::codegen {
namespace {

using ir::Mode;

std::string operand_type(const Form &form, const ir::Parameter &parameter) {
    const std::string element = form.words.type(*parameter.element);
    switch (parameter.mode) {
    case Mode::Gather: break;
    case Mode::Value: return "Value<" + element + ">";
    case Mode::Scan: return "Scanned<" + element + ">";
    case Mode::Scatter: return "Targets<" + element + ">";
    case Mode::Append: return "Appended<" + element + ">";
    default: return "Elements<" + element + ">";
    }
    static constexpr std::string_view rules[] = {"Clamp", "Zero", "Wrap", "Mirror", "Halo"};
    std::string type = "Window<" + element;
    for (std::size_t d = 0; d < std::max<std::size_t>(parameter.edges.size(), 1); ++d)
        type += fmt::format(", Edge::{}", rules[static_cast<std::size_t>(parameter.edge(d))]);
    return type + ">";
}

std::string write_combiner(Form &form, const ir::Parameter &result, Writer &out) {
    const ir::Combiner &combiner = *result.combiner();
    const std::string name = form.words.fresh("Combine_" + result.name), type = form.words.type(*result.element);
    const std::string returning = fmt::format("return {};", form.name(combiner.result));
    out.open("struct {}", name);
    out.open("SPRAT_FUNCTION static {0} of({0} {1}, {0} {2})", type, form.name(combiner.left),
             form.name(combiner.right));
    out.line("{} {} = {{}};", type, form.name(combiner.result));
    write_body(form, combiner.body, returning, out);
    out.line("{}", returning);
    out.close();
    out.close(";");
    out.blank_line();
    return name;
}

class FunctionWriter {
public:
    FunctionWriter(const KernelPlan &plan, Form &form, Dialect dialect, std::string_view suffix, Writer &out)
        : plan_(plan), form_(form), kernel_(form.kernel), is_cuda_(dialect == Dialect::Cuda && !form.rows),
          is_patch_(dialect == Dialect::Cuda && form.rows), suffix_(suffix), out_(out), irregular_(plan, form, out) {
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i)
            if (is_cuda_ && plan.appending == ir::Appending::Expansion && kernel_.parameters[i].mode == Mode::Append)
                counted_ = form.words.parameter(i), form.counting = counted_ + ".is_counting()";
    }

    void write_element() {
        std::vector<std::string> parameters{"const Launch &launch", place()};
        for (const ir::Input &input : kernel_.inputs) parameters.push_back(declaration(input.variable, false));
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
            const ir::Parameter &parameter = kernel_.parameters[i];
            if (parameter.variable)
                parameters.push_back(
                    declaration(*parameter.variable, parameter.mode != Mode::Value && parameter.mode != Mode::In));
            if (parameter.pushed) parameters.push_back(declaration(*parameter.pushed, true));
            if (is_changed_by_calls(parameter))
                parameters.push_back(object_type(plan_, form_, i) + " &" + form_.words.parameter(i));
        }
        out_.attribute_to(kernel_.location);
        const std::string_view kind = plan_.is_optimised() ? "SPRAT_FUNCTION" : "[[clang::optnone]] static";
        out_.open_list(fmt::format("{} void element{}(", kind, suffix_), parameters, ")");
        if (!plan_.is_optimised()) out_.open("[[clang::noinline]]");
        if (form_.rows) out_.line("const auto &at = stack;");
        write_body(form_, kernel_.body, "return;", out_);
        if (!plan_.is_optimised()) out_.close();
        out_.close();
        out_.blank_line();
    }

    void write_run(const std::map<std::size_t, std::string> &combiners) {
        const bool takes_team = !is_cuda_ && is_irregular(kernel_);
        out_.attribute_to(kernel_.location);
        if (is_cuda_) out_.line("template <class Work>");
        if (is_patch_)
            out_.open("SPRAT_FUNCTION void run(const Launch &launch, const Thread<{}, {}> &tile)", plan_.gpu_pack,
                      plan_.gpu_compact_axes);
        else
            out_.open("SPRAT_FUNCTION void run{}(const Launch &launch, const {})", suffix_,
                      takes_team ? "Team &team" : "Work &tile");
        for (const Stream &value : streams({Mode::Value}))
            out_.line("const auto {0}{1} = launch.{1}.{2}();", value.is_small ? "" : "&", value.name,
                      value.is_small ? "copy" : "get");
        if (is_cuda_ && has_mode(kernel_, Mode::Scatter)) out_.line("const Team team{{launch.domain}};");
        irregular_.begin_team();
        if (takes_team) out_.open("team.take_tiles{}<Work>([&](const Work &tile)", plan_.is_ordered ? "_in_order" : "");
        write_tile(combiners);
        if (takes_team) out_.close(");");
        irregular_.finish_team();
        out_.close();
        out_.blank_line();
    }

private:
    struct Stream {
        std::size_t index;
        std::string name;
        ir::VariableId variable;
        bool is_small;
    };

    std::vector<Stream> streams(std::initializer_list<Mode> modes) const {
        std::vector<Stream> found;
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
            const ir::Parameter &parameter = kernel_.parameters[i];
            if (parameter.variable && std::ranges::count(modes, parameter.mode))
                found.push_back(
                    {i, form_.words.parameter(i), *parameter.variable, parameter.element->size() <= small_value_bytes});
        }
        return found;
    }

    std::string place() const {
        if (form_.rows) return is_patch_ ? "const Patch &stack" : "const auto &stack";
        return form_.lanes ? "const PositionOf<width> &at" : "const Position<long> &at";
    }

    std::string declaration(ir::VariableId id, bool is_written) {
        if (form_.is_stacked(id))
            return fmt::format("{}{} &{}", is_written ? "" : "const ",
                               is_patch_ ? "Patched<" + form_.type(id) + ">" : "auto", form_.name(id));
        const bool by_reference = is_written || !kernel_[id].type.is_scalar();
        return fmt::format("{}{} {}{}", by_reference && !is_written ? "const " : "", form_.type(id),
                           by_reference ? "&" : "", form_.name(id));
    }

    void write_tile(const std::map<std::size_t, std::string> &combiners) {
        for (const Stream &result : totalled()) {
            totals_[result.index] = form_.words.fresh(result.name + "_total");
            out_.line("Total<{}, {}, Work> {}(tile, {});", combiners.at(result.index),
                      form_.words.type(*kernel_.parameters[result.index].element), totals_[result.index],
                      form_.words.identity(result.index));
        }
        irregular_.begin_tile(combiners);
        if (!counted_.empty()) out_.open("_Pragma(\"unroll\") for (int pass = 0; pass < 2; ++pass)");
        irregular_.specialise([this] { write_sweep(); });
        if (!counted_.empty()) out_.line("{}.stop_counting();", counted_), out_.close();
        irregular_.finish_tile();
        for (const Stream &result : totalled()) out_.line("{}.finish(launch.{});", totals_[result.index], result.name);
    }

    /// An ordered kernel stores its contributions instead.
    std::vector<Stream> totalled() const { return plan_.is_ordered ? std::vector<Stream>() : streams({Mode::Reduce}); }

    void write_store(const Stream &stream) {
        const std::string condition = kernel_.parameters[stream.index].is_optional ? "launch." + stream.name + ".target"
                                      : form_.counting.empty()                     ? ""
                                                                                   : "!" + form_.counting;
        out_.line("{1}store(at, launch.{0}, {0});", stream.name, condition.empty() ? "" : "if (" + condition + ") ");
    }

    void write_sweep() {
        const std::vector<Stream> written =
            plan_.is_ordered ? streams({Mode::Out, Mode::InOut, Mode::Reduce}) : streams({Mode::Out, Mode::InOut});
        const bool is_gpu_map = is_cuda_ && !plan_.gpu_takes_tiles;
        const bool splits_rows = plan_.splits_rows && !(is_gpu_map && written.empty());
        if (is_patch_)
            out_.open("tile.sweep_patch([&](auto at)");
        else if (form_.rows)
            out_.open("tile.sweep_stacks([&](auto at)");
        else if (!splits_rows)
            out_.open("tile.sweep([&](auto at)");
        else if (plan_.favours_bins && !is_cuda_ && !form_.lanes)
            out_.open("sweep_unrolled(tile, [&](auto at)");
        else if (plan_.copies_ends && form_.lanes && form_.rank)
            out_.open("tile.sweep_stencil<{}>({}, [&](auto at)", *form_.rank, interior());
        else if (!is_cuda_ || is_gpu_map)
            out_.open("tile.sweep({}, [&](auto at)", interior());
        else if (totals_.empty() && !plan_.is_ordered)
            out_.open("tile.template sweep_wide<{}>({}, [&](auto at)", plan_.gpu_pack, interior());
        else
            out_.open("tile.template sweep<{}>({}, [&](auto at)", plan_.gpu_batch, interior());
        if (form_.rows) out_.line("const auto &stack = at;");
        write_inputs();
        for (const Stream &stream : streams({Mode::In}))
            if (!is_cuda_ && !form_.rows && written.empty()) out_.line("fetch_ahead(at, launch.{});", stream.name);
        for (const Stream &stream : streams({Mode::In, Mode::InOut}))
            define(stream.variable, fmt::format("load(at, launch.{})", stream.name));
        for (const Stream &stream : streams({Mode::Out, Mode::Append})) {
            define_zero(stream.variable);
            if (const auto pushed = kernel_.parameters[stream.index].pushed) define_zero(*pushed);
        }
        for (const Stream &result : streams({Mode::Reduce, Mode::Scan}))
            define(result.variable, in_every_lane(result.variable, form_.words.identity(result.index)));
        write_element_call();
        for (const Stream &stream : written) write_store(stream);
        for (const Stream &result : totalled()) out_.line("{}.take(at, {});", totals_[result.index], result.name);
        irregular_.take_values();
        out_.close(is_gpu_map && splits_rows ? ", launch." + written.front().name + ");" : ");");
    }

    /// A tap's row is read at the element's own column too, so each range includes 0.
    std::string interior() const {
        std::map<ir::ParameterId, std::pair<std::int64_t, std::int64_t>> ranges;
        const auto include = [&](ir::ParameterId gather, std::int64_t offset) {
            auto &[leftmost, rightmost] = ranges[gather];
            leftmost = std::min(leftmost, offset);
            rightmost = std::max(rightmost, offset);
        };
        for (const ir::Input &input : kernel_.inputs)
            if (const auto *tap = std::get_if<ir::Tap>(&input.source))
                include(tap->parameter, is_cuda_ ? 0 : tap->subscripts.back());
        std::string_view limit;
        ir::for_each_node(kernel_.body, [&](const ir::Expr &node) {
            const auto *gather = node->as<ir::op::Gather>();
            if (const auto offset = gather ? ir::offset_of_strided(node->operands.back()) : std::nullopt) {
                include(gather->parameter, *offset);
                limit = ".before(1 << 30)";
            }
        });
        std::string text = fmt::format("Interior(launch.domain){}", limit);
        for (const auto &[gather, range] : ranges)
            text +=
                fmt::format(".reading(launch.{}, {}, {})", form_.words.parameter(gather), range.first, range.second);
        return text;
    }

    void write_inputs() {
        std::map<std::string, std::string> rows;
        for (const ir::Input &input : kernel_.inputs) {
            const auto *tap = std::get_if<ir::Tap>(&input.source);
            if (!tap) {
                define(input.variable, "at.column.active()");
                continue;
            }
            if (form_.rows) {
                define(input.variable, fmt::format("tap<{}>(at, {})", tap->subscripts.back(), row_text(form_, *tap)));
                continue;
            }
            const auto [row, is_new] = rows.try_emplace(row_text(form_, *tap));
            if (is_new) {
                row->second = form_.words.fresh(kernel_[tap->parameter].name + "_row");
                out_.line("const auto {} = tapped(at, {});", row->second, row->first);
            }
            define(input.variable, fmt::format("tap<{}>(at, {})", tap->subscripts.back(), row->second));
        }
    }

    void write_element_call() {
        const std::string_view lane = is_cuda_ ? "[lane]" : "";
        std::vector<std::string> arguments{"launch", fmt::format("at{}", lane)};
        for (const ir::Input &input : kernel_.inputs)
            arguments.push_back(fmt::format("{}{}", form_.name(input.variable), lane));
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
            const ir::Parameter &parameter = kernel_.parameters[i];
            for (const std::optional<ir::VariableId> &variable : {parameter.variable, parameter.pushed})
                if (variable)
                    arguments.push_back(
                        fmt::format("{}{}", form_.name(*variable), parameter.mode == Mode::Value ? "" : lane));
            if (is_changed_by_calls(parameter)) arguments.push_back(form_.words.parameter(i));
        }
        if (is_cuda_) out_.open("at.for_each([&](int lane)");
        out_.list(fmt::format("element{}(", suffix_), arguments, ");");
        if (is_cuda_) out_.close(");");
    }

    std::string in_every_lane(ir::VariableId id, const std::string &value) const {
        if (is_cuda_) return "at.all(" + value + ")";
        return form_.varies(id) && kernel_[id].type != ir::Scalar::Bool ? form_.type(id) + "(" + value + ")" : value;
    }

    void define_zero(ir::VariableId id) { define(id, is_cuda_ ? "zeros<" + form_.type(id) + ">(at)" : "{}"); }

    void define(ir::VariableId id, const std::string &value) {
        if (is_cuda_)
            out_.line("auto {} = {};", form_.name(id), value);
        else
            out_.line("{}", definition_text(form_, id,
                                            form_.type(id) == "Mask" && value != "{}" ? "Mask(" + value + ")" : value));
    }

    const KernelPlan &plan_;
    Form &form_;
    const ir::Kernel &kernel_;
    bool is_cuda_;  ///< Its values come in packs
    bool is_patch_; ///< It is for a GPU too, but its values are stacked as on a CPU
    std::string_view suffix_;
    Writer &out_;
    IrregularObjects irregular_;
    std::string counted_; ///< The append parameter, if the body runs twice for its sake
    std::map<std::size_t, std::string> totals_;
};

/// A scan needs more registers than so many blocks would leave it.
bool is_light_filter(const KernelPlan &plan) {
    return plan.is_ordered && !ir::has_mode(plan.written, ir::Mode::Scan) && plan.gpu_batch > 1 &&
           ir::bytes_moved(plan.written) <= 8;
}

} // namespace

std::string_view built_in_combiner(ir::ReduceOp op, const ir::Type &type) {
    static constexpr std::string_view for_numbers[] = {"Sum",   "Product", "Minimum", "Maximum", "BitAnd",
                                                       "BitOr", "BitXor",  "All",     "Any"};
    static constexpr std::string_view for_bools[] = {"BitOr", "BitAnd", "BitAnd", "BitOr", "BitAnd",
                                                     "BitOr", "BitXor", "BitAnd", "BitOr"};
    return (type == ir::Scalar::Bool ? for_bools : for_numbers)[static_cast<std::size_t>(op)];
}

std::map<std::size_t, std::string> write_shared_types(Form &scalar, Writer &out) {
    const std::vector<ir::Parameter> &parameters = scalar.kernel.parameters;
    out.open("struct Launch");
    out.line("SpratDomain domain;");
    for (std::size_t i = 0; i < parameters.size(); ++i)
        if (parameters[i].element) out.line("{} {};", operand_type(scalar, parameters[i]), scalar.words.parameter(i));
    out.close(";");
    out.blank_line();

    std::map<std::size_t, std::string> combiners;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const ir::Parameter &result = parameters[i];
        if (result.combiner())
            combiners[i] = write_combiner(scalar, result, out);
        else if (result.reduction)
            combiners[i] = built_in_combiner(std::get<ir::ReduceOp>(*result.reduction), *result.element);
    }
    return combiners;
}

void write_element(const KernelPlan &plan, Form &scalar, Writer &out) {
    FunctionWriter(plan, scalar, Dialect::Cuda, "", out).write_element();
}

void write_functions(const KernelPlan &plan, Form &form, Dialect dialect,
                     const std::map<std::size_t, std::string> &combiners, std::string_view suffix, Writer &out) {
    for (const VectorForm &vector : plan.vectors)
        if (vector.rows && &vector.kernel == &form.kernel) form.rows = &*vector.rows;
    if (dialect == Dialect::Cuda && !form.rows && (plan.gpu_reads_in_step || plan.gpu_patch))
        out.line("constexpr int resident_blocks = 2;");
    else if (dialect == Dialect::Cuda && is_light_filter(plan))
        out.line("constexpr int resident_blocks = 6;"); // others must be loading while one waits on the chain
    if (form.lanes && plan.spares_divider) out.line("using spare_divider::sqrt;");
    FunctionWriter writer(plan, form, dialect, suffix, out);
    writer.write_element();
    writer.write_run(combiners);
    if (dialect != Dialect::Cuda || !plan.gpu_patch || form.rows) return;
    Form patch{form.kernel, form.words, plan.gpu_compact_axes, nullptr, &*plan.gpu_patch};
    write_functions(plan, patch, dialect, combiners, "_patch", out);
}

} // namespace sprat::codegen
