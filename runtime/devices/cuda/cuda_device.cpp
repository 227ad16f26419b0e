#include "runtime/devices/cuda/cuda_device.h"

#include "runtime/devices/cuda/batch.h"
#include "runtime/devices/cuda/block_tuner.h"
#include "runtime/devices/cuda/entries.h"
#include "runtime/devices/cuda/overlap.h"
#include "runtime/devices/cuda/presence.h"
#include "runtime/devices/cuda/result_area.h"
#include "runtime/devices/cuda/side_queue.h"
#include "runtime/devices/cuda/stopwatches.h"
#include "runtime/error.h"

#include <cstdlib>
#include <map>
#include <utility>

namespace sprat::runtime {
namespace cuda {
namespace {

class CudaDevice : public Device {
    /// Calls `work` with the context current. Whatever the driver refuses by now is a fault of this device.
    auto in_context(const auto &work) {
        try {
            const Session::Current current(open_->session);
            return work();
        } catch (const Error &error) {
            throw DeviceFault(error.what(), *this);
        }
    }

    /// The same, for work that must come after every launch so far.
    auto in_order(const auto &work) {
        return in_context([&] {
            open_->batch.send();
            return work();
        });
    }

public:
    CudaDevice(DriverSource source, NvmlSource nvml, int ordinal, Device &cpu)
        : source_(std::move(source)), nvml_(std::move(nvml)), ordinal_(ordinal), cpu_(cpu) {}

    std::string description() override {
        const Driver &driver = source_();
        int device = 0, major = 0, minor = 0;
        std::array<char, 256> name{};
        std::size_t memory = 0;
        driver.check(driver.device_get(&device, ordinal_), "find the GPU");
        for (const Result result :
             {driver.device_name(name.data(), name.size() - 1, device), driver.device_memory(&memory, device),
              driver.device_attribute(&major, attribute_major, device),
              driver.device_attribute(&minor, attribute_minor, device)})
            driver.check(result, "query the GPU");
        return text(name.data(), ", ", bytes_text(static_cast<double>(memory)), ", sm_", major, minor);
    }

    std::unique_ptr<EnergyCounter> counter() override { return make_nvml_counter(nvml_, source_(), ordinal_); }

    void open() override { open_ = std::make_unique<Open>(source_(), ordinal_, cpu_); }
    void close() override {
        replayed_before_ = replayed();
        open_.reset();
    }
    [[nodiscard]] bool survives_exit() const override { return false; }

    std::string_view refusal(const SpratKernel &kernel) override {
        if (!kernel.gpu_image) return kernel.gpu_absent ? kernel.gpu_absent : "it has no GPU code";
        if (!open_) return {};
        const std::string_view problem = open_->entries.of(kernel, session()).problem;
        return problem.empty() && kernel.combine && kernel.combine != &kernel ? refusal(*kernel.combine) : problem;
    }

    std::string_view variant_refusal(const SpratVariant &variant) override {
        if (!variant.run) return "its CUDA variants were left out when it was built";
        const char *problem = open_ ? variant.load() : nullptr; // which is slow, and of no use to a closed GPU
        return problem ? problem : "";
    }

    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override {
        return energy::estimate_on_gpu(work);
    }

    Buffer allocate(long bytes) override {
        return in_context([&]() -> Buffer {
            Address address = 0;
            const Result result = driver().allocate(&address, bytes);
            if (result == out_of_memory) return {};
            driver().check(result, "allocate GPU memory");
            return {reinterpret_cast<std::byte *>(address), bytes}; // NOLINT(performance-no-int-to-ptr)
        });
    }

    // Freeing waits for the GPU's work by spinning, so wait first. After a fault both fail, and it no longer matters.
    void free(const Buffer &buffer) override {
        if (!open_) return; // it went with the context
        try {
            const Session::Current current(session());
            open_->batch.send();
            session().wait();
            driver().free(address_of(buffer.data));
            open_->entries.note_freed_memory();
        } catch (const Error &) { // NOLINT(bugprone-empty-catch): the next use of the GPU reports the fault
        }
    }

    [[nodiscard]] long cache_bytes() const override { return 512L << 20; }

    void copy(const Transfer &within) override {
        in_order([&] { open_->mover.copy(within); });
    }

    void fill(const Transfer &target, Bytes element) override {
        in_order([&] { open_->mover.fill(target, element); });
    }

    void upload(const Transfer &from_host) override {
        in_order([&] { open_->overlaps ? open_->overlap->upload(from_host) : open_->mover.upload(from_host); });
    }

