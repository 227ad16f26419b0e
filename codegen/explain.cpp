#include "codegen/explain.h"

#include "ir/analyses/access.h"

#include <fmt/format.h>

namespace sprat::codegen {
namespace {

std::string on_cpu(const KernelPlan &kernel) {
    if (const std::optional<ir::Obstacle> &obstacle = kernel.obstacle) {
        const int line = obstacle->location.line;
        return fmt::format("not vectorised: {}{}", obstacle->reason, line > 0 ? fmt::format(" (line {})", line) : "");
    }
    const int per_16_bytes = kernel.registers * 16 / kernel.lane_bytes;
    return fmt::format("vectorised: {} elements at a time on x86-64, {} on AVX2, {} on AVX-512{}", per_16_bytes,
                       2 * per_16_bytes, 4 * per_16_bytes,
                       kernel.vectors.front().rows ? ", in each of 4 rows (8 on AVX-512)" : "");
}

std::string on_gpu(const KernelPlan &kernel, const std::optional<std::string> &gpu_absent) {
    if (kernel.gpu_obstacle || gpu_absent)
        return "no code: " + (kernel.gpu_obstacle ? *kernel.gpu_obstacle : *gpu_absent);
    return fmt::format("{} element{} at a time in each thread{}", kernel.gpu_pack, kernel.gpu_pack == 1 ? "" : "s",
                       kernel.gpu_patch ? fmt::format(", in each of {} rows", kernel.gpu_pack) : "");
}

std::string irregular_lines(const KernelPlan &kernel) {
    static constexpr std::string_view appending[] = {
        "", "in order, in one pass", "in order; on a GPU the body runs twice, first to count the pushes",
        "in any order, since the kernel uses an atomic's result"};
    std::string text;
    for (std::size_t index = 0; index < kernel.written.parameters.size(); ++index) {
        const ir::Parameter &stream = kernel.written.parameters[index];
        if (stream.mode == ir::Mode::Append)
            text += fmt::format("  '{}' is appended {}\n", stream.name,
                                appending[static_cast<std::size_t>(kernel.appending)]);
        if (stream.mode != ir::Mode::Scatter) continue;
        text += fmt::format("  '{}' {}\n", stream.name,
                            accumulation_of(kernel.written, static_cast<ir::ParameterId>(index))
                                ? "only accumulates, so threads keep private copies of it if it is small"
                                : "is changed in place");
    }
    return text;
}

std::string whole_gathers(const KernelPlan &kernel) {
    std::string text;
    for (std::size_t index = 0; index < kernel.written.parameters.size(); ++index) {
        const ir::Parameter &parameter = kernel.written.parameters[index];
        if (parameter.mode != ir::Mode::Gather) continue;
        const ir::Reach reach = ir::reach_of(kernel.written, static_cast<ir::ParameterId>(index));
        if (!reach[ir::max_rank - kernel.ranks.parameters[index].range.min])
            text += fmt::format("  every piece needs all of '{}', whose first subscript is not a constant offset\n",
                                parameter.name);
    }
    return text;
}

std::string when_split(const KernelPlan &kernel) {
    if (kernel.split_obstacle) return "runs whole: " + *kernel.split_obstacle;
    const bool in_turns = kernel.is_ragged && kernel.appending == ir::Appending::None;
    return fmt::format(
        "{}{}", in_turns ? "in turns taken as it runs, since its loops differ between elements" : "in fixed shares",
        has_mode(kernel.written, ir::Mode::Scan) && kernel.ranks.domain.min == 1
            ? ", but not at rank 1, where it scans along its only dimension"
            : "");
}

} // namespace

std::string explain(const Plan &plan, const std::optional<std::string> &gpu_absent) {
    std::string text;
    for (const KernelPlan &kernel : plan.kernels) {
        if (kernel.is_combine || plan.proposal_of(kernel)) continue;
        const ir::Location &at = kernel.written.location;
        const ir::RankRange ranks = kernel.ranks.domain;
        text += fmt::format(
            "{}:{}: kernel {}, {}\n  cpu: {}\n  gpu: {}\n", at.file ? *at.file : "", at.line, kernel.written.name,
            ranks.is_fixed() ? fmt::format("rank {}", ranks.min) : fmt::format("ranks {} to {}", ranks.min, ranks.max),
            on_cpu(kernel), on_gpu(kernel, gpu_absent));
        text += "  split: " + when_split(kernel) + "\n" + whole_gathers(kernel) + irregular_lines(kernel);
        for (const Remark &remark : plan.remarks_on(kernel)) text += "  " + remark.text + "\n";
    }
    for (const ir::Kernel &task : plan.tasks)
        text += fmt::format("{}:{}: kernel {}, a task\n  runs only through its variants, whole and never fused\n",
                            *task.location.file, task.location.line, task.name);
    return text;
}

} // namespace sprat::codegen
