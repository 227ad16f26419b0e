// What is decided about a kernel's OpenCL code, which its description tells the runtime.
#pragma once

#include "codegen/plan.h"

namespace sprat::codegen::opencl {

struct Traits {
    std::optional<std::string> obstacle;
    unsigned needs = 0; ///< As in SpratOpenCl
    int pack = 1;
};

Traits traits_of(const KernelPlan &kernel, const Options &options);

} // namespace sprat::codegen::opencl
