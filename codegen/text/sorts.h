// The text for streamSort, whose code is all in prelude/irregular/.
#pragma once

#include "codegen/text/writer.h"
#include "codegen/unit.h"

namespace sprat::codegen {

void write_cpu_sort(const Plan &plan, const ir::Sort &sort, const std::optional<std::string> &gpu_absent, Writer &out);
void write_cuda_sort(const Plan &plan, const ir::Sort &sort, Writer &out);

} // namespace sprat::codegen
