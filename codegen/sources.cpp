#include "codegen/sources.h"

#include "codegen/opencl/source.h"
#include "codegen/text/description.h"
#include "codegen/text/functions.h"
#include "codegen/text/pass.h"
#include "codegen/text/proposals.h"
#include "codegen/text/sorts.h"

#include "ir/analyses/access.h"
#include <algorithm>

namespace sprat::codegen {
namespace {

/// Opens the kernel's namespace, and defines what its code needs in any dialect.
Form begin_kernel(const KernelPlan &kernel, Writer &out) {
    const ir::RankRange ranks = kernel.ranks.domain;
    Form scalar{kernel.scalar, Vocabulary(kernel.scalar), ranks.is_fixed() ? std::optional(ranks.min) : std::nullopt};
    out.blank_line();
    out.attribute_to(kernel.scalar.location);
    out.line("namespace sprat::{} {{", kernel.identifier);
    out.blank_line();
    scalar.words.define(kernel.scalar, out);
    return scalar;
}

void end_kernel(const KernelPlan &kernel, Writer &out) {
    out.blank_line();
    out.line("}} // namespace sprat::{}", kernel.identifier);
}

void write_vector_types(const KernelPlan &kernel, Writer &out) {
    out.line("constexpr int width = {}register_bytes / {};",
             kernel.registers > 1 ? fmt::format("{} * ", kernel.registers) : "", kernel.lane_bytes);
    out.line("template <class T> using Lanes = Vector<T, width>;");
    out.line("using Mask = MaskOf<{}, width>;", kernel.lane_bytes == 8   ? "long"
                                                : kernel.lane_bytes == 4 ? "int"
                                                                         : "short");
}

void write_cpu_entry(const Plan &plan, const KernelPlan &kernel, Writer &out) {
    out.open("SPRAT_INTERNAL void SPRAT_ENTRY({})(const void *launch, long first, long last)", plan.entry_of(kernel));
    if (kernel.vectors.size() > 1) {
        out.line("if (static_cast<const Launch *>(launch)->domain.rank > {}) return run_tiles(run_deeper, launch, "
                 "first, last);",
                 kernel.ranks.domain.min);
    }
    out.line("run_tiles(run, launch, first, last);");
    out.close();
    out.blank_line();
}

void write_cpu_kernel(const Plan &plan, const KernelPlan &kernel, const std::optional<std::string> &gpu_absent,
                      Writer &out) {
    Form scalar = begin_kernel(kernel, out);
    const auto combiners = write_shared_types(scalar, out);
    if (!kernel.vectors.empty()) write_vector_types(kernel, out);
    out.line("using Work = Tile<{}>;", kernel.vectors.empty() ? "1" : "width");
    out.blank_line();
    if (kernel.vectors.empty()) write_functions(kernel, scalar, Dialect::Cpu, combiners, "", out);
    for (const VectorForm &vector : kernel.vectors) {
        Form form{vector.kernel, scalar.words, vector.rank, &vector.uniformity};
        write_functions(kernel, form, Dialect::Cpu, combiners, &vector == kernel.vectors.data() ? "" : "_deeper", out);
    }
    write_cpu_entry(plan, kernel, out);
    out.line("#ifdef SPRAT_BASELINE");
    write_description(plan, kernel, scalar.words, gpu_absent, out);
    out.line("#endif");
    end_kernel(kernel, out);
}

void write_compact_entry(const Plan &plan, const KernelPlan &kernel, const Vocabulary &words, Writer &out) {
    std::vector<std::string> operands{fmt::format("compact<{}, {}, {}>(given.domain)", kernel.ranks.domain.min,
                                                  kernel.gpu_compact_axes, ir::is_position_blind(kernel.written))};
    for (std::size_t i = 0; i < kernel.scalar.parameters.size(); ++i)
        if (kernel.scalar.parameters[i].element) operands.push_back("compact(given." + words.parameter(i) + ")");
    out.blank_line();
    out.open("SPRAT_ENTRY void {}(const __grid_constant__ Launch given)", plan.compact_entry_of(kernel));
    out.list("const Launch launch{", operands, "};");
    out.line("run(launch, Thread<{}, {}>{{launch.domain}});", kernel.gpu_pack, kernel.gpu_compact_axes);
    out.close();
}

void write_cuda_kernel(const Plan &plan, const KernelPlan &kernel, Writer &out) {
    Form scalar = begin_kernel(kernel, out);
    const auto combiners = write_shared_types(scalar, out);
    write_functions(kernel, scalar, Dialect::Cuda, combiners, "", out);
    out.open("SPRAT_ENTRY void {}(const __grid_constant__ Launch launch)", plan.entry_of(kernel));
    out.line("run(launch, {}{{launch.domain}});", kernel.is_ordered        ? "OrderedTile"
                                                  : kernel.gpu_takes_tiles ? "Tile"
                                                                           : "StridingThread");
    out.close();
    if (kernel.gpu_compact_axes > 0) write_compact_entry(plan, kernel, scalar.words, out);
    end_kernel(kernel, out);
}

/// All of a pass but its entry.
Form begin_pass(const KernelPlan &kernel, const PassPlan &pass, Writer &out) {
    Form body = begin_kernel(kernel, out);
    Form interface{kernel.written, body.words, body.rank};
    write_shared_types(interface, out);
    write_element(kernel, body, out);
    write_pass(pass, body, out);
    return body;
}

/// Only a simulated GPU runs this, so one build is enough.
void write_cpu_pass(const Plan &plan, const KernelPlan &kernel, const PassPlan &pass,
                    const std::optional<std::string> &gpu_absent, Writer &out) {
    out.line("#ifdef SPRAT_BASELINE");
    const Form body = begin_pass(kernel, pass, out);
    out.open("SPRAT_INTERNAL void {}(const void *launch, long first, long last)", plan.entry_of(kernel));
    out.line("for (; first < last; ++first) run(*static_cast<const Launch *>(launch), unsigned(first));");
    out.close();
    out.blank_line();
    write_description(plan, kernel, body.words, gpu_absent, out);
    end_kernel(kernel, out);
    out.line("#endif");
}

void write_cuda_pass(const Plan &plan, const KernelPlan &kernel, const PassPlan &pass, Writer &out) {
    begin_pass(kernel, pass, out);
    out.line("extern \"C\" __global__ __launch_bounds__({}, {})", pass.thread_count(), pass.blocks_at_once);
    out.open("void {}(const __grid_constant__ Launch launch)", plan.entry_of(kernel));
    out.line("run(launch, blockIdx.x);");
    out.close();
    end_kernel(kernel, out);
}

const PassPlan *pass_of(const Plan &plan, const KernelPlan &kernel) {
    const Proposal *proposal = plan.proposal_of(kernel);
    return proposal && proposal->pass ? &*proposal->pass : nullptr;
}

void include_prelude(const Plan &plan, std::string_view dialect, Writer &out) {
    out.line("#include <sprat/prelude/{}.h>", dialect);
    if (std::ranges::any_of(plan.proposals, [](const Proposal &one) { return one.pass.has_value(); }))
        out.line("#include <sprat/prelude/sweeps/sweeps.h>");
    if (std::ranges::any_of(plan.kernels, [](const KernelPlan &kernel) { return is_irregular(kernel.written); }))
        out.line("#include <sprat/prelude/irregular/{}.h>", dialect);
    if (!plan.sorts.empty()) out.line("#include <sprat/prelude/irregular/{}_sort.h>", dialect);
}

} // namespace

std::string cpp_source(const Plan &plan, const std::optional<std::string> &gpu_absent) {
    Writer out(plan.options.debug);
    out.line("// Generated by spratc, and compiled once each for x86-64, AVX2 and AVX-512.");
    include_prelude(plan, "cpu", out);
    out.blank_line();
    if (!gpu_absent && plan.has_gpu_code()) out.line("SPRAT_INTERNAL const char {}[];", plan.gpu_image_symbol());
    if (plan.has_gpu_code()) out.line("SPRAT_INTERNAL const char {}[];", opencl::source_symbol(plan));
    declare_proposals(plan, out);
    for (const KernelPlan &kernel : plan.kernels) {
        if (const PassPlan *pass = pass_of(plan, kernel))
            write_cpu_pass(plan, kernel, *pass, gpu_absent, out);
        else
            write_cpu_kernel(plan, kernel, gpu_absent, out);
    }
    for (const ir::Sort &sort : plan.sorts) write_cpu_sort(plan, sort, gpu_absent, out);
    for (std::size_t task = 0; task < plan.tasks.size(); ++task) write_task(plan.tasks[task], task, out);
    return std::move(out).text();
}

std::string cuda_source(const Plan &plan) {
    Writer out(plan.options.debug);
    out.line("// Generated by spratc.");
    include_prelude(plan, "cuda", out);
    for (const KernelPlan &kernel : plan.kernels) {
        if (kernel.gpu_obstacle) continue;
        if (const PassPlan *pass = pass_of(plan, kernel))
            write_cuda_pass(plan, kernel, *pass, out);
        else
            write_cuda_kernel(plan, kernel, out);
    }
    for (const ir::Sort &sort : plan.sorts) write_cuda_sort(plan, sort, out);
    return std::move(out).text();
}

} // namespace sprat::codegen
