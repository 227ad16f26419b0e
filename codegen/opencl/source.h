// A translation unit's OpenCL C, which executables carry as text and build when they first need each kernel.
#pragma once

#include "codegen/unit.h"

#include <filesystem>

namespace sprat::codegen::opencl {

/// Throws std::runtime_error if the prelude is not under `include_folder`.
std::string source(const Plan &plan, const std::filesystem::path &include_folder);

/// The initialisers of a description's SpratOpenCl.
std::string description(const Plan &plan, const KernelPlan &kernel);
std::string description(const Plan &plan, const ir::Sort &sort);

inline std::string source_symbol(const Plan &plan) { return plan.prefix + "opencl"; }

} // namespace sprat::codegen::opencl
