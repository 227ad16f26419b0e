#include "codegen/opencl/launch.h"

#include "codegen/opencl/spelling.h"
#include "ir/walk.h"
#include "sprat/abi.h"

#include <fmt/ranges.h>

#include <set>

namespace sprat::codegen::opencl {
namespace {

using ir::Mode;

/// The pointers in its operand, in the order in which the runtime passes their buffers. See SpratOpenCl.
std::vector<std::string_view> pointers_of(Mode mode) {
    switch (mode) {
    case Mode::Value:
    case Mode::In: return {"source"};
    case Mode::Out:
    case Mode::Reduce: return {"target"};
    case Mode::InOut: return {"target", "source"};
    case Mode::Scan: return {"target", "chains"};
    case Mode::Append: return {"target", "count"};
    default: return {"origin"};
    }
}

std::string_view operand_type(Mode mode) {
    return mode == Mode::Scan     ? "Scanned"
           : mode == Mode::Append ? "Appended"
           : has_own_shape(mode)  ? "Window"
                                  : "Elements";
}

class LaunchWriter {
public:
    LaunchWriter(const KernelPlan &plan, Form &form, Writer &out) : plan_(plan), form_(form), out_(out) {
        for (std::size_t i = 0; i < form.kernel.parameters.size(); ++i)
            if (const ir::Parameter &one = form.kernel.parameters[i]; one.element)
                operands_.push_back(
                    {one, static_cast<ir::ParameterId>(i), form.words.parameter(i), form.words.type(*one.element)});
    }

    void write_structs() {
        out_.open("typedef struct");
        out_.line("Domain domain;");
        for (const auto &[parameter, id, name, type] : operands_) {
            if (parameter.mode == Mode::Value)
                out_.line("struct {{ long source; {} bytes OPERAND; }} {};", type, name);
            else
                out_.line("{} {} OPERAND;", operand_type(parameter.mode), name);
            if (parameter.mode == Mode::Scatter) out_.line("long {0}span, {0}owners;", name);
        }
        out_.close(" Given;");
        out_.line("SIZE_IS(Given, SPRAT_LAUNCH_SIZE);");
        out_.blank_line();

        out_.open("typedef struct");
        out_.line("Domain domain;");
        out_.line("global ulong *found;");
        out_.line("long *next_push;");
        out_.line("bool is_counting;");
        for (const Operand &operand : operands_) {
            const auto &[parameter, id, name, type] = operand;
            if (parameter.mode == Mode::Value) {
                out_.line("{}{} {}{};", is_large_value(parameter) ? "global const " : "", type,
                          is_large_value(parameter) ? "*" : "", name);
                continue;
            }
            out_.line("{} {};", operand_type(parameter.mode), name);
            for (const std::string_view pointer : pointers_of(parameter.mode))
                out_.line("global {} *{}{};", pointee(operand, pointer), name, pointer);
        }
        out_.close(" Launch;");
        out_.blank_line();
    }

    void write_macros(bool is_in_memory) {
        std::vector<std::string> parameters{is_in_memory ? "global const Given *given_in_memory" : "const Given given",
                                            "global uchar *work", "global ulong *found"};
        std::vector<std::string> members{".domain = given.domain", ".found = found"};
        for (const Operand &operand : operands_) {
            const auto &[parameter, id, name, type] = operand;
            const bool is_value = parameter.mode == Mode::Value;
            if (!is_value) members.push_back(fmt::format(".{0} = given.{0}", name));
            for (const std::string_view pointer : pointers_of(parameter.mode)) {
                parameters.push_back(fmt::format("global uchar *{}{}", name, pointer));
                const std::string place =
                    fmt::format("POINTER({0}, {1}{2}, given.{1}.{2})", pointee(operand, pointer), name, pointer);
                members.push_back(!is_value ? fmt::format(".{}{} = {}", name, pointer, place)
                                  : is_large_value(parameter)
                                      ? fmt::format(".{0} = {0}source ? {1} : &given.{0}.bytes", name, place)
                                      : fmt::format(".{0} = {0}source ? *{1} : given.{0}.bytes", name, place));
            }
        }
        if (is_in_memory) out_.line("#define given (*given_in_memory)");
        out_.line("#define PARAMETERS \\\n    {}", fmt::join(parameters, ", \\\n    "));
        out_.line("#define TAKE_LAUNCH Launch launch = {{ \\\n    {}}}", fmt::join(members, ", \\\n    "));
        out_.blank_line();
    }

