#include "codegen/text/description.h"

#include "codegen/opencl/source.h"
#include "codegen/text/proposals.h"
#include "ir/analyses/access.h"
#include "ir/analyses/cost.h"
#include "ir/analyses/subscripts.h"
#include "ir/printer.h"
#include "ir/reductions.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

namespace sprat::codegen {
namespace {

std::string site(const ir::Location &location) {
    return fmt::format("{{{}, {}}}", ir::quoted(location.file ? *location.file : ""), location.line);
}

std::string reach(const ir::Kernel &kernel, std::size_t index) {
    const ir::Parameter &gather = kernel.parameters[index];
    const ir::Reach offsets = ir::reach_of(kernel, static_cast<ir::ParameterId>(index));
    std::vector<std::string> axes;
    for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
        const ir::EdgeRule rule = gather.edge_on_axis(axis);
        // A read that wraps or is mirrored lands far from where its subscript points.
        const bool is_local = rule != ir::EdgeRule::Wrap && rule != ir::EdgeRule::Mirror;
        const ir::Offsets range = offsets[axis].value_or(ir::Offsets{});
        const bool stays_put = range.lowest == 0 && range.highest == 0;
        const bool folds = offsets[axis] && !stays_put;
        axes.push_back(fmt::format("{{{:d}, {:d}, {}, {}, {:d}, {:d}}}", offsets[axis] && (is_local || stays_put),
                                   rule == ir::EdgeRule::Halo, range.lowest, range.highest,
                                   folds && rule == ir::EdgeRule::Mirror, folds && rule == ir::EdgeRule::Wrap));
    }
    return fmt::format("{{{}}}", fmt::join(axes, ", "));
}

std::string_view kind_of(const ir::Type &type) {
    if (!type.is_scalar()) return "STRUCT";
    if (type.scalar() == ir::Scalar::Bool) return "BOOL";
    return ir::is_floating(type.scalar()) ? "FLOATING" : ir::is_signed_integer(type.scalar()) ? "SIGNED" : "UNSIGNED";
}

std::string accumulation_fields(const ir::Accumulation &found) {
    static constexpr std::string_view updates[] = {"ANY_UPDATE", "ADD", "BIT_AND", "BIT_OR", "BIT_XOR", "MIN", "MAX"};
    const ir::Type type = found.type;
    return fmt::format("{{SPRAT_{}, SPRAT_KIND_{}, {}}}", updates[static_cast<std::size_t>(found.op)], kind_of(type),
                       type.size());
}

void mark_significant(const ir::Type &type, long offset, std::string &marks) {
    if (type.is_scalar()) std::fill_n(marks.begin() + offset, type.size(), '1');
    if (const ir::ArrayType *array = type.array())
        for (long i = 0; i < array->length; ++i)
            mark_significant(array->element, offset + i * array->element.size(), marks);
    if (const ir::StructType *record = type.record())
        for (const ir::Field &field : record->fields) mark_significant(field.type, offset + field.offset, marks);
}

/// `member` is its operand's name in the struct Launch.
std::vector<std::string> first_fields(const ir::Parameter &parameter, std::string_view member) {
    std::vector<std::string> fields{".name = " + ir::quoted(parameter.name),
                                    ".mode = SPRAT_" + llvm::StringRef(spelling(parameter.mode)).upper()};
    if (parameter.element) {
        fields.push_back(fmt::format(".element_size = {}", parameter.element->size()));
        fields.push_back(fmt::format(".offset = __builtin_offsetof(Launch, {})", member));
    }
    if (parameter.mode == ir::Mode::Value && !parameter.element->is_scalar()) {
        std::string marks(static_cast<std::size_t>(parameter.element->size()), '0');
        mark_significant(*parameter.element, 0, marks);
        fields.push_back(".significant = " + ir::quoted(marks));
    }
    return fields;
}

void write_parameter(const KernelPlan &kernel, std::size_t index, const Vocabulary &words, Writer &out) {
    const ir::Parameter &parameter = kernel.written.parameters[index];
    std::vector<std::string> fields = first_fields(parameter, parameter.element ? words.parameter(index) : "");
    if (has_own_shape(parameter.mode)) {
        const ir::GatherRanks &ranks = kernel.ranks.parameters[index];
        fields.push_back(fmt::format(".min_rank = {}, .max_rank = {}, .has_domain_rank = {:d}", ranks.range.min,
                                     ranks.range.max, ranks.is_domains));
    }
    if (parameter.mode == ir::Mode::Gather) fields.push_back(".reach = " + reach(kernel.written, index));
    if (parameter.reduction) fields.push_back(".identity = &" + words.identity(index));
    if (parameter.element) fields.push_back(fmt::format(".element_kind = SPRAT_KIND_{}", kind_of(*parameter.element)));
    if (parameter.mode == ir::Mode::Scatter && !kernel.written.checks.empty())
        fields.push_back(
            fmt::format(".owners = {}", assigned_places(kernel.written, static_cast<ir::ParameterId>(index))));
    if (parameter.mode == ir::Mode::Scatter)
        if (const auto found = accumulation_of(kernel.written, static_cast<ir::ParameterId>(index)))
            fields.push_back(".accumulation = " + accumulation_fields(*found));
    out.list("{", fields, "},");
}

void write_checks(const ir::Kernel &kernel, Writer &out) {
    static constexpr std::string_view kinds[] = {"DIVISOR", "ARRAY", "GATHER", "SCATTER", "CONFLICT"};
    out.open("const SpratCheck checks[] =");
    for (const ir::Check &check : kernel.checks)
        out.line("{{SPRAT_CHECK_{}, {}, {}}},", kinds[static_cast<std::size_t>(check.kind)], site(check.location),
                 ir::quoted(check.subject));
    out.close(";");
}

void write_loops(const std::vector<ir::CountedLoop> &loops, Writer &out) {
    const auto or_none = [](const auto &index) { return index ? static_cast<int>(*index) : -1; };
    out.open("const SpratLoop loops[] =");
    for (const ir::CountedLoop &loop : loops)
        out.line("{{.parameter = {}, .dimension = {}, .within = {}}},", or_none(loop.parameter),
                 or_none(loop.dimension), or_none(loop.within));
    out.close(";");
}

void write_terms(const std::vector<ir::Term> &terms, Writer &out) {
    static constexpr std::string_view ops[] = {"UNKNOWN",     "LITERAL", "INDEX",    "EXTENT",   "VALUE",  "CONVERT",
                                               "OR_IDLE",     "ADD",     "SUBTRACT", "MULTIPLY", "DIVIDE", "REMAINDER",
                                               "SHIFT_RIGHT", "BIT_AND", "EITHER",   "READ"};
    out.open("const SpratTerm terms[] =");
    for (const ir::Term &term : terms)
        out.line("{{SPRAT_TERM_{}, {}, {:d}, {}, static_cast<long>({:#x})}},", ops[static_cast<std::size_t>(term.op)],
                 term.type == ir::Scalar::Bool ? 1 : 8 * ir::size_of(term.type), ir::is_signed_integer(term.type),
                 term.parameter ? static_cast<int>(*term.parameter) : -1, static_cast<std::uint64_t>(term.number));
    out.close(";");
}

/// The printed IR holds no file name or line, and lacks only the constants and the sizes of structs.
std::uint64_t fingerprint(const ir::Kernel &kernel, const Options &options) {
    std::string text = fmt::format("{} {} {} {}\n{}", SPRAT_VERSION, options.check, options.fast_math, options.optimise,
                                   ir::to_string(kernel));
    for (const ir::Variable &variable : kernel.variables)
        if (variable.constant)
            text.append(reinterpret_cast<const char *>(variable.constant->data()), variable.constant->size());
    for (const ir::Parameter &parameter : kernel.parameters)
        text += fmt::format(" {}", parameter.element ? parameter.element->size() : 0);
    return llvm::xxh3_64bits(text);
}

std::string flags(const KernelPlan &plan, const Options &options) {
    const ir::Kernel &kernel = plan.written;
    std::vector<std::string_view> set{"SPRAT_KERNEL_OPENCL", "SPRAT_KERNEL_HAS_TERMS"};
    if (std::ranges::any_of(ir::bodies_of(kernel),
                            [](const ir::Block *body) { return ir::contains<ir::Print>(*body); }))
        set.emplace_back("SPRAT_KERNEL_PRINTS");
    if (ir::is_position_blind(kernel)) set.emplace_back("SPRAT_KERNEL_POSITION_BLIND");
    if (ir::reduces(kernel) && ir::reduces_in_any_order(kernel)) set.emplace_back("SPRAT_KERNEL_ANY_ORDER");
    if (ir::contains<ir::Loop>(kernel.body)) set.emplace_back("SPRAT_KERNEL_UNEVEN");
    if (ir::needs_own_extents(kernel)) set.emplace_back("SPRAT_KERNEL_NEEDS_OWN_EXTENTS");
    if (options.fast_math) set.emplace_back("SPRAT_KERNEL_FAST_MATH");
    if (ir::is_irregular(kernel)) set.emplace_back("SPRAT_KERNEL_IRREGULAR");
    if (plan.is_ordered) set.emplace_back("SPRAT_KERNEL_ORDERED");
    if (plan.appending == ir::Appending::Expansion) set.emplace_back("SPRAT_KERNEL_EXPANDS");
    if (plan.has_bins) set.emplace_back("SPRAT_KERNEL_HAS_BINS");
    if (plan.is_ragged) set.emplace_back("SPRAT_KERNEL_RAGGED");
    return fmt::format("{}", fmt::join(set, " | "));
}

void write_code_fields(const Plan &plan, const KernelPlan &kernel, const std::optional<std::string> &gpu_absent,
                       Writer &out) {
    if (const Proposal *proposal = plan.proposal_of(kernel); proposal && proposal->pass)
        out.line(".cpu = {{{0}, {0}, {0}}},", plan.entry_of(kernel));
    else
        out.line(".cpu = {{SPRAT_EACH_ENTRY({})}},", plan.entry_of(kernel));
    if (kernel.gpu_obstacle || gpu_absent) {
        out.line(".gpu_absent = {},", ir::quoted(kernel.gpu_obstacle ? *kernel.gpu_obstacle : *gpu_absent));
    } else {
        out.line(".gpu_image = {},", plan.gpu_image_symbol());
        out.line(".gpu_entry = \"{}\",", plan.entry_of(kernel));
        if (kernel.gpu_compact_axes > 0) out.line(".gpu_compact_entry = \"{}\",", plan.compact_entry_of(kernel));
    }
    out.line(".gpu_compact_axes = {}, .gpu_pack = {},", kernel.gpu_compact_axes, kernel.gpu_pack);
}

} // namespace

