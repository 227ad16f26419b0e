#pragma once

#include "energy/tuner.h"
#include "runtime/device.h"
#include "runtime/devices/cpu/chain.h"
#include "runtime/devices/cpu/host_memory.h"
#include "runtime/settings.h"

#include <unordered_map>
#include <utility>
#include <vector>

namespace sprat::runtime {

inline Seconds seconds_since(std::chrono::steady_clock::time_point start) {
    return Seconds(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

/// The host's own processor. Its work is done when a function returns, except within a chain.
class CpuDevice : public Device {
public:
    explicit CpuDevice(const Settings &settings);

    std::string description() override;
    void reconsider(const Settings &settings) final;
    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override;

    Buffer allocate(long bytes) override { return memory_.allocate(bytes); }
    void free(const Buffer &buffer) override { wait(), HostMemory::free(buffer); }
    [[nodiscard]] long cache_bytes() const override { return 4L << 20; }

    void copy(const Transfer &within) override { wait(), memory_.copy(within); }
    void fill(const Transfer &target, Bytes element) override { wait(), memory_.fill(target, element); }
    void upload(const Transfer &from_host) override { copy(from_host); }
    void download(const Transfer &to_host) override { copy(to_host); }
    std::byte *result_area(long bytes) override;

    Spread spread(const SpratKernel &kernel, long length) override;
    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) override;
    void launch_abreast(const SpratKernel &kernel, std::span<const SpratDomain *const> launches,
                        const Spread &spread) override;
    std::optional<double> run_variant(const VariantCall &call, bool measures) override;
    void wait() final {
        if (chain_.size() > 0) run_chain();
    }
    void begin_chain(int depth, bool finely) override;
    double end_chain() override;

    [[nodiscard]] LaneTraits lanes() const override;
    std::unique_ptr<Lane> make_lane(bool wide, Futex &bell) override;

    bool start_timing() override;
    void stop_timing(const SpratKernel &kernel, long length) override;
    std::optional<Timing> take_timing() override { return std::exchange(timing_, std::nullopt); }

private:
    /// One thread's time for an element of a kernel, in one band of lengths.
    struct Pace {
        float seconds = 0; ///< 0 until measured
        unsigned calls = 0;
        energy::Tuner halvings; ///< of the threads that the work could keep busy

        void learn(const SpratKernel &kernel, long length, Seconds work);
    };

    /// A chain's own accounts: preparing its calls may move data, which must not be timed.
    struct Chaining {
        int depth = 0; ///< 0 outside a chain
        bool finely = false;
        double held_seconds = 0; ///< one thread's time for what is held
        double share = 0;
        std::optional<Seconds> time;
    };

    void launch_now(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread);
    void run_chain();
    Pace &pace_of(const SpratKernel &kernel, long length);
    void tune(energy::Tuner &halvings, const Spread &spread, Seconds per_element) const;

    int cores_;
    bool tunes_ = false;
    double cores_weight_ = 0; ///< what using every core adds to the cost of a second, as a share of that cost
    SpratInstructionSet instruction_set_;
    ThreadPool pool_;
    HostMemory memory_{pool_};
    Chain chain_;
    Chaining chaining_;
    std::unordered_map<const SpratKernel *, std::array<Pace, 32>> paces_;
    std::vector<std::max_align_t> results_;
    std::chrono::steady_clock::time_point timing_start_;
    std::optional<Timing> timing_;
};

} // namespace sprat::runtime