    void download(const Transfer &to_host) override {
        in_order([&] { open_->mover.download(to_host); });
    }

    bool reaches(Device &other) override {
        const auto *peer = dynamic_cast<CudaDevice *>(&other);
        if (!peer) return false;
        const auto [known, is_new] = open_->peers.try_emplace(peer);
        if (is_new) known->second = in_context([&] { return session().reach(peer->open_->session); });
        return known->second;
    }

    void copy_from_peer(const Transfer &transfer) override {
        copy(transfer);
        wait();
    }

    std::byte *result_area(long bytes) override {
        ResultArea &results = open_->results;
        if (!results.holds(bytes) && !in_context([&] { return results.grow(session(), bytes); }))
            throw OutOfMemory(text("out of memory: cannot pin ", bytes, " bytes for the GPU's results"), 0);
        return results.prepare(bytes);
    }

    void await_results(long bytes) override {
        in_order([&] { session().wait_unless([&] { return open_->results.has_received(bytes); }); });
    }

    Spread spread(const SpratKernel &, long) override { return {}; }

    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &) override {
        Entries::Entry &entry = open_->entries.of(kernel, session());
        if (timing_ || on_lane_ || entry.launch_lacked_memory || BlockTuner::tunes(launch) || !is_brief(kernel, launch))
            return launch_now(kernel, entry, launch);
        Batch &batch = open_->batch;
        if (!batch.hold(entry.command(geometry_of(kernel, launch)), entry.format, launch)) {
            launch_now(kernel, entry, launch);
            batch.note_accepted();
        }
        if (batch.full()) flush();
    }

    void launch_abreast(const SpratKernel &kernel, std::span<const SpratDomain *const> launches,
                        const Spread &) override {
        const Entries::Entry &entry = open_->entries.of(kernel, session());
        std::vector<Launch> &nodes = open_->abreast;
        nodes.resize(launches.size());
        for (std::size_t i = 0; i < launches.size(); ++i)
            entry.format.capture(entry.command(geometry_of(kernel, *launches[i])), *launches[i], nodes[i]);
        in_order([&] {
            if (!open_->wide_graphs.launch_abreast(nodes))
                for (const Launch &node : nodes) // a refusal would now come too late
                    driver().check(node.command.issue(session(), node.argument.data()), launch_kernel);
            if (!timing_) open_->throttle.count_launches(1);
        });
    }

    std::optional<double> run_variant(const VariantCall &call, bool) override {
        std::exception_ptr failure; // its own, which is no fault of the device
        in_order([&] {
            try {
                call.make(1, session().queue());
            } catch (const Error &) {
                failure = std::current_exception();
            }
            if (!timing_ && !on_lane_) open_->throttle.count_launches(1);
        });
        if (!failure) return 1;
        timing_ = false;
        std::rethrow_exception(failure);
    }

    [[nodiscard]] LaneTraits lanes() const override { return {.count = 4, .stretch = true}; }
    std::unique_ptr<Lane> make_lane(bool, Futex &) override {
        return in_context([&] { return std::make_unique<CudaLane>(*this); });
    }

    void flush() override {
        if (open_ && !open_->batch.empty()) in_context([&] { open_->batch.send(); });
    }

    void wait() override {
        in_order([&] { session().wait(); });
    }

    void begin_overlap() override {
        in_order([&] {
            overlap().begin();
            open_->overlaps = true;
        });
    }

    void end_overlap() override { open_->overlaps = false; }

    long mark() override {
        return in_order([&] { return overlap().mark(); });
    }

    bool has_reached(long mark) override {
        return in_context([&] { return session().reached(open_->overlap->event_of(mark)); });
    }

    void await(long mark) override {
        in_context([&] { session().wait_for(open_->overlap->event_of(mark)); });
    }

    void download_awaited(const Transfer &to_host) override {
        in_context([&] { open_->overlap->download(to_host); });
    }

    void upload_after(long mark, const Transfer &from_host) override {
        in_order([&] { open_->overlap->upload_after(mark, from_host); });
    }

    bool start_timing() override {
        timing_ = in_order([&] { return open_->stopwatches.start(session()); });
        return timing_;
    }

    void stop_timing(const SpratKernel &kernel, long length) override {
        in_context([&] {
            open_->stopwatches.stop(session(), {&kernel, length});
            timing_ = false;
        });
    }

    std::optional<Timing> take_timing() override {
        // Asking the driver would cost more than the rest of a call that is only held back.
        if (open_->stopwatches.idle() || !open_->batch.empty()) return std::nullopt;
        return in_context([&] { return open_->stopwatches.read(session()); });
    }

