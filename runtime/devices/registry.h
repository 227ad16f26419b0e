#pragma once

#include "runtime/device.h"
#include "runtime/settings.h"

#include <memory>
#include <vector>

namespace sprat::runtime {

/// The processors of a real or simulated machine.
struct Hardware {
    std::shared_ptr<const Clock> clock;
    std::vector<std::unique_ptr<Device>> devices; ///< the CPU, then the GPUs
    std::string why_no_gpu;
    std::string powercap;              ///< the folder of the CPU's RAPL counters; empty for none
    std::vector<int> other_ranks_gpus; ///< by index; they draw power, but are not this process's to use
    bool has_loaded_driver = false;
};

/// Quick: it opens nothing, and loads a driver only if the environment names one. Throws energy::SettingError.
Hardware find_hardware(const Settings &settings);

struct Unused {
    std::string name, reason;
};

/// The devices and drivers that that leaves out. It may take a while.
std::vector<Unused> unused_devices(const Settings &settings);

} // namespace sprat::runtime
