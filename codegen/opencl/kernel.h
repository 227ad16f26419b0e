#pragma once

#include "codegen/opencl/traits.h"
#include "codegen/text/writer.h"

namespace sprat::codegen::opencl {

/// Writes all of one kernel's program but the prelude. `scan_text` is prelude/opencl/scan.cl.
void write_kernel(const KernelPlan &plan, const Traits &traits, std::string_view scan_text, Writer &out);

} // namespace sprat::codegen::opencl
