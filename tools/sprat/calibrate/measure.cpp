#include "calibration.h"
#include "runtime/error.h"
#include "runtime/machine.h"

#include <thread>
#include <utility>

namespace sprat::tools {
namespace {

using namespace runtime;

constexpr int cpu_phases = 2, gpu_phases = 4;
constexpr int most_kinds = 3, most_full_phases = 8; // with the openings, this stays under half a minute
constexpr double settling_share = 0.3;              // of a phase, before clocks and counter have caught up
constexpr Seconds longest_tick{0.3};                // a counter that takes longer to move has stalled
constexpr long link_bytes = 64L << 20, load_bytes = 512L << 20, least_bytes = 1L << 20;

/// A few milliseconds of a processor's state.
using Step = std::function<void()>;

void rest() { std::this_thread::sleep_for(std::chrono::milliseconds(4)); }

[[gnu::always_inline]] inline void churn(std::vector<float> &values) {
    constexpr std::size_t lanes = 64; // a fixed count, which any compiler vectorises
    for (std::size_t start = 0; start + lanes <= values.size(); start += lanes)
        for (float &value : std::span<float, lanes>(&values[start], lanes)) value = 3.9F * value * (1 - value);
}

/// Not target_clones, whose resolver runs before the thread sanitizer is ready for it.
[[gnu::target("avx2")]] void churn_with_avx2(std::vector<float> &values) { churn(values); }

/// Keeps a core busy, with arithmetic on changing bits, until it is stopped.
void load_core(const std::stop_token &stop) {
    std::vector<float> values(1 << 19);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = 0.1F + 1e-6F * static_cast<float>(i);
    while (!stop.stop_requested()) __builtin_cpu_supports("avx2") ? churn_with_avx2(values) : churn(values);
}

/// Memory on one processor: `wanted` bytes, or as many as there is room for.
class Block {
public:
    Block(Device &device, long wanted) : device_(device) {
        for (; wanted >= least_bytes && !buffer_.data; wanted /= 2) buffer_ = device.allocate(wanted);
        if (!buffer_.data) fail("it has no free memory");
    }
    Block(const Block &) = delete;
    Block &operator=(const Block &) = delete;
    ~Block() { device_.free(buffer_); }

    const Buffer *operator->() const { return &buffer_; }

private:
    Device &device_;
    Buffer buffer_;
};

class Calibrator {
public:
    Calibrator(const Settings &settings, Hardware hardware, const Progress &progress, Seconds phase)
        : settings_(settings), machine_(std::move(hardware), {}), progress_(progress), phase_(phase) {}

    Calibration run() {
        Calibration found{.simulated = simulated(), .why_no_gpu = machine_.why_no_gpu()};
        progress_("finding the processors", 0);
        found.gpus = find_kinds();
        const int kinds = std::min<int>(static_cast<int>(found.gpus.size()), most_kinds);
        phases_ = cpu_phases + gpu_phases * kinds;
        phase_ = phase_ * std::min(1.0, static_cast<double>(most_full_phases) / phases_);

        found.cpu = measure_cpu();
        for (int kind = 0; kind < std::ssize(found.gpus); ++kind) {
            Calibration::Gpu &gpu = found.gpus[kind];
            if (kind >= most_kinds) gpu.failure = "there was no time; choose this card with CUDA_VISIBLE_DEVICES";
            if (gpu.failure.empty()) measure_gpu(gpu);
        }
        progress_("done", 1);
        return found;
    }

private:
    [[nodiscard]] bool simulated() const { return settings_.profile.simulation.has_value(); }

    std::vector<Calibration::Gpu> find_kinds() {
        std::vector<Calibration::Gpu> kinds;
        const Seconds start = machine_.now();
        for (int device = host + 1; device < machine_.size(); ++device) {
            Calibration::Gpu gpu{.description = "unusable"};
            try {
                gpu.description = machine_[device].device->description();
            } catch (const Error &error) {
                gpu.failure = error.what();
            }
            auto kind = std::ranges::find(kinds, gpu.description, &Calibration::Gpu::description);
            if (kind == kinds.end()) kind = kinds.insert(kind, gpu);
            kind->numbers.push_back(device - 1);
        }
        driver_time_ = machine_.now() - start;
        return kinds;
    }

    /// Takes up a processor's counter, and returns why it is of no use, if it is not.
    std::string use_counter(int device) {
        counter_ = simulated() ? nullptr : machine_.counter(device);
        if (!counter_) return simulated() ? "the machine is simulated" : "it has no energy counter";
        return counter_->read() ? "" : std::exchange(counter_, nullptr)->problem();
    }

    struct Tick {
        Seconds time;
        Joules reading;
    };

    /// The moment at which the counter next moves, which is when its reading is exact.
    std::optional<Tick> next_tick(const Step &step) {
        const std::optional<Joules> stale = counter_->read();
        const Seconds end = machine_.now() + longest_tick;
        do {
            step();
            const std::optional<Joules> reading = counter_->read();
            if (reading && stale && reading != stale) return Tick{machine_.now(), *reading};
        } while (machine_.now() < end);
        return std::nullopt;
    }