    void write_functions() {
        for (const Operand &operand : operands_) {
            if (operand.parameter.mode == Mode::Gather) write_reads(operand);
            if (operand.parameter.mode == Mode::Append) write_push(operand);
        }
        std::set<std::string> atomics;
        ir::for_each_statement(form_.kernel.body, [&](const ir::Statement &statement) {
            const auto *update = statement.as<ir::Update>();
            const std::string combiner = update ? combiner_of(*update) : "";
            if (combiner.empty() || !atomics.insert(combiner).second) return;
            out_.line("ATOMIC(atomic_{0}, {1}, {2}, {0})", combiner, form_.words.type(update->type),
                      update->type.size() == 8 ? "ulong, atom_cmpxchg" : "uint, atomic_cmpxchg");
        });
        out_.blank_line();
    }

private:
    struct Operand {
        const ir::Parameter &parameter;
        ir::ParameterId id;
        std::string name, type;
    };

    static std::string pointee(const Operand &operand, std::string_view pointer) {
        return pointer == "chains" ? "ulong" : pointer == "count" ? "long" : operand.type;
    }

    static std::string step_along(const Operand &gather, int axis, std::string_view subscript) {
        static constexpr std::string_view rules[] = {"Clamp", "Zero", "Wrap", "Mirror", "Halo"};
        const int dimension = axis - (ir::max_rank - static_cast<int>(gather.parameter.edges.size()));
        const ir::EdgeRule rule = gather.parameter.edge(std::max(dimension, 0));
        return fmt::format("spot = along(spot, &launch->{}, {}, {}, {});", gather.name, axis,
                           rules[static_cast<std::size_t>(rule)], subscript);
    }

    void write_reads(const Operand &gather) {
        std::set<int> ranks;
        for (const ir::Input &input : form_.kernel.inputs)
            if (const auto *tap = std::get_if<ir::Tap>(&input.source); tap && tap->parameter == gather.id)
                ranks.insert(static_cast<int>(tap->subscripts.size()));
        ir::for_each_node(form_.kernel.body, [&](const ir::Expr &node) {
            if (const auto *read = node->as<ir::op::Gather>(); read && read->parameter == gather.id)
                ranks.insert(static_cast<int>(node->operands.size()));
        });
        ranks.erase(1);
        for (const int rank : ranks) {
            std::string subscripts;
            for (int d = 0; d + 1 < rank; ++d) subscripts += fmt::format(", Subscript i{}", d);
            out_.open("INLINE Spot {}row{}(const Launch *launch{})", gather.name, rank - 1, subscripts);
            out_.line("Spot spot = origin();");
            for (int d = 0; d + 1 < rank; ++d)
                out_.line("{}", step_along(gather, ir::max_rank - rank + d, fmt::format("i{}", d)));
            out_.line("return spot;");
            out_.close();
        }
        out_.open("INLINE {} {}read(const Launch *launch, Spot spot, Subscript column)", gather.type, gather.name);
        out_.line("{}", step_along(gather, ir::max_rank - 1, "column"));
        out_.line("return spot.exists ? launch->{}origin[spot.index] : ({}){{0}};", gather.name, gather.type);
        out_.close();
        out_.blank_line();
    }

    void write_push(const Operand &append) {
        out_.open("INLINE void {}push(const Launch *launch, {} value)", append.name, append.type);
        out_.line("const long place = {};", plan_.appending == ir::Appending::Unordered
                                                ? "atom_add(launch->" + append.name + "count, 1L)"
                                                : "(*launch->next_push)++");
        out_.line("if (!launch->is_counting && place < launch->{0}.extent[0]) launch->{0}target[place] = value;",
                  append.name);
        out_.close();
    }

    const KernelPlan &plan_;
    Form &form_;
    Writer &out_;
    std::vector<Operand> operands_;
};

} // namespace

void write_launch(const KernelPlan &plan, const Traits &traits, Form &form, Writer &out) {
    LaunchWriter writer(plan, form, out);
    writer.write_structs();
    writer.write_macros(traits.needs & SPRAT_NEEDS_LAUNCH_IN_MEMORY);
    writer.write_functions();
}

} // namespace sprat::codegen::opencl