void write_description(const Plan &plan, const KernelPlan &kernel, const Vocabulary &words,
                       const std::optional<std::string> &gpu_absent, Writer &out) {
    const ir::Kernel &written = kernel.written;
    out.line("SPRAT_INTERNAL SpratCpuEntry SPRAT_EACH_ENTRY({});", plan.entry_of(kernel));
    out.open("const SpratParameter parameters[] =");
    for (std::size_t i = 0; i < written.parameters.size(); ++i) write_parameter(kernel, i, words, out);
    out.close(";");
    if (!written.checks.empty()) write_checks(written, out);
    const std::vector<ir::CountedLoop> loops = ir::counted_loops(written);
    if (!loops.empty()) write_loops(loops, out);
    // Ranks run no proposals.
    const std::vector<ir::Term> terms =
        plan.proposal_of(kernel) ? std::vector<ir::Term>() : ir::subscript_terms(written);
    if (!terms.empty()) write_terms(terms, out);
    const std::vector<std::string> proposal_fields = write_proposal_tables(plan, kernel, out);
    const bool takes_variants =
        !plan.proposal_of(kernel) && std::ranges::all_of(written.parameters, ir::suits_variants, &ir::Parameter::mode);
    if (takes_variants) out.line("static SpratVariant *first_variant;");

    if (kernel.is_combine)
        out.open("const SpratKernel description =");
    else if (plan.proposal_of(kernel))
        out.open("extern const SpratKernel description =");
    else
        out.open("extern {} const SpratKernel description asm({}) =",
                 written.is_static ? "SPRAT_HIDDEN" : "SPRAT_EXPORTED", ir::quoted(written.symbol));
    out.line(".abi_version = SPRAT_ABI_VERSION,");
    out.line(".name = {},", ir::quoted(written.name));
    out.line(".site = {},", site(written.location));
    out.line(".flags = {},", flags(kernel, plan.options));
    out.line(".min_rank = {}, .max_rank = {},", kernel.ranks.domain.min, kernel.ranks.domain.max);
    out.line(".parameter_count = {}, .parameters = parameters,", written.parameters.size());
    out.line(".launch_size = sizeof(Launch),");
    if (kernel.combine) out.line(".combine = &sprat::{}::description,", plan.kernels[*kernel.combine].identifier);
    out.line(".operations = {}, .bytes = {}, .vectorised = {:d},", ir::operations_in(written.body, loops),
             ir::bytes_moved(written), !kernel.vectors.empty());
    if (!written.checks.empty()) out.line(".check_count = {}, .checks = checks,", written.checks.size());
    write_code_fields(plan, kernel, gpu_absent, out);
    out.line(".fingerprint = {:#x},", fingerprint(written, plan.options));
    if (!loops.empty()) out.line(".loop_count = {}, .loops = loops,", loops.size());
    if (kernel.split_obstacle) out.line(".unsplit = {},", ir::quoted(*kernel.split_obstacle));
    if (takes_variants) out.line(".variants = &first_variant,");
    for (const std::string &field : proposal_fields) out.line("{},", field);
    out.line(".opencl = {},", opencl::description(plan, kernel));
    if (!terms.empty()) out.line(".term_count = {}, .terms = terms,", terms.size());
    out.close(";");
}

