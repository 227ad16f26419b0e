#include "codegen/unit.h"

#include "codegen/proposals.h"
#include "ir/reductions.h"

#include <algorithm>
#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

namespace sprat::codegen {
namespace {

/// Reductions with equal keys can share a combining kernel.
std::string combining_key(const ir::Kernel &kernel, std::size_t place) {
    std::string key;
    for (const ir::Parameter &parameter : kernel.parameters) {
        if (parameter.mode != ir::Mode::Reduce) continue;
        if (parameter.combiner()) return kernel.name + "/" + std::to_string(place);
        key += fmt::format("{} {},", spelling(std::get<ir::ReduceOp>(*parameter.reduction)),
                           c_name(parameter.element->scalar()));
    }
    return key;
}

} // namespace

bool Plan::has_gpu_code() const {
    return !sorts.empty() ||
           std::ranges::any_of(kernels, [](const KernelPlan &kernel) { return !kernel.gpu_obstacle; });
}

const Proposal *Plan::proposal_of(const KernelPlan &kernel) const {
    const auto makes_it = [&](const Proposal &proposal) { return &kernels[proposal.kernel] == &kernel; };
    const auto found = std::ranges::find_if(proposals, makes_it);
    return found == proposals.end() ? nullptr : &*found;
}

const std::vector<Remark> &Plan::remarks_on(const KernelPlan &kernel) const {
    static const std::vector<Remark> none;
    for (const auto &[index, list] : remarks)
        if (&kernels[index] == &kernel) return list;
    return none;
}

std::size_t Plan::append(KernelPlan kernel) {
    kernel.identifier = identifiers_.fresh(kernel.written.name + "_kernel");
    kernels.push_back(std::move(kernel));
    return kernels.size() - 1;
}

std::size_t Plan::add(KernelPlan kernel) {
    if (!ir::reduces(kernel.written)) return append(std::move(kernel));
    const auto [entry, is_new] = combines_.try_emplace(combining_key(kernel.written, kernels.size()), kernels.size());
    if (is_new) {
        KernelPlan &combine = kernels[append(plan_kernel(ir::combining_kernel(kernel.written), options))];
        combine.combine = entry->second;
        combine.is_combine = true;
    }
    kernel.combine = entry->second;
    return append(std::move(kernel));
}

Plan make_plan(const ir::Program &program, const Options &options) {
    Plan plan;
    plan.options = options;
    std::string symbols;
    for (const ir::Kernel &kernel : program.kernels) {
        symbols += kernel.symbol;
        plan.add(plan_kernel(kernel, options));
    }
    plan.sorts = program.sorts;
    plan.tasks = program.tasks;
    for (const ir::Sort &sort : plan.sorts) symbols += sort.symbol();
    plan.prefix = fmt::format("sprat_{:016x}", llvm::xxh3_64bits(symbols));
    if (options.optimise && options.fuse) propose(program.sequences, plan);
    return plan;
}

} // namespace sprat::codegen
