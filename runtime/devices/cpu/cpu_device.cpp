#include "runtime/devices/cpu/cpu_device.h"

#include "runtime/calls/tiling.h"
#include "runtime/devices/cpu/cpu_lane.h"
#include "runtime/devices/cpu/limits.h"
#include "runtime/text.h"

#include <bit>
#include <ctime>

namespace sprat::runtime {
namespace {

constexpr double least_shared_seconds = 16e-6; // below this, calling for help costs more than it saves
constexpr double least_thread_seconds = 4e-6;
constexpr double least_tile_seconds = 2e-6;
constexpr double call_seconds = 0.1e-6;
constexpr long tiles_per_thread = 16, uneven_tiles_per_thread = 64;
constexpr unsigned calls_per_measurement = 16;

bool uneven(const SpratKernel &kernel) { return kernel.flags & SPRAT_KERNEL_UNEVEN; }

/// Errs towards slow, since threads cost a small call less than their lack costs a large one.
double guessed_pace(const SpratKernel &kernel) {
    if (uneven(kernel)) return 1e-5;
    return kernel.operations * (kernel.vectorised ? 0.1e-9 : 0.5e-9) + kernel.bytes * 0.1e-9;
}

double cores_weight(const Settings &settings) {
    if (settings.objective == energy::Objective::Time) return 0;
    const energy::Figures &figures = settings.profile.figures;
    const energy::Watts added = figures.cpu.busy.value - figures.cpu.idle.value;
    energy::Watts resting = figures.base.value + figures.cpu.idle.value;
    if (settings.objective == energy::Objective::Edp) resting += resting + added; // a busy run's mean power
    return added / std::max(resting, energy::Watts(1));
}

} // namespace

CpuDevice::CpuDevice(const Settings &settings)
    : cores_(settings.cores), instruction_set_(settings.instruction_set), pool_(settings.threads) {
    reconsider(settings);
}

void CpuDevice::reconsider(const Settings &settings) {
    tunes_ = settings.policy == energy::Policy::Auto && !settings.profile.simulation;
    cores_weight_ = cores_weight(settings);
}

std::string CpuDevice::description() {
    return text(cpu_model(), ", ", counted(pool_.size(), "thread", "threads"), " on ", counted(cores_, "core", "cores"),
                ", ", instruction_set_names[instruction_set_]);
}

energy::Estimate CpuDevice::estimate(const energy::KernelWork &work) const {
    return energy::estimate_on_cpu(work, pool_.size());
}

std::byte *CpuDevice::result_area(long bytes) {
    results_.resize(std::max<long>(std::ssize(results_), divide_up(bytes, sizeof(std::max_align_t))));
    return reinterpret_cast<std::byte *>(results_.data());
}

CpuDevice::Pace &CpuDevice::pace_of(const SpratKernel &kernel, long length) {
    return paces_[&kernel][std::bit_width(static_cast<unsigned long>(length)) / 2];
}

void CpuDevice::Pace::learn(const SpratKernel &kernel, long length, Seconds work) {
    const auto measured = static_cast<float>(std::max(work.value() - call_seconds, 1e-9) / static_cast<double>(length));
    // One light call of an uneven kernel does not show that the next is light.
    seconds = uneven(kernel) ? std::max(measured, seconds / 2) : measured;
}

Spread CpuDevice::spread(const SpratKernel &kernel, long length) {
    const Spread alone{.tiles = 1, .threads = 1, .share = 1.0 / cores_};
    if (pool_.size() == 1 || (kernel.flags & SPRAT_KERNEL_PRINTS)) return alone;
    const Pace &pace = pace_of(kernel, length);
    const double work = (pace.seconds > 0 ? pace.seconds : guessed_pace(kernel)) * static_cast<double>(length);
    if (work < least_shared_seconds) return alone;

    // Powers of two keep the shares, and so the caches' contents, steady under noisy timings.
    const auto steady = [](double count) {
        return static_cast<long>(std::bit_floor(static_cast<unsigned long>(std::min(count, 1e9))));
    };
    const long threads =
        std::max(std::min<long>(steady(work / least_thread_seconds), pool_.size()) >> pace.halvings.rung(), 1L);
    const long tiles_each = std::min(steady(work / least_tile_seconds / static_cast<double>(threads)),
                                     uneven(kernel) ? uneven_tiles_per_thread : tiles_per_thread);
    return {threads * tiles_each, static_cast<int>(threads), std::min(1.0, static_cast<double>(threads) / cores_)};
}

/// Fewer threads may be quicker on little work, and use less energy where memory is the limit.
void CpuDevice::tune(energy::Tuner &halvings, const Spread &spread, Seconds per_element) const {
    halvings.record(per_element.value() * (1 + cores_weight_ * spread.share));
}

void CpuDevice::begin_chain(int depth, bool finely) {
    chaining_ = {.depth = depth, .finely = finely, .time = Seconds()};
}

double CpuDevice::end_chain() {
    wait();
    chaining_.depth = 0;
    return chaining_.share;
}

void CpuDevice::run_chain() {
    constexpr long fine_cache_bytes = 4096;
    static const long cache_bytes = own_cache_bytes() * 5 / 8;
    const auto busy =
        static_cast<unsigned long>(std::min(std::exchange(chaining_.held_seconds, 0) / least_thread_seconds / 2, 1e9));
    const int threads = chaining_.finely
                            ? pool_.size()
                            : static_cast<int>(std::clamp<unsigned long>(std::bit_floor(busy), 1, pool_.size()));
    const auto start = std::chrono::steady_clock::now();
    chain_.run(chaining_.depth, threads, chaining_.finely ? fine_cache_bytes : cache_bytes, instruction_set_, pool_);
    chaining_.time = chaining_.time.value_or(Seconds()) + seconds_since(start);
    chaining_.share = std::min(1.0, static_cast<double>(threads) / cores_);
}

void CpuDevice::launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) {
    if (chaining_.depth == 0) return launch_now(kernel, launch, spread);
    if (chaining_.depth > 1 && (chain_.add(kernel, launch) || (wait(), chain_.add(kernel, launch)))) {
        const long length = product(std::to_array(launch.extent));
        const float pace = pace_of(kernel, length).seconds;
        chaining_.held_seconds += (pace > 0 ? pace : guessed_pace(kernel)) * static_cast<double>(length);
        return;
    }
    const auto start = std::chrono::steady_clock::now();
    launch_now(kernel, launch, spread);
    chaining_.time = chaining_.time.value_or(Seconds()) + seconds_since(start);
    chaining_.share = std::max(chaining_.share, spread.share);
}

