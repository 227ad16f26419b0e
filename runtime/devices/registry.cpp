#include "runtime/devices/registry.h"

#include "runtime/devices/cpu/cpu_device.h"
#include "runtime/devices/cpu/rapl.h"
#include "runtime/devices/cuda/cuda_device.h"
#include "runtime/devices/opencl/opencl_device.h"
#include "runtime/devices/simulated/simulated_device.h"

namespace sprat::runtime {
namespace {

class WallClock : public Clock {
public:
    [[nodiscard]] Seconds now() const override { return seconds_since(start_); }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace

Hardware find_hardware(const Settings &settings) {
    if (settings.profile.simulation) return simulated_hardware(settings);
    Hardware hardware{.clock = std::make_shared<WallClock>(), .powercap = powercap_folder};
    auto cpu = std::make_unique<CpuDevice>(settings);
    CpuDevice &host_cpu = *cpu;
    hardware.devices.push_back(std::move(cpu));
    add_cuda_devices(hardware, host_cpu);
    add_opencl_devices(hardware, settings);
    if (hardware.devices.size() > 1) hardware.why_no_gpu.clear();
    return hardware;
}

std::vector<Unused> unused_devices(const Settings &settings) {
    return settings.profile.simulation ? std::vector<Unused>() : unused_opencl_devices(settings);
}

} // namespace sprat::runtime
