#include "runtime/devices/simulated/simulated_device.h"

#include "runtime/calls/tiling.h"
#include "runtime/devices/cpu/cpu_device.h"
#include "runtime/error.h"

#include <cmath>
#include <numbers>

namespace sprat::runtime {
namespace {

/// SplitMix64. The standard library's distributions may differ between its versions.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    /// In (0, 1].
    double uniform() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        return static_cast<double>(((bits ^ bits >> 31) >> 11) + 1) * 0x1p-53;
    }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::uint64_t state_;
};

/// What a simulated machine's devices share: the truth about it, its clock, and the real CPU that does the work.
class World : public Clock {
public:
    explicit World(const Settings &settings)
        : truth(*settings.profile.simulation), figures(settings.profile.figures), cpu(settings), noise_(truth.seed),
          spikes_(~truth.seed) {}

    [[nodiscard]] Seconds now() const override { return now_; }

    Seconds with_noise(Seconds expected) {
        return truth.noise > 0 ? expected * std::exp(truth.noise * noise_.normal()) : expected;
    }
    void pass(Seconds expected) { now_ += with_noise(expected); }
    void pass_until(Seconds time) { now_ = std::max(now_, time); }

    Seconds measure(Seconds duration) {
        return spikes_.uniform() <= truth.spikes ? duration * energy::Simulation::spike_factor : duration;
    }

    const energy::Simulation truth;
    const energy::Figures figures;
    CpuDevice cpu;

private:
    Seconds now_;
    Random noise_, spikes_;
};

/// An exact counter, which a simulated device keeps.
class SimulatedCounter : public EnergyCounter {
public:
    SimulatedCounter(std::function<Joules()> used, Watts idle) : used_(std::move(used)), idle_(idle) {}

    [[nodiscard]] std::string_view name() const override { return "simulated"; }
    [[nodiscard]] bool simulated() const override { return true; }
    std::optional<Joules> read() override { return used_(); }
    std::optional<Watts> recent_power() override { return idle_; }

private:
    std::function<Joules()> used_;
    Watts idle_;
};

class SimulatedDevice : public Device {
public:
    SimulatedDevice(std::shared_ptr<World> shared, const energy::SimulatedProcessor &speeds, Watts idle, Watts busy)
        : world(std::move(shared)), speeds_(speeds), idle_(idle), busy_(busy), resting_(idle) {}

    std::unique_ptr<EnergyCounter> counter() override {
        if (!speeds_.has_meter()) return nullptr;
        return std::make_unique<SimulatedCounter>([this] { return energy_ + resting_ * world->now(); }, idle_);
    }

    Buffer allocate(long bytes) override { return world->cpu.allocate(bytes); }
    void free(const Buffer &buffer) override { world->cpu.free(buffer); }
    [[nodiscard]] long cache_bytes() const override { return world->cpu.cache_bytes(); }

    void copy(const Transfer &within) override { world->cpu.copy(within); }
    void fill(const Transfer &target, Bytes element) override { world->cpu.fill(target, element); }
    void upload(const Transfer &from_host) override { cross(from_host); }
    void download(const Transfer &to_host) override { cross(to_host); }
    std::byte *result_area(long bytes) override { return world->cpu.result_area(bytes); }
    void await_results(long bytes) override { use_link(bytes); }

    Spread spread(const SpratKernel &kernel, long length) override {
        Spread spread = world->cpu.spread(kernel, length);
        spread.share = 1;
        return spread;
    }

    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) override {
        world->cpu.launch(kernel, launch, spread);
        if (!begins_call(kernel, launch)) return; // the table's figures are for whole calls
        const long length = box_of(launch).volume();
        const std::span parts(kernel.parts, static_cast<std::size_t>(kernel.part_count));
        if (parts.empty()) compute(speeds_.speed(kernel.name), length, true);
        for (const SpratKernel *const &part : parts)
            compute(speeds_.speed(part->name), length * std::max(launch.sweeps, 1), &part == parts.data());
    }

    void launch_abreast(const SpratKernel &kernel, std::span<const SpratDomain *const> launches,
                        const Spread &spread) override {
        launch(kernel, *launches.front(), spread);
        for (const SpratDomain *other : launches.subspan(1)) {
            world->cpu.launch(kernel, *other, spread);
            if (begins_call(kernel, *other)) compute(speeds_.speed(kernel.name), box_of(*other).volume(), false);
        }
    }

    /// The table may name the variant with its tune value, the variant, or its kernel.
    std::optional<double> run_variant(const VariantCall &call, bool) override {
        world->cpu.run_variant(call, false);
        const std::string_view plain = call.name.substr(0, call.name.find('('));
        const auto listed = [&](std::string_view name) { return speeds_.kernels.contains(name); };
        compute(speeds_.speed(listed(call.name) ? call.name : listed(plain) ? plain : call.kernel), call.length, true);
        return 1;
    }

    std::unique_ptr<Lane> make_lane(bool, Futex &) override { return std::make_unique<SimulatedLane>(*this); }

    bool start_timing() override {
        last_call_ = {};
        return true;
    }
    void stop_timing(const SpratKernel &kernel, long length) override {
        timing_ = Timing{&kernel, length, world->measure(last_call_)};
    }
    std::optional<Timing> take_timing() override { return std::exchange(timing_, std::nullopt); }
    [[nodiscard]] std::optional<Metered> metered() const override { return totals; }