void CpuDevice::launch_abreast(const SpratKernel &kernel, std::span<const SpratDomain *const> launches,
                               const Spread &spread) {
    if (spread.threads == 1) return Device::launch_abreast(kernel, launches, spread);
    long most_tiles = 0, length = 0;
    for (const SpratDomain *launch : launches) {
        most_tiles = std::max(most_tiles, tile_count(*launch));
        length += box_of(*launch).volume();
    }
    const auto run = [&](long first, long last) {
        const DefaultFloatingPoint environment(kernel.flags & SPRAT_KERNEL_FAST_MATH);
        for (long index = first; index < last; ++index) {
            const SpratDomain &launch = *launches[index / most_tiles];
            if (const long tile = index % most_tiles; tile < tile_count(launch))
                kernel.cpu[instruction_set_](&launch, tile, tile + 1);
        }
    };
    const long tiles = most_tiles * std::ssize(launches);
    const std::chrono::duration<double> work =
        pool_.run(spread.threads, tiles, std::max(1L, tiles / spread.tiles), run);
    pace_of(kernel, length).learn(kernel, length, Seconds(work.count()));
}

void CpuDevice::launch_now(const SpratKernel &kernel, const SpratDomain &launch, const Spread &spread) {
    SpratCpuEntry *const entry = kernel.cpu[instruction_set_];
    const auto run = [&](long first, long last) {
        const DefaultFloatingPoint environment(kernel.flags & SPRAT_KERNEL_FAST_MATH);
        entry(&launch, first, last);
    };
    const long tiles = tile_count(launch);
    if (pool_.size() == 1) return run(0, tiles);

    const long length = box_of(launch).volume();
    Pace &pace = pace_of(kernel, length);
    const bool tuned = tunes_ && !uneven(kernel) && (spread.threads > 1 || pace.halvings.rung() > 0);
    const bool on_trial = tuned && pace.halvings.wants_cost();
    const auto trial_start = on_trial ? std::chrono::steady_clock::now() : std::chrono::steady_clock::time_point();
    if (spread.threads > 1 && tiles > 1) {
        const std::chrono::duration<double> work =
            pool_.run(spread.threads, tiles, std::max(1L, tiles / spread.tiles), run);
        pace.learn(kernel, length, Seconds(work.count()));
    } else if (pace.calls++ % calls_per_measurement == 0 || uneven(kernel)) {
        const auto start = std::chrono::steady_clock::now();
        run(0, tiles);
        pace.learn(kernel, length, seconds_since(start));
    } else {
        run(0, tiles);
    }
    if (on_trial)
        tune(pace.halvings, spread, seconds_since(trial_start) / static_cast<double>(length));
    else if (tuned)
        pace.halvings.skip(pace.halvings.rung() + std::bit_width(static_cast<unsigned>(spread.threads)));
}

/// A variant need not use the threads that it is offered, and only the time that they all spent can tell.
std::optional<double> CpuDevice::run_variant(const VariantCall &call, bool measures) {
    if (!measures) return call.make(pool_.size(), nullptr), std::nullopt;
    const std::clock_t spent_before = std::clock();
    const auto start = std::chrono::steady_clock::now();
    call.make(pool_.size(), nullptr);
    const Seconds taken = seconds_since(start),
                  spent(static_cast<double>(std::clock() - spent_before) / CLOCKS_PER_SEC);
    return std::min(std::clamp<double>(spent / taken, 1, pool_.size()) / cores_, 1.0);
}

LaneTraits CpuDevice::lanes() const {
    return {.count = pool_.size(),
            .are_apart = true,
            .has_wide = pool_.size() > 1,
            .share = 1.0 / std::max(cores_, pool_.size()),
            .rings = true};
}

std::unique_ptr<Lane> CpuDevice::make_lane(bool wide, Futex &bell) {
    return std::make_unique<CpuLane>(Settings{.policy = energy::Policy::Cpu,
                                              .cores = cores_,
                                              .threads = wide ? pool_.size() : 1,
                                              .instruction_set = instruction_set_},
                                     bell);
}

bool CpuDevice::start_timing() {
    if (chaining_.depth == 0) chaining_.time.reset();
    timing_start_ = std::chrono::steady_clock::now();
    return true;
}

void CpuDevice::stop_timing(const SpratKernel &kernel, long length) {
    timing_ = Timing{&kernel, length, chaining_.time ? *chaining_.time : seconds_since(timing_start_)};
}

} // namespace sprat::runtime
