// What is decided about a translation unit as a whole.
#pragma once

#include "codegen/pass_plan.h"
#include "codegen/plan.h"
#include "codegen/text/names.h"
#include "ir/passes/fuse.h"

#include <deque>
#include <map>

namespace sprat::codegen {

/// A kernel that stands for several calls. Kernels are given by their indices in Plan::kernels.
struct Proposal {
    std::size_t kernel;
    std::vector<std::size_t> parts;
    std::vector<ir::Link> links;  ///< If it is fused
    std::optional<PassPlan> pass; ///< If it repeats its one part
};

/// What became of a call and those after it, for the user.
struct Remark {
    std::string text;
    bool is_refusal = false;
};

struct Plan {
    Options options;
    std::string prefix;             ///< Of the unit's own symbols
    std::deque<KernelPlan> kernels; ///< Each after those that it combines with or stands for
    std::vector<Proposal> proposals;
    std::vector<ir::Sort> sorts;
    std::vector<ir::Kernel> tasks;
    std::map<std::size_t, std::vector<Remark>> remarks; ///< For each kernel

    std::string entry_of(const KernelPlan &kernel) const { return prefix + "_" + kernel.identifier; }
    std::string compact_entry_of(const KernelPlan &kernel) const { return entry_of(kernel) + "_compact"; }
    std::string gpu_image_symbol() const { return prefix + "image"; }
    bool has_gpu_code() const;

    /// Null for a kernel that the user wrote.
    const Proposal *proposal_of(const KernelPlan &kernel) const;
    const std::vector<Remark> &remarks_on(const KernelPlan &kernel) const;

    /// Adds a kernel, after the one that combines its results if that is new. Returns its index.
    std::size_t add(KernelPlan kernel);

private:
    std::size_t append(KernelPlan kernel);

    Names identifiers_;
    std::map<std::string, std::size_t> combines_;
};

Plan make_plan(const ir::Program &program, const Options &options);

} // namespace sprat::codegen
