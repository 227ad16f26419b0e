#include "runtime/placement/probe.h"

#include "runtime/error.h"
#include "runtime/placement/work.h"

#include <deque>

namespace sprat::runtime {
namespace {

constexpr long least_divisor = 64;
constexpr long first_work = 1L << 14, growth = 8;
constexpr Seconds ample_time(2e-4); // enough to keep every core busy
constexpr long least_elements = 256;

/// The first elements of a domain, about one in `divisor`.
Axes slice_of(Axes extent, long divisor) {
    for (long &side : extent) {
        const long cut = std::min(side, divisor);
        side /= cut;
        divisor = divide_up(divisor, cut);
    }
    return extent;
}

bool needs_no_transfer(const Operation &call, const Machine &machine) {
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const Argument &argument = call.arguments[i];
        if (!argument.has_data() || !reads(call.kernel->parameters[i].mode)) continue;
        for (int device = host + 1; device < machine.size(); ++device)
            if (argument.stream->copies[device].buffer.data && !argument.stream->coherence.holds_all(host))
                return false;
    }
    return true;
}

/// A call on part of another's domain, which discards what it computes.
class Slice {
public:
    Slice(const Operation &whole, const Axes &extent, Machine &machine, Storage &storage)
        : whole_(whole), call_(whole), machine_(machine), storage_(storage) {
        call_.extent = extent;
        call_.appended = nullptr;
        for (int axis = 0; axis < axes; ++axis) call_.kept[axis] = whole.kept[axis] && extent[axis] > 1;
    }
    Slice(const Slice &) = delete;
    Slice &operator=(const Slice &) = delete;
    ~Slice() { release(); }

    /// Returns how long the models now expect it to take.
    Seconds time(Bill bill, Ledger &ledger) {
        for (int i = 0; i < call_.kernel->parameter_count; ++i) call_.arguments[i] = argument(i);
        // Only a call that runs alone has loops that count as length.
        for (Bill::Item &item : bill.items()) item.length = work_length(call_);
        Launcher launcher(machine_, storage_);
        launcher.prepare(call_, host);
        ledger.begin_launch(bill, host);
        launcher.launch();
        ledger.end_launch(bill, host, *call_.kernel, launcher.spread().share);
        launcher.finish();
        ledger.collect(host);
        release();
        Seconds expected;
        for (const Bill::Item &item : bill.items()) expected += item.record->on[host].model.predict(item.length);
        return expected;
    }

private:
    Argument argument(int index) {
        const SpratMode mode = call_.kernel->parameters[index].mode;
        Argument given = whole_.arguments[index];
        if (mode == SPRAT_REDUCE) return {};
        if (!given.has_data()) return given;
        // Untouched memory costs nothing, and so does what is dropped.
        if (mode == SPRAT_SCATTER)
            return {stand_in(given.layout.extent, given.layout.rank, given.stream->element_size)};
        if (mode == SPRAT_APPEND)
            return {stand_in({1, 1, 1, std::min(given.layout.length(), product(call_.extent))}, 1,
                             given.stream->element_size)};
        if (!spans_domain(mode)) return given;
        given.layout = given.layout.part({.high = call_.extent});
        if (mode == SPRAT_IN) return given;
        const View own = stand_in(call_.extent, call_.rank, given.stream->element_size);
        Access access(machine_, storage_);
        if (mode == SPRAT_INOUT)
            access.copy(own, given, host);
        else
            access.fill(own, std::vector<std::byte>(own.stream->element_size).data(), host); // spares it page faults
        return {own};
    }

    View stand_in(const Axes &extent, int rank, long element_size) {
        Stream &stream = streams_.emplace_back();
        const Layout layout = dense_layout(call_.name, std::span(extent).last(rank), element_size);
        stream.begin(Origin::Declared, {}, element_size, layout, nullptr, machine_.size());
        return {&stream, layout};
    }

    void release() {
        for (Stream &stream : streams_) storage_.release(stream);
        streams_.clear();
    }

    const Operation &whole_;
    Operation call_;
    Machine &machine_;
    Storage &storage_;
    std::deque<Stream> streams_;
};

} // namespace

void probe_on_cpu(Operation &call, const Bill &bill, Machine &machine, Storage &storage, Ledger &ledger) {
    const SpratKernel &kernel = *call.kernel;
    const long most_divisor = product(call.extent) / least_elements;
    if ((call.frame && (kernel.combine || (kernel.flags & SPRAT_KERNEL_ORDERED))) ||
        (kernel.flags & (SPRAT_KERNEL_NEEDS_OWN_EXTENTS | SPRAT_KERNEL_PRINTS)) || kernel.check_count > 0 ||
        most_divisor < least_divisor || !needs_no_transfer(call, machine))
        return;
    try {
        for (long divisor = std::clamp(work_length(call) / first_work, least_divisor, most_divisor);
             divisor >= least_divisor; divisor /= growth) {
            Slice slice(call, slice_of(call.extent, divisor), machine, storage);
            slice.time(bill, ledger); // it may be cold
            if (slice.time(bill, ledger) > ample_time) break;
        }
    } catch (const OutOfMemory &) { // NOLINT(bugprone-empty-catch): the call is placed by its estimate instead
    }
}

} // namespace sprat::runtime
