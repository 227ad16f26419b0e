#include "runtime/together/abreast.h"

#include "runtime/graph/task_graph.h"

namespace sprat::runtime {

bool Abreast::run(std::span<Operation> calls) {
    Operation &first = calls.front();
    if (calls.size() < 2 || product(first.extent) == 0 || runner_.wants_probe(first)) return false;
    const int device = runner_.place(first);
    // A GPU must have accepted the kernel once, since it cannot refuse a part of a launch.
    if (first.way != Way::Whole || (device != host && first.record->on[device].lone_calls == 0)) return false;
    gather(calls, device);
    if (group_.size() < 2) return false;

    {
        const Storage::Untidy untidy(storage_);
        prepare(device);
        if (group_.empty()) return false;
        launch(device);
    }
    for (const Operation *call : group_)
        for (const Argument &argument : call->arguments)
            if (argument.has_data()) storage_.simplify(*argument.stream, device);
    return true;
}

void Abreast::launch(int device) {
    Operation &first = *group_.front();
    Bill bill(runner_.item_for(first));
    long lengths = 0;
    for (const Operation *call : group_) lengths += call->length;
    const long count = std::ssize(group_);
    bill.items().front() = {first.record, lengths / count, static_cast<int>(count)};

    Device &driven = *machine_[device].device;
    const Spread spread = driven.spread(*first.kernel, product(first.extent) * count);
    ledger_.begin_launch(bill, device);
    for (long pass = 0;; ++pass) {
        std::vector<const SpratDomain *> launches;
        for (long i = 0; i < count; ++i)
            if (const SpratDomain *launch = launchers_[i].aim_pass(pass)) launches.push_back(launch);
        if (launches.empty()) break;
        const SpratKernel &kernel = pass == 0 ? *first.kernel : *first.kernel->combine;
        driven.launch_abreast(kernel, launches,
                              pass == 0 ? spread : driven.spread(kernel, box_of(*launches.front()).volume() * count));
    }
    ledger_.end_launch(bill, device, *first.kernel, spread.share);
    runner_.collect(bill, device);
    for (long i = 0; i < count; ++i) {
        Operation &call = *group_[i];
        launchers_[i].finish();
        if (i > 0) machine_.journal().begin(call);
        runner_.note_done(call, device);
        placement_.after_call(call, *call.record, device, call.length, launchers_[i].operands());
    }
}

void Abreast::gather(std::span<Operation> calls, int device) {
    const Operation &first = calls.front();
    std::vector<Touch> taken, own;
    const auto conflicts = [&](const Touch &touch) {
        return std::ranges::any_of(taken, [&](const Touch &earlier) { return touch.conflicts_with(earlier); });
    };
    group_.clear();
    for (Operation &call : calls) {
        if (call.done || call.kernel != first.kernel || call.extent != first.extent) continue;
        list_touches(call, own);
        if (std::ranges::any_of(own, conflicts) || runner_.place(call) != device || call.way != Way::Whole) continue;
        taken.insert(taken.end(), own.begin(), own.end());
        group_.push_back(&call);
    }
}

/// A call that cannot be prepared ends the group, and meets its error again alone.
void Abreast::prepare(int device) {
    while (launchers_.size() < group_.size()) launchers_.emplace_back(machine_, storage_);
    std::size_t prepared = 0;
    try {
        for (; prepared < group_.size(); ++prepared) launchers_[prepared].prepare(*group_[prepared], device);
    } catch (const DeviceFault &) {
        throw;
    } catch (const Error &) {
        group_.resize(prepared);
    }
}

} // namespace sprat::runtime