protected:
    virtual void use_link(long /*bytes*/) {}
    virtual void check_alive() const {}

    /// The time of a launch goes by.
    virtual void occupy(Seconds duration) { world->pass_until(world->now() + duration); }

    /// Draws `power` for about `expected`, and returns how long that really was.
    Seconds work(Seconds expected, Watts power) {
        const Seconds duration = world->with_noise(expected);
        energy_ += (power - resting_) * duration;
        return duration;
    }

    void rest_at(Watts power) {
        energy_ += (resting_ - power) * world->now();
        resting_ = power;
    }

    std::shared_ptr<World> world;
    Metered totals;

private:
    /// Its job is computed at once, and ends when the clock has come that far.
    class SimulatedLane : public Lane {
    public:
        explicit SimulatedLane(SimulatedDevice &device) : device_(device) {}

        void start(Job job) override {
            device_.on_lane_ = true;
            device_.last_call_ = {};
            try {
                job(device_);
            } catch (const std::exception &) {
                failure_ = std::current_exception();
            }
            device_.on_lane_ = false;
            const Seconds now = device_.world->now();
            const bool queues = !device_.lanes().are_apart;
            due_ = (queues ? std::max(device_.lanes_free_at_, now) : now) + device_.last_call_;
            device_.lanes_free_at_ = due_;
            taken_ = device_.world->measure(device_.last_call_);
        }

        std::optional<Seconds> poll() override {
            if (device_.world->now() < due_) return std::nullopt;
            device_.check_alive();
            if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
            return taken_;
        }

        [[nodiscard]] std::optional<Seconds> due() const override { return due_; }
        void pass_time() override { device_.world->pass_until(due_); }

    private:
        SimulatedDevice &device_;
        Seconds due_, taken_;
        std::exception_ptr failure_;
    };

    void compute(const energy::SimulatedSpeed &speed, long length, bool with_launch) {
        const Watts power = resting_ + (speed.busy.value_or(busy_) - resting_) * (on_lane_ ? lanes().share : 1);
        const Seconds taken = work(speed.time(length) - (with_launch ? Seconds() : speed.time(0)), power);
        if (!on_lane_) occupy(taken);
        last_call_ += taken;
        totals.computing += taken;
    }

    void cross(const Transfer &transfer) {
        world->cpu.copy(transfer);
        use_link(transfer.bytes());
    }

    const energy::SimulatedProcessor &speeds_;
    Watts idle_, busy_, resting_;
    Joules energy_; ///< beyond what it would have used at its present rest
    Seconds last_call_, lanes_free_at_;
    bool on_lane_ = false;
    std::optional<Timing> timing_;
};

class SimulatedCpu : public SimulatedDevice {
public:
    explicit SimulatedCpu(const std::shared_ptr<World> &shared)
        : SimulatedDevice(shared, shared->truth.cpu, shared->figures.cpu.idle.value, shared->figures.cpu.busy.value) {}

    std::string description() override { return "simulated CPU"; }
    [[nodiscard]] LaneTraits lanes() const override {
        return {.count = world->truth.cpu_workers, .are_apart = true, .share = 1.0 / world->truth.cpu_workers};
    }
    void begin_chain(int depth, bool finely) override { world->cpu.begin_chain(depth, finely); }
    double end_chain() override { return world->cpu.end_chain(), 1; }
    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override {
        return energy::estimate_on_cpu(work, energy::Simulation::assumed_cores);
    }
};

class SimulatedGpu : public SimulatedDevice {
public:
    SimulatedGpu(const std::shared_ptr<World> &shared, const energy::GpuFigures &figures)
        : SimulatedDevice(shared, shared->truth.gpu, figures.idle.value, figures.busy.value), figures_(figures) {}

    std::string description() override { return "simulated GPU, " + bytes_text(truth().memory.value()); }
    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override {
        return energy::estimate_on_gpu(work);
    }

    void open() override {
        rest_at(figures_.open.value);
        world->pass(truth().open_time);
    }

    void close() override {
        world->pass_until(free_at_);
        world->pass(truth().close_time);
        rest_at(figures_.idle.value);
    }