    /// The power while `step` repeats for one phase.
    std::optional<Watts> power_of(const std::string &name, const Step &step) {
        const int earlier_phases = phases_done_++;
        if (!counter_) return std::nullopt;
        const Seconds start = machine_.now();
        double done = 0;
        const auto repeat_until = [&](double share) {
            for (; done < share; done = (machine_.now() - start) / phase_) {
                progress_(name, (earlier_phases + done) / phases_);
                step();
            }
        };
        repeat_until(settling_share);
        const std::optional<Tick> first = next_tick(step);
        repeat_until(1);
        const std::optional<Tick> last = next_tick(step);
        if (!first || !last) return std::nullopt;
        Tally tally;
        for (const Tick &tick : {*first, *last}) tally.add(tick.time, tick.reading, counter_->longest_gap());
        return tally.covered > Seconds(0) ? std::optional(tally.energy / tally.covered) : std::nullopt;
    }

    Calibration::Cpu measure_cpu() {
        Calibration::Cpu cpu{.description = machine_[host].device->description(), .why_no_power = use_counter(host)};
        const std::optional<Watts> idle = power_of("cpu at rest", rest);
        const int threads = std::min(settings_.threads, settings_.cores);
        std::vector<std::jthread> load;
        while (idle && std::ssize(load) < threads) load.emplace_back(load_core);
        const std::optional<Watts> busy = power_of("cpu under load", rest);
        if (idle && busy) {
            cpu.idle = idle;
            cpu.busy = *idle + std::max(*busy - *idle, Watts(0)) * settings_.cores / threads;
        } else if (counter_) {
            cpu.why_no_power = "its energy counter does not advance";
        }
        return cpu;
    }

    void measure_gpu(Calibration::Gpu &gpu) {
        const int device = gpu.numbers.front() + 1;
        const std::string &name = machine_[device].name;
        try {
            gpu.why_no_power = use_counter(device);
            gpu.idle = power_of(name + " closed", rest);
            progress_(name + " opening", static_cast<double>(phases_done_) / phases_);
            const Seconds opening = time_of([&] { machine_.open(device); });
            gpu.open = power_of(name + " open", rest);
            measure_work(gpu, *machine_[device].device, name);
            gpu.open_time = driver_time_ + opening + time_of([&] { machine_.close(device); });
        } catch (const Error &error) {
            gpu.failure = error.what();
            machine_.close(device);
        }
        if (gpu.idle && gpu.open && gpu.transfer && gpu.busy) {
            for (auto *state : {&gpu.open, &gpu.transfer, &gpu.busy}) *state = std::max(*state, gpu.idle);
        } else {
            gpu.idle = gpu.open = gpu.transfer = gpu.busy = std::nullopt;
            if (counter_ && gpu.failure.empty()) gpu.why_no_power = "its energy counter does not advance";
        }
    }

    void measure_work(Calibration::Gpu &gpu, Device &device, const std::string &name) {
        const Block there(device, counter_ ? 2 * load_bytes : link_bytes);
        const Block here(*machine_[host].device, std::min(link_bytes, there->bytes / 2));
        // Memory draws less when its bits never change.
        for (long i = 0; i < here->bytes; ++i) here->data[i] = static_cast<std::byte>(i * 0x9e3779b1 >> 16);

        std::vector<Seconds> round_trips;
        const Step round_trip = [&] {
            round_trips.push_back(time_of([&] {
                device.upload(Transfer(there->data, here->data, here->bytes));
                device.download(Transfer(here->data, there->data, here->bytes));
            }));
        };
        progress_(name + " transferring", static_cast<double>(phases_done_) / phases_);
        for (int trip = 0; trip < 5; ++trip) round_trip();
        gpu.transfer = power_of(name + " transferring", round_trip);
        std::ranges::sort(round_trips);
        const double rate = 2 * static_cast<double>(here->bytes) / round_trips[round_trips.size() / 2].value();
        gpu.link = energy::BytesPerSecond(std::clamp(rate, 1.0, 1e18));
        if (counter_) gpu.busy = power_of(name + " under load", copies(device, there, here->bytes));
    }

    /// Spreads the block's first `filled` bytes over it. Each step then queues about 10 ms of copies between its
    /// halves, which go on while the counter is read.
    Step copies(Device &device, const Block &block, long filled) {
        const long half = block->bytes / 2;
        for (; filled < half; filled *= 2) device.copy(Transfer(block->data + filled, block->data, filled));
        const Transfer across(block->data + half, block->data, half);
        device.wait();
        const Seconds each = time_of([&] {
            device.copy(across);
            device.wait();
        });
        return [&device, across, count = static_cast<int>(std::clamp(Seconds(0.01) / each, 1.0, 100.0))] {
            device.wait();
            for (int copy = 0; copy < count; ++copy) device.copy(across);
        };
    }

    Seconds time_of(const Step &step) {
        const Seconds start = machine_.now();
        step();
        return machine_.now() - start;
    }

    const Settings &settings_;
    Machine machine_;
    const Progress &progress_;
    Seconds phase_;
    Seconds driver_time_; ///< of loading it, which a program pays as part of opening
    std::unique_ptr<EnergyCounter> counter_;
    int phases_ = 1, phases_done_ = 0;
};

} // namespace

Calibration measure_machine(const Settings &settings, Hardware hardware, const Progress &progress, Seconds phase) {
    return Calibrator(settings, std::move(hardware), progress, phase).run();
}

} // namespace sprat::tools
