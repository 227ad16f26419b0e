#pragma once

#include "runtime/calls/launcher.h"
#include "runtime/calls/recovery.h"
#include "runtime/pieces/pieces.h"
#include "runtime/streams/access.h"

namespace sprat::runtime {

/// The steps of a kernel call, which calls that run together share with those that run alone.
class CallRunner {
public:
    CallRunner(const Settings &settings, Machine &machine, Storage &storage, Recovery &recovery, Ledger &ledger,
               Placement &placement, Variants &variants)
        : settings_(settings), machine_(machine), storage_(storage), recovery_(recovery), ledger_(ledger),
          placement_(placement), variants_(variants), pieces_(machine, storage, recovery, ledger, placement) {}

    void run_alone(Operation &call);
    /// On a device that can run it, with no word to the policy. Throws OutOfMemory, with nothing changed.
    void run_whole(Operation &call, int device);

    /// Calls `work(device)`, or `work(host)` if the device has no room. Returns where it ran.
    int here_or_on_host(int device, const char *call, std::span<const Argument> arguments, const auto &work) {
        if (device != host) {
            try {
                recovery_.with_room(device, arguments, [&] { work(device); });
                return device;
            } catch (const OutOfMemory &error) {
                placement_.out_of_memory(device, call, error.what());
            }
        }
        work(host);
        return host;
    }

    /// What the ledger is to charge for it.
    Bill::Item item_for(Operation &call) const;
    /// Likewise, once it has been given one of its variants, if it has any.
    Bill choose_and_bill(Operation &call, int device, Company company);
    /// Once it has had a launch to itself on that bill.
    static void count_whole(Operation &call, const Bill &bill, int device);
    /// Whether its kernel should be measured on the CPU before it is placed.
    bool wants_probe(Operation &call);
    /// Measures on the CPU a slice of `launch`, which stands for the calls on `bill`.
    void probe(Operation &launch, const Bill &bill);
    /// Asks the policy, unless it has been asked: the answer stays with the call until that runs.
    int place(Operation &call);

    /// Runs `launch`, which stands for the calls on `bill`. Returns false, with nothing changed, if there is no room.
    bool try_launch(Operation &launch, const Bill &bill, int device);
    /// Hands one call of a chain to the CPU, which may hold it back.
    void add_to_chain(Operation &call);
    /// Once a call has been launched.
    void note_done(Operation &call, int device);
    /// Once all the calls of a launch have been: learns from it.
    void collect(const Bill &bill, int device);
    /// And last, lets the policy see each.
    void review(Operation &call, int device);

    [[nodiscard]] std::vector<std::string> notes() const { return pieces_.notes(); }

private:
    std::optional<int> prepare_or_run_in_pieces(Operation &call, int placed);
    void run_with_variants(Operation &call);
    void launch_prepared(const Bill &bill, int device);
    void store_identities(const Operation &call, int device);

    const Settings &settings_;
    Machine &machine_;
    Storage &storage_;
    Recovery &recovery_;
    Ledger &ledger_;
    Placement &placement_;
    Variants &variants_;
    Pieces pieces_;
    Launcher launcher_{machine_, storage_};
};

} // namespace sprat::runtime
