#include "runtime/calls/call_runner.h"

#include "runtime/placement/probe.h"
#include "runtime/placement/work.h"

#include <cstring>

namespace sprat::runtime {

Bill::Item CallRunner::item_for(Operation &call) const {
    if (!call.record) {
        call.record = &ledger_.record_of(*call.kernel);
        call.length = work_length(call);
    }
    return {call.record, call.length, 1};
}

bool CallRunner::wants_probe(Operation &call) {
    const Bill::Item item = item_for(call);
    return !call.device && placement_.meet(call, *item.record, item.length);
}

void CallRunner::probe(Operation &launch, const Bill &bill) { probe_on_cpu(launch, bill, machine_, storage_, ledger_); }

int CallRunner::place(Operation &call) {
    // Much may have happened to a GPU since a call was placed ahead of its turn.
    if (call.device && *call.device != host && !machine_[*call.device].is_open()) {
        call.device = host;
        call.way = Way::Whole;
    }
    if (call.device) return *call.device;
    wants_probe(call);
    return *(call.device = placement_.place(call, *call.record, call.length));
}

void CallRunner::run_alone(Operation &call) {
    if (call.variants) return run_with_variants(call);
    const Bill bill(item_for(call));
    if (wants_probe(call)) probe(call, bill);
    const int placed = call.device ? place(call) : placement_.place(call, *call.record, call.length);
    if (call.length == 0) {
        const auto store = [&](int tried) { store_identities(call, tried); };
        ++call.record->on[here_or_on_host(placed, call.name, call.arguments, store)].calls;
        return;
    }
    const std::optional<int> device = prepare_or_run_in_pieces(call, placed);
    if (!device) return;
    launch_prepared(bill, *device);
    collect(bill, *device);
    ++call.record->on[*device].lone_calls;
    note_done(call, *device);
    review(call, *device);
}

/// A variant can be neither probed nor run in pieces.
void CallRunner::run_with_variants(Operation &call) {
    wants_probe(call);
    int device = placement_.place(call, *call.record, call.length);
    try {
        run_whole(call, device);
    } catch (const OutOfMemory &error) {
        if (device == host || variants_.usable(call, host).empty()) throw;
        placement_.note_no_room(call);
        placement_.out_of_memory(device, call.name, error.what());
        run_whole(call, device = host);
    }
    review(call, device);
}

void CallRunner::run_whole(Operation &call, int device) {
    constexpr Seconds worth_measuring(1e-4);
    const Bill bill = choose_and_bill(call, device, Company::Alone);
    if (device == host)
        launcher_.prepare(call, host);
    else
        recovery_.with_room(device, call.arguments, [&] { launcher_.prepare(call, device); });
    const Account &account = bill.items().front().record->on[device];
    if (bill.turn.is_trial || account.model.predict(call.length) > worth_measuring) launcher_.measure_share();
    launch_prepared(bill, device);
    if (bill.turn.is_trial) machine_[device].device->wait(); // the next choice rests on it
    ledger_.collect(device);
    count_whole(call, bill, device);
    machine_.journal().call(call, *call.record, device, call.length);
}

Bill CallRunner::choose_and_bill(Operation &call, int device, Company company) {
    Bill bill(item_for(call));
    if (!call.variants) return bill;
    const auto [record, turn] = variants_.choose(call, device, company);
    bill.items().front().record = record;
    bill.turn = turn;
    return bill;
}

void CallRunner::count_whole(Operation &call, const Bill &bill, int device) {
    if (call.variants) ++bill.items().front().record->on[device].calls;
    ++call.record->on[device].calls;
    ++call.record->on[device].lone_calls;
    call.done = true;
}

/// Returns where the launch is ready, or nothing if the call has run.
std::optional<int> CallRunner::prepare_or_run_in_pieces(Operation &call, int placed) {
    if (call.way == Way::Split) {
        if (pieces_.split(call)) return std::nullopt;
        placed = placement_.place_unsplit(call);
    }
    if (placed != host) {
        std::string shortage = "the GPU has no room even for small chunks";
        bool lacks_room = true;
        try {
            if (call.way != Way::Chunks) {
                if (settings_.policy != energy::Policy::Aed && pieces_.run_while_uploading(call, placed))
                    return std::nullopt;
                recovery_.with_room(placed, call.arguments, [&] { launcher_.prepare(call, placed); });
                return placed;
            }
        } catch (const OutOfMemory &error) {
            shortage = error.what();
            lacks_room = error.bytes > 0; // or else the host could pin no more
            placement_.note_no_room(call);
        }
        if (lacks_room && placement_.wants_chunks(call)) {
            if (pieces_.run_in_chunks(call, placed)) return std::nullopt;
        }
        placement_.out_of_memory(placed, call.name, shortage);
    }
    launcher_.prepare(call, host);
    return host;
}

bool CallRunner::try_launch(Operation &launch, const Bill &bill, int device) {
    try {
        if (device == host)
            launcher_.prepare(launch, host);
        else
            recovery_.with_room(device, launch.arguments, [&] { launcher_.prepare(launch, device); });
    } catch (const OutOfMemory &) {
        return false;
    } catch (const DataLost &) { // the call at fault meets it again, alone
        return false;
    }
    launch_prepared(bill, device);
    return true;
}

void CallRunner::launch_prepared(const Bill &bill, int device) {
    ledger_.begin_launch(bill, device);
    launcher_.launch();
    ledger_.end_launch(bill, device, launcher_.kernel(), launcher_.spread().share);
    if (launcher_.kernel().check_count > 0 || appends(launcher_.kernel()))
        ledger_.collect(device); // finishing may fail
    launcher_.finish();
}

void CallRunner::add_to_chain(Operation &call) {
    storage_.settle_swaps();
    launcher_.prepare(call, host, Launcher::Shape::Kept);
    launcher_.launch();
    launcher_.finish();
}

void CallRunner::collect(const Bill &bill, int device) {
    // A GPU's timings come late, and hundreds of slow calls could be queued meanwhile at the price of quick ones.
    const Account &account = bill.items().front().record->on[device];
    if (settings_.policy == energy::Policy::Auto && account.calls < 2 && account.model.samples() < 2)
        machine_[device].device->wait();
    ledger_.collect(device);
}

/// Only once nothing can fail any more, since a call starts again after a fault.
void CallRunner::note_done(Operation &call, int device) {
    machine_.journal().call(call, *call.record, device, call.length);
    ++call.record->on[device].calls;
    call.done = true;
}

void CallRunner::review(Operation &call, int device) {
    placement_.after_call(call, *call.record, device, call.length, launcher_.operands());
}

void CallRunner::store_identities(const Operation &call, int device) {
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const Argument &argument = call.arguments[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        if (argument.result) std::memcpy(argument.result, parameter.identity, parameter.element_size);
        if (argument.has_data()) Access(machine_, storage_).fill(argument, parameter.identity, device);
    }
}

} // namespace sprat::runtime
