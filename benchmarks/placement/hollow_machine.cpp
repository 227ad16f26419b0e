#include "hollow_machine.h"

#include "runtime/accounts/meter.h"

#include <limits>
#include <sys/mman.h>

namespace sprat::benchmarks {
namespace {

using namespace runtime;

class HollowDevice : public Device {
public:
    HollowDevice(std::unique_ptr<Device> simulated, double memory) : simulated_(std::move(simulated)), room_(memory) {}

    std::string description() override { return simulated_->description(); }
    std::unique_ptr<EnergyCounter> counter() override { return simulated_->counter(); }
    void open() override { simulated_->open(); }
    void close() override { simulated_->close(); }
    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override {
        return simulated_->estimate(work);
    }

    Buffer allocate(long bytes) override {
        if (static_cast<double>(bytes) > room_) return {};
        void *addresses = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (addresses == MAP_FAILED) return {};
        room_ -= static_cast<double>(bytes);
        return {static_cast<std::byte *>(addresses), bytes};
    }
    void free(const Buffer &buffer) override {
        munmap(buffer.data, buffer.bytes);
        room_ += static_cast<double>(buffer.bytes);
    }
    [[nodiscard]] long cache_bytes() const override { return simulated_->cache_bytes(); }

    void copy(const Transfer &) override {}
    void fill(const Transfer &, Bytes) override {}
    // Waiting for results takes the link's time and moves nothing.
    void upload(const Transfer &from_host) override { simulated_->await_results(from_host.bytes()); }
    void download(const Transfer &to_host) override { simulated_->await_results(to_host.bytes()); }
    std::byte *result_area(long bytes) override { return simulated_->result_area(bytes); }
    void await_results(long bytes) override { simulated_->await_results(bytes); }

    Spread spread(const SpratKernel &kernel, long length) override { return simulated_->spread(kernel, length); }
    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) override {
        simulated_->launch(kernel, launch, spread);
    }

    std::optional<double> run_variant(const VariantCall &call, bool measures) override {
        return simulated_->run_variant(call, measures);
    }
    [[nodiscard]] LaneTraits lanes() const override { return simulated_->lanes(); }
    std::unique_ptr<Lane> make_lane(bool wide, Futex &bell) override { return simulated_->make_lane(wide, bell); }
    void wait() override { simulated_->wait(); }

    void begin_overlap() override { simulated_->begin_overlap(); }
    void end_overlap() override { simulated_->end_overlap(); }
    long mark() override { return simulated_->mark(); }
    bool has_reached(long mark) override { return simulated_->has_reached(mark); }
    void await(long mark) override { simulated_->await(mark); }

    bool start_timing() override { return simulated_->start_timing(); }
    void stop_timing(const SpratKernel &kernel, long length) override { simulated_->stop_timing(kernel, length); }
    std::optional<Timing> take_timing() override { return simulated_->take_timing(); }
    [[nodiscard]] std::optional<Metered> metered() const override { return simulated_->metered(); }

private:
    std::unique_ptr<Device> simulated_;
    double room_;
};

} // namespace

Hardware hollow_machine(const Settings &settings) {
    if (!settings.profile.simulation) throw energy::SettingError("SPRAT_PROFILE must name a simulated machine");
    Hardware hardware = find_hardware(settings);
    double memory = std::numeric_limits<double>::infinity(); // the CPU comes first
    for (std::unique_ptr<Device> &device : hardware.devices) {
        device = std::make_unique<HollowDevice>(std::move(device), memory);
        memory = settings.profile.simulation->gpu.memory.value();
    }
    return hardware;
}

} // namespace sprat::benchmarks
