#pragma once

#include "energy/units.h"

#include <functional>
#include <optional>

namespace sprat::runtime {

class Device;

/// Where a device runs one job beside the caller, and beside those of its other lanes. A job comes after all that the
/// device itself has been given, and the device's later work does not wait for it.
class Lane {
public:
    /// It launches on the device that it is given, perhaps on another thread.
    using Job = std::function<void(Device &)>;

    Lane() = default;
    Lane(const Lane &) = delete;
    Lane &operator=(const Lane &) = delete;
    virtual ~Lane() = default;

    virtual void start(Job job) = 0;
    /// How long the job took, once it has ended. If it threw, this then throws the same. It never waits.
    virtual std::optional<energy::Seconds> poll() = 0;

    /// In a simulation: when the job will end, and letting the time until then go by.
    [[nodiscard]] virtual std::optional<energy::Seconds> due() const { return std::nullopt; }
    virtual void pass_time() {}
};

/// What a device's lanes are like.
struct LaneTraits {
    int count = 1;
    bool are_apart = false; ///< each has its own part of the processor, and so does not slow the others down
    bool has_wide = false;  ///< there is one more, which uses all their parts
    double share = 1;       ///< of the processor, for a lane that is apart
    bool stretch = false;   ///< the time that one reports grows with the jobs beside its own
    bool rings = false;     ///< they ring their bell when a job ends, and so need no polling
};

} // namespace sprat::runtime