    // As on a real GPU, a launch that fails is noticed only by whatever comes next.
    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) override {
        check_alive();
        dead_ = begins_call(kernel, launch) && ++launches_ == truth().fault_at_launch;
        if (!dead_) SimulatedDevice::launch(kernel, launch, spread);
    }
    std::optional<double> run_variant(const VariantCall &call, bool measures) override {
        check_alive();
        dead_ = ++launches_ == truth().fault_at_launch;
        return dead_ ? 1 : SimulatedDevice::run_variant(call, measures);
    }
    [[nodiscard]] LaneTraits lanes() const override { return {.count = 2}; }

    bool reaches(Device &) override { return true; }
    void copy_from_peer(const Transfer &transfer) override { upload(transfer); }
    void upload(const Transfer &from_host) override { upload_from(overlaps_ ? Seconds() : free_at_, from_host); }
    void upload_after(long mark, const Transfer &from_host) override {
        upload_from(marks_[mark % most_marks], from_host);
    }
    void download(const Transfer &to_host) override {
        world->pass_until(free_at_);
        download_awaited(to_host);
    }
    void download_awaited(const Transfer &to_host) override {
        begin_transfer();
        SimulatedDevice::download(to_host);
    }
    void await_results(long bytes) override {
        world->pass_until(free_at_);
        begin_transfer();
        SimulatedDevice::await_results(bytes);
    }
    void wait() override {
        world->pass_until(free_at_);
        check_alive();
    }

    void begin_overlap() override { overlaps_ = true; }
    void end_overlap() override {
        overlaps_ = false;
        world->pass_until(free_at_);
    }
    void let_host_run_ahead(bool does) override { runs_behind_ = does; }
    long mark() override {
        marks_[++latest_mark_ % most_marks] = free_at_;
        return latest_mark_;
    }
    bool has_reached(long mark) override { return marks_[mark % most_marks] <= world->now(); }
    void await(long mark) override {
        world->pass_until(marks_[mark % most_marks]);
        check_alive();
    }

    std::optional<Timing> take_timing() override { return dead_ ? std::nullopt : SimulatedDevice::take_timing(); }

    Buffer allocate(long bytes) override {
        if (static_cast<double>(allocated_ + bytes) > truth().memory.value()) return {};
        std::byte *data = world->cpu.allocate(bytes).data;
        if (!data) return {};
        constexpr std::array poison{std::byte{0x7b}}; // huge as any number, so that a missed transfer shows
        world->cpu.fill(Transfer(data, data, bytes), poison);
        allocated_ += bytes;
        return {data, bytes};
    }

    void free(const Buffer &buffer) override {
        world->cpu.free(buffer);
        allocated_ -= buffer.bytes;
    }

private:
    [[nodiscard]] const energy::SimulatedGpus &truth() const { return world->truth.gpu; }

    void check_alive() const override {
        if (dead_) throw DeviceFault("a simulated fault", *this);
    }

    void upload_from(Seconds start, const Transfer &from_host) {
        world->pass_until(start);
        begin_transfer();
        SimulatedDevice::upload(from_host);
    }
    void begin_transfer() {
        dead_ = dead_ || ++transfers_ == truth().fault_at_transfer;
        check_alive();
    }

    void occupy(Seconds duration) override {
        free_at_ = std::max(free_at_, world->now()) + duration;
        if (!overlaps_ && !runs_behind_) world->pass_until(free_at_);
    }

    /// The host is busy meanwhile, as a real one is with its side of a transfer.
    void use_link(long bytes) override {
        const Seconds taken = work(truth().link_latency + energy::Bytes(static_cast<double>(bytes)) / truth().link,
                                   figures_.transfer.value);
        world->pass_until(world->now() + taken);
        totals.transferring += taken;
    }

    const energy::GpuFigures &figures_;
    long allocated_ = 0, launches_ = 0, transfers_ = 0;
    bool dead_ = false, overlaps_ = false, runs_behind_ = false;
    Seconds free_at_; ///< when its latest launch ends
    std::array<Seconds, most_marks> marks_;
    long latest_mark_ = 0;
};

} // namespace

Hardware simulated_hardware(const Settings &settings) {
    const auto world = std::make_shared<World>(settings);
    Hardware hardware{.clock = world};
    hardware.devices.push_back(std::make_unique<SimulatedCpu>(world));
    for (int gpu = 0; gpu < world->truth.gpu.count; ++gpu)
        hardware.devices.push_back(std::make_unique<SimulatedGpu>(world, world->figures.gpu(gpu)));
    if (world->truth.gpu.count == 0) hardware.why_no_gpu = "the simulated machine has no GPU";
    return hardware;
}

} // namespace sprat::runtime