    [[nodiscard]] long replayed() const override { return replayed_before_ + (open_ ? open_->batch.replayed() : 0); }

private:
    class CudaLane : public Lane {
    public:
        explicit CudaLane(CudaDevice &device) : device_(device), queue_(device.session()) {}
        CudaLane(const CudaLane &) = delete;
        CudaLane &operator=(const CudaLane &) = delete;

        ~CudaLane() override {
            try {
                if (device_.open_) device_.in_context([&] { queue_.wait(); });
            } catch (const Error &) { // NOLINT(bugprone-empty-catch): the device's next use meets the fault
            }
        }

        void start(Job job) override {
            device_.in_order([&] {
                queue_.run([&] {
                    const AtScopeEnd leave([this] { device_.on_lane_ = false; });
                    device_.on_lane_ = true;
                    try {
                        job(device_);
                    } catch (const std::exception &) { // what it has queued must end first
                        failure_ = std::current_exception();
                    }
                });
            });
        }

        std::optional<Seconds> poll() override {
            const std::optional<Seconds> time = device_.in_context([&] { return queue_.time(); });
            if (time && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
            return time;
        }

    private:
        CudaDevice &device_;
        SideQueue queue_;
        std::exception_ptr failure_;
    };

    void launch_now(const SpratKernel &kernel, Entries::Entry &entry, const SpratDomain &launch) {
        const Result refusal = in_order([&] {
            const Geometry shape =
                geometry_of(kernel, launch, on_lane_ ? BlockShape() : open_->blocks.choose(kernel, launch, session()));
            const Result result = entry.command(shape).issue(session(), &launch);
            open_->blocks.launched(session(), result == success);
            // A call can start again elsewhere only if none of its launches has been made.
            if ((result == out_of_memory || result == out_of_resources) && begins_call(kernel, launch)) return result;
            driver().check(result, launch_kernel);
            if (!timing_ && !on_lane_) open_->throttle.count_launches(1);
            return success;
        });
        if (refusal != success && on_lane_) throw LaunchRefused("out of memory", this); // it is tried again, alone
        const bool tried_with_room = std::exchange(entry.launch_lacked_memory, refusal == out_of_memory);
        if (refusal == success) return;
        timing_ = false;
        if (refusal == out_of_memory && !tried_with_room) throw LaunchRefused("out of memory", this);
        entry.problem = "it has too little memory or too few registers for the kernel's local variables";
        throw LaunchRefused(entry.problem, nullptr);
    }

    struct Open {
        Open(const Driver &driver, int ordinal, Device &cpu)
            : session(driver, ordinal), mover(session, session.queue(), cpu) {}

        Session session;
        Mover mover;
        std::optional<Overlap> overlap;
        bool overlaps = false;
        Entries entries;
        Stopwatches<Timing> stopwatches;
        BlockTuner blocks;
        Throttle throttle{session};
        Batch batch{session, throttle}; ///< its graphs go before the session's modules
        Graphs wide_graphs{session};
        std::vector<Launch> abreast;
        ResultArea results;
        std::map<const Device *, bool> peers; ///< whether it reaches each
    };

    Session &session() { return open_->session; }
    Overlap &overlap() { return open_->overlap ? *open_->overlap : open_->overlap.emplace(session(), cpu_); }
    const Driver &driver() { return open_->session.driver; }

    DriverSource source_;
    NvmlSource nvml_;
    int ordinal_;
    Device &cpu_;
    std::unique_ptr<Open> open_;
    long replayed_before_ = 0; ///< the latest opening
    bool timing_ = false;      ///< a wait now would be measured as part of the call
    bool on_lane_ = false;     ///< launches share the GPU with others, so none is held back or tuned
};

} // namespace
} // namespace cuda

void add_cuda_devices(Hardware &hardware, Device &cpu) {
    const cuda::Presence presence = cuda::find_gpus("/dev", std::getenv("CUDA_VISIBLE_DEVICES"));
    for (int ordinal = 0; ordinal < presence.gpus; ++ordinal)
        hardware.devices.push_back(make_cuda_device(cuda::system_driver, cuda::system_nvml, ordinal, cpu));
    hardware.why_no_gpu = presence.why_none;
}

std::unique_ptr<Device> make_cuda_device(cuda::DriverSource source, cuda::NvmlSource nvml, int ordinal, Device &cpu) {
    return std::make_unique<cuda::CudaDevice>(std::move(source), std::move(nvml), ordinal, cpu);
}

} // namespace sprat::runtime
