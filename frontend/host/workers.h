#pragma once

#include <clang/Basic/CodeGenOptions.h>

namespace sprat::frontend {

/// Clang makes a function of a captured statement, and simply calls it. This has it go to sprat_pipeline_run instead,
/// before anything is inlined.
void run_pipelines_on_workers(clang::CodeGenOptions &options);

} // namespace sprat::frontend
