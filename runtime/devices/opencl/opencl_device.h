#pragma once

#include "runtime/devices/registry.h"

namespace sprat::runtime {

/// Adds those that SPRAT_OPENCL asks for, after any CUDA GPUs or in their place. Throws energy::SettingError if it
/// names none.
void add_opencl_devices(Hardware &hardware, const Settings &settings);

/// Each OpenCL device or broken driver that a run would not use, and why not. It loads them all.
std::vector<Unused> unused_opencl_devices(const Settings &settings);

} // namespace sprat::runtime
