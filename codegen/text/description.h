#pragma once

#include "codegen/text/vocabulary.h"
#include "codegen/unit.h"

namespace sprat::codegen {

/// Writes a kernel's SpratKernel, in its namespace. `gpu_absent` is why the unit has no GPU code, if it has none.
void write_description(const Plan &plan, const KernelPlan &kernel, const Vocabulary &words,
                       const std::optional<std::string> &gpu_absent, Writer &out);

/// All that there is of a task. `number` tells it from the unit's others.
void write_task(const ir::Kernel &task, std::size_t number, Writer &out);

} // namespace sprat::codegen
