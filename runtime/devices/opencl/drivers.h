// Finds OpenCL's drivers as its loader does, but says what is wrong with those that do not work.
#pragma once

#include "runtime/devices/opencl/api.h"

#include <vector>

namespace sprat::runtime::opencl {

struct Found {
    cl_device_id id = nullptr;
    std::string platform, name;
    bool is_gpu = false, is_nvidias = false;
};

struct Survey {
    struct Skipped {
        std::string driver, reason;
    };
    std::vector<Found> devices;
    std::vector<Skipped> skipped;
};

/// Whether OCL_ICD_VENDORS says where the drivers are.
bool are_drivers_named();
/// Quick, as that is.
bool has_other_vendors_drivers();
/// Loads the drivers, each after a trial in a child process. They stay loaded.
Survey survey(bool with_nvidia);

} // namespace sprat::runtime::opencl