void write_task(const ir::Kernel &task, std::size_t number, Writer &out) {
    const auto member = [](std::size_t index) { return fmt::format("operand_{}", index); };
    out.blank_line();
    out.line("#ifdef SPRAT_BASELINE");
    out.line("namespace sprat::task_{} {{", number);
    out.open("struct Launch");
    out.line("SpratDomain domain;");
    for (std::size_t i = 0; i < task.parameters.size(); ++i) {
        const ir::Parameter &parameter = task.parameters[i];
        if (parameter.mode == ir::Mode::Value)
            out.line("alignas(SPRAT_LAUNCH_ALIGNMENT) char {}[SPRAT_VALUE_OFFSET + {}];", member(i),
                     parameter.element->size());
        else
            out.line("SpratElements {};", member(i));
    }
    out.close(";");
    out.open("const SpratParameter parameters[] =");
    for (std::size_t i = 0; i < task.parameters.size(); ++i) {
        std::vector<std::string> fields = first_fields(task.parameters[i], member(i));
        if (const auto &element = task.parameters[i].element)
            fields.push_back(fmt::format(".element_kind = SPRAT_KIND_{}", kind_of(*element)));
        out.list("{", fields, "},");
    }
    out.close(";");
    out.line("static SpratVariant *first_variant;");
    out.open("extern {} const SpratKernel description asm({}) =",
             task.is_static ? "SPRAT_HIDDEN" : "SPRAT_EXPORTED __attribute__((weak))", ir::quoted(task.symbol));
    out.line(".abi_version = SPRAT_ABI_VERSION,");
    out.line(".name = {},", ir::quoted(task.name));
    out.line(".site = {},", site(task.location));
    out.line(".flags = SPRAT_KERNEL_TASK,");
    out.line(".parameter_count = {}, .parameters = parameters,", task.parameters.size());
    out.line(".launch_size = sizeof(Launch),");
    out.line(".fingerprint = {:#x},", llvm::xxh3_64bits(task.symbol.substr(0, task.symbol.rfind(')'))));
    out.line(".variants = &first_variant,");
    out.close(";");
    out.line("}} // namespace sprat::task_{}", number);
    out.line("#endif");
}

} // namespace sprat::codegen
