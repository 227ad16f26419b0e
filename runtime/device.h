#pragma once

#include "energy/time_model.h"
#include "runtime/accounts/counter.h"
#include "runtime/devices/lane.h"
#include "runtime/streams/transfer.h"
#include "runtime/variants/variant_call.h"

#include <memory>
#include <optional>
#include <string>

namespace sprat::runtime {

class Futex;
struct Settings;

struct Buffer {
    std::byte *data = nullptr;
    long bytes = 0;
    bool zeroed = false;    ///< known to hold zeros
    bool recurring = false; ///< of a size that the program keeps asking for
    long last_use = 0;      ///< by its previous owner, as in Stream::Copy
};

/// How a device would like a launch divided.
struct Spread {
    long tiles = 0; ///< how many, where the tiling is free; 0 for no preference
    int threads = 1;
    double share = 1; ///< of the processor, for its power
};

/// One timed call.
struct Timing {
    const SpratKernel *kernel = nullptr;
    long length = 0;
    Seconds time;
};

/// The totals of a device that keeps an exact account of its time.
struct Metered {
    Seconds computing, transferring;
};

/// A reduction or a sort takes several launches.
inline bool begins_call(const SpratKernel &kernel, const SpratDomain &launch) {
    return kernel.combine != &kernel && launch.round == 0;
}

/// A processor and its memory. Work takes effect in the order it was given, but may still be running when a
/// function returns. One thread at a time calls these. A fault throws DeviceFault.
class Device {
public:
    Device() = default;
    Device(const Device &) = delete;
    Device &operator=(const Device &) = delete;
    virtual ~Device() = default;

    /// What it is, in a few words. It may take a while, but opens nothing.
    virtual std::string description() = 0;

    /// Its energy counter, if it may have one. It may start a driver and throw Error, but opens nothing.
    virtual std::unique_ptr<EnergyCounter> counter() { return nullptr; }

    /// Comes before any use of memory. If it throws, the device is left closed.
    virtual void open() {}
    virtual void close() {}
    /// Whether it can still be used while the process runs its exit handlers.
    [[nodiscard]] virtual bool survives_exit() const { return true; }

    /// The policy or the objective has changed.
    virtual void reconsider(const Settings &) {}

    /// Why it cannot run a kernel, or nothing. Once open, it may know of more reasons.
    virtual std::string_view refusal(const SpratKernel &) { return {}; }
    /// Likewise for a variant that is meant for its kind of processor.
    virtual std::string_view variant_refusal(const SpratVariant &) { return {}; }
    [[nodiscard]] virtual energy::Estimate estimate(const energy::KernelWork &work) const = 0;

    /// Gives a buffer without data if there is no room.
    virtual Buffer allocate(long bytes) = 0;
    virtual void free(const Buffer &buffer) = 0;
    /// How much unused memory is worth holding on to.
    [[nodiscard]] virtual long cache_bytes() const = 0;

    virtual void copy(const Transfer &within) = 0;
    virtual void fill(const Transfer &target, Bytes element) = 0;
    /// The host's side is free for other uses, or holds the data, on return.
    virtual void upload(const Transfer &from_host) = 0;
    virtual void download(const Transfer &to_host) = 0;
    /// A GPU alone: whether it can copy straight from another, whose side is free on return.
    virtual bool reaches(Device & /*other*/) { return false; }
    virtual void copy_from_peer(const Transfer &) {}

    /// Memory for a kernel's results that the host can read after `await_results`, until it is asked for again.
    virtual std::byte *result_area(long bytes) = 0;
    virtual void await_results(long /*bytes*/) { wait(); }

    virtual Spread spread(const SpratKernel &kernel, long length) = 0;
    virtual void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) = 0;
    /// Independent launches of a map or a reduction that it has accepted before, as one. `spread` is for them all.
    virtual void launch_abreast(const SpratKernel &kernel, std::span<const SpratDomain *const> launches,
                                const Spread &spread) {
        for (const SpratDomain *one : launches) launch(kernel, *one, spread);
    }
    /// With `measures` it returns the share of the processor that the variant used, if it can tell.
    virtual std::optional<double> run_variant(const VariantCall &call, bool measures) = 0;
    /// Starts any launches that it has held back in the hope of more. It does not wait for them.
    virtual void flush() {}
    virtual void wait() {}

    /// A GPU alone. Until `end_overlap`, an upload does not wait for launches made from now on, though later ones wait
    /// for it. Nor does the host, even in a simulation.
    virtual void begin_overlap() {}
    virtual void end_overlap() {}
    /// While a pipeline runs: the host of a simulated GPU does not wait for its launches.
    virtual void let_host_run_ahead(bool) {}
    /// A name for all the work so far. After `most_marks` more have been made, it stands for some later work too.
    virtual long mark() { return 0; }
    static constexpr long most_marks = 64;
    virtual bool has_reached(long /*mark*/) { return true; }
    virtual void await(long /*mark*/) {}
    /// A download of what has been awaited, which waits for no later launch.
    virtual void download_awaited(const Transfer &to_host) { download(to_host); }
    /// An upload to memory that no work since the mark uses.
    virtual void upload_after(long /*mark*/, const Transfer &from_host) { upload(from_host); }

    [[nodiscard]] virtual LaneTraits lanes() const = 0;
    /// It is of no use once the device has closed. A job that ends adds to `bell`, if its lanes ring.
    virtual std::unique_ptr<Lane> make_lane(bool wide, Futex &bell) = 0;

    /// The CPU alone. Until `end_chain` it may hold maps back, and run up to `depth` of them across their domain
    /// together. With `finely` it cuts even a tiny domain up, to be tested. `end_chain` returns the share of the
    /// processor used.
    virtual void begin_chain(int /*depth*/, bool /*finely*/) {}
    virtual double end_chain() { return 1; }

    /// Times the launches up to `stop_timing`, unless it returns false.
    virtual bool start_timing() = 0;
    virtual void stop_timing(const SpratKernel &kernel, long length) = 0;
    /// The oldest timing that is ready. It never waits.
    virtual std::optional<Timing> take_timing() = 0;
    /// How many launches it has repeated from a recording.
    [[nodiscard]] virtual long replayed() const { return 0; }
    [[nodiscard]] virtual std::optional<Metered> metered() const { return std::nullopt; }
};

/// Time since the first stream was made.
class Clock {
public:
    virtual ~Clock() = default;
    [[nodiscard]] virtual Seconds now() const = 0;
};

} // namespace sprat::runtime
