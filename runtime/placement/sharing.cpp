#include "runtime/placement/sharing.h"

#include "energy/processor.h"
#include "runtime/placement/work.h"

namespace sprat::runtime {

Seconds link_time(const Ledger &ledger, int gpu, long bytes) {
    return energy::Bytes(static_cast<double>(bytes)) / ledger.figures().gpu(energy::gpu_index(gpu)).link.value;
}

void Sharing::set_devices(std::vector<int> devices) {
    if (devices == devices_) return;
    devices_ = std::move(devices);
    shares_ = energy::Shares(devices_.size());
}

void Sharing::adjust(const Operation &call) {
    energy::SharedCall shared{.length = call.length};
    for (const int device : devices_) shared.models.push_back(&call.record->on[device].model);
    shares_.adjust(shared, link_time(ledger_, devices_.back(), crossing_bytes(call)));
}

} // namespace sprat::runtime
