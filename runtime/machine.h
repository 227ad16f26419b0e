#pragma once

#include "runtime/accounts/journal.h"
#include "runtime/accounts/meter.h"
#include "runtime/devices/registry.h"
#include "runtime/streams/coherence.h"
#include "runtime/streams/memory_pool.h"
#include "runtime/streams/milestones.h"

namespace sprat::runtime {

/// "cpu", "gpu0", "gpu1".
std::string device_name(int index);

/// A device, with what the runtime keeps about it.
struct Processor {
    Processor(std::unique_ptr<Device> driven, int index, const Clock &clock)
        : device(std::move(driven)), name(device_name(index)), pool(*device, name), meter(clock) {}

    std::unique_ptr<Device> device;
    std::string name;
    MemoryPool pool;
    Meter meter;
    Milestones milestones; ///< kept while a pipeline runs
    std::optional<Seconds> opened_at, closed_at;
    bool is_other_ranks = false;
    long bytes_in = 0, bytes_out = 0;

    [[nodiscard]] bool is_open() const { return opened_at && !closed_at; }
};

/// The processors of this run.
class Machine {
public:
    /// `after_opening` is called whenever a device that does not survive exit has been opened.
    Machine(Hardware hardware, std::function<void()> after_opening, bool keeps_journal = false);

    [[nodiscard]] int size() const { return static_cast<int>(processors_.size()); }
    Processor &operator[](int index) { return *processors_[index]; }
    const Processor &operator[](int index) const { return *processors_[index]; }
    [[nodiscard]] Seconds now() const { return clock_->now(); }
    [[nodiscard]] const std::string &why_no_gpu() const { return why_no_gpu_; }
    [[nodiscard]] bool is_simulated() const { return is_simulated_; }
    Journal &journal() { return journal_; }

    [[nodiscard]] int index_of(const Device &device) const;

    /// Starts the CPU's meter, and from now on each GPU's as it opens.
    void use_meters();
    /// A new reader of a processor's energy counter, or null. Throws Error.
    std::unique_ptr<EnergyCounter> counter(int index);

    /// Throws Error.
    void open(int index);
    void close(int index);

    /// Whether one open GPU can copy straight from another.
    bool are_peers(int to, int from) { return (*this)[to].device->reaches(*(*this)[from].device); }
    /// Copies within one memory, between the host and a device, or between peers.
    /// A GPU's side has had no use since `last_use`, if that is given; see Stream::Copy.
    void copy(int to, int from, const Transfer &transfer, std::optional<long> last_use = {});
    /// See Device::download_awaited.
    void download_awaited(int from, const Transfer &to_host);

private:
    std::shared_ptr<const Clock> clock_;
    Journal journal_;
    std::vector<std::unique_ptr<Processor>> processors_;
    std::string why_no_gpu_;
    std::function<void()> after_opening_;
    std::string powercap_;
    bool metering_ = false, is_simulated_ = false;
};

} // namespace sprat::runtime
