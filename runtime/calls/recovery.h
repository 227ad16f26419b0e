#pragma once

#include "runtime/calls/operation.h"
#include "runtime/error.h"
#include "runtime/streams/storage.h"
#include "runtime/streams/stream_table.h"

#include <limits>
#include <utility>

namespace sprat::runtime {

/// The room that a GPU needs for their streams.
long distinct_bytes(std::span<const Argument> arguments);

/// Keeps a run going when a GPU has no room, or fails.
class Recovery {
public:
    Recovery(Machine &machine, Storage &storage, StreamTable &streams)
        : machine_(machine), storage_(storage), streams_(streams), shortages_(machine.size()) {}

    /// Calls `work()`, which uses `arguments` on the GPU `device`. While it runs out of memory, moves the least
    /// recently used of the other streams to the host and calls it again. Throws OutOfMemory if that does not help.
    void with_room(int device, std::span<const Argument> arguments, const auto &work) {
        for (;;) {
            try {
                if (shortages_[device].seen) reserve(device, arguments);
                return work();
            } catch (const OutOfMemory &error) {
                if (!make_room(device, arguments, error.bytes)) throw;
            }
        }
    }

    /// Calls `work()`. If a GPU faults meanwhile, closes it, calls `retire(device, note)`, after which nothing may be
    /// placed there, and calls `work()` again. What that GPU alone held is lost, and reading it is an Error.
    /// It also calls `work()` again after a launch was refused.
    void surviving(const auto &work, const auto &retire) {
        for (const Device *cramped = nullptr;;) {
            storage_.settle_swaps();
            try {
                // The driver does not say how much a launch lacks.
                if (cramped) empty(machine_.index_of(*std::exchange(cramped, nullptr)));
                return work();
            } catch (const LaunchRefused &refused) {
                cramped = refused.needs_room;
                storage_.undo_swaps(); // all else that the call read is still there, and it will write the rest again
            } catch (const DeviceFault &fault) {
                const int device = machine_.index_of(*fault.device);
                if (!machine_[device].is_open()) throw;
                retire(device, write_off(device, fault.what()));
            }
        }
    }

    /// Moves every stream off a GPU.
    void empty(int device);

    /// For the report: which GPUs had streams evicted.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    struct Shortage {
        bool seen = false;
        long evictions = 0;
        long too_large = std::numeric_limits<long>::max(); ///< the least that a call failed to fit, all alone
        long spared = 0, patience = 16; ///< calls since then that evicted nothing, and how many until one tries again
    };

    void reserve(int device, std::span<const Argument> arguments);
    bool make_room(int device, std::span<const Argument> arguments, long bytes);
    std::string write_off(int device, const std::string &why);

    Machine &machine_;
    Storage &storage_;
    StreamTable &streams_;
    std::vector<Shortage> shortages_;
};

} // namespace sprat::runtime
