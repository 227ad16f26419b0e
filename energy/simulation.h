#pragma once

#include "energy/units.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace sprat::energy {

/// How long a simulated processor takes over a call, and what it draws meanwhile.
struct SimulatedSpeed {
    Seconds launch;
    Seconds element;
    std::optional<Watts> busy = std::nullopt; ///< if it is not the figure under [cpu] or [gpu]

    [[nodiscard]] Seconds time(long length) const { return launch + element * static_cast<double>(length); }
};

struct SimulatedProcessor {
    SimulatedSpeed usual;
    std::map<std::string, SimulatedSpeed, std::less<>> kernels; ///< each completed from `usual`

    [[nodiscard]] const SimulatedSpeed &speed(std::string_view kernel) const {
        const auto found = kernels.find(kernel);
        return found != kernels.end() ? found->second : usual;
    }

    /// Only a processor with powers of its own has anything for a meter to find.
    [[nodiscard]] bool has_meter() const {
        return usual.busy ||
               std::ranges::any_of(kernels, [](const auto &kernel) { return kernel.second.busy.has_value(); });
    }
};

struct SimulatedGpus : SimulatedProcessor {
    int count = 1;
    Seconds open_time{0.36};
    Seconds close_time{0.21};
    Bytes memory{80e9};
    Seconds link_latency{8e-6};
    BytesPerSecond link{55e9};
    long fault_at_launch = 0, fault_at_transfer = 0; ///< which of its own, from 1, each GPU dies in; 0 for none
};

/// A profile's [simulation] table: the truth about a described machine. Only simulated devices may read it, which is
/// why no model or policy takes it: placement has to learn these speeds by measuring them.
struct Simulation {
    double noise = 0;  ///< sigma of a log-normal factor on each duration
    double spikes = 0; ///< share of measurements that read `spike_factor` times too long
    std::uint64_t seed = 1;
    SimulatedProcessor cpu{{Seconds(1e-6), Seconds(1e-9)}, {}};
    int cpu_workers = 1; ///< how many independent calls the CPU runs at once, each at its whole speed
    SimulatedGpus gpu{{{Seconds(4e-6), Seconds(2e-11)}, {}}};

    static constexpr double spike_factor = 500;

    /// The cores that estimates assume in a simulation, so that it gives the same result on every host.
    static constexpr int assumed_cores = 16;
};

} // namespace sprat::energy
