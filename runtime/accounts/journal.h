#pragma once

#include "energy/units.h"
#include "sprat/abi.h"

#include <memory>
#include <optional>

namespace sprat::runtime {

class Clock;
class History;
struct KernelRecord;
struct Operation;
struct View;

/// Where the runtime tells what it does, for the report and the trace. Unless one of those is wanted, each entry costs
/// one test of a pointer. Only the thread with the turn writes here.
///
/// An entry is made when its work is over, and covers the time since the entry before it.
class Journal {
public:
    /// A stream call in which the host handles data.
    struct Visit {
        const char *call = "";
        SpratSite site{};
        bool stores = false, one_element = false;
    };

    Journal(const Clock &clock, int devices, bool kept);
    ~Journal();

    [[nodiscard]] bool kept() const { return history_ != nullptr; }
    /// Only if it is kept.
    [[nodiscard]] const History &history() const { return *history_; }

    // These name the cause of the entries that follow.
    void begin(const Operation &operation) {
        if (kept()) write_begin(operation);
    }
    void begin(const Visit &visit, const View &view) {
        if (kept()) write_begin(visit, view);
    }
    /// An operation that began earlier, or is yet to.
    void resume(const Operation &operation);
    void begin_exit();

    /// `length` is the one that the kernel's models take.
    void call(const Operation &call, const KernelRecord &kernel, int device, long length) {
        if (kept()) write_call(call, kernel, device, length);
    }
    /// Some of a call. A simulated GPU that the host does not wait for says how long it takes.
    void piece(const KernelRecord &kernel, int device, long length, std::optional<energy::Seconds> lasting = {});
    /// A call that has just ended on one of a device's lanes.
    void job(const Operation &call, int device, int lane, energy::Seconds start, energy::Seconds end);
    /// After all its pieces. `device` had the most.
    void call_in_pieces(const Operation &call, const KernelRecord &kernel, int device, long length);
    /// A timing that a model was given.
    void sample(const KernelRecord &kernel, int device, long length, energy::Seconds time);
    /// Between the host and `device`.
    void transfer(int device, bool inwards, long bytes);
    /// A copy of what `parameter` reads, made because the call also writes there.
    void overlap_copy(int device, const char *parameter, long bytes);
    void opened(int device);
    void closed(int device);
    /// What `device` would have saved so far, and the saving at which the program would move there.
    void difference(int device, energy::Joules accumulated, energy::Joules threshold) {
        if (kept()) write_difference(device, accumulated, threshold);
    }

private:
    void write_begin(const Operation &operation);
    void write_begin(const Visit &visit, const View &view);
    void write_call(const Operation &call, const KernelRecord &kernel, int device, long length);
    void write_difference(int device, energy::Joules accumulated, energy::Joules threshold);

    const Clock &clock_;
    std::unique_ptr<History> history_;
};

} // namespace sprat::runtime
