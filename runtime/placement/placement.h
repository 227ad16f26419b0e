#pragma once

#include "energy/aed.h"
#include "energy/power.h"
#include "runtime/calls/operands.h"
#include "runtime/placement/auto_policy.h"
#include "runtime/variants/variants.h"

#include <set>

namespace sprat::runtime {

/// A move of the program, as the report shows it.
struct SwitchRecord {
    long call = 0; ///< the first on the new processor
    std::string kernel;
    energy::Switch decision;
    std::string reason; ///< empty if the rule decided
};

/// Decides where calls run. It puts the policy's questions to the ledger's models and the streams' regions, and carries
/// on without a device that fails.
class Placement {
public:
    static constexpr std::size_t most_recorded_switches = 10'000, most_notes = 100;

    /// Throws Error if the policy is `gpu` and no GPU opens.
    Placement(const Settings &settings, Machine &machine, Ledger &ledger, Variants &variants);

    /// Starts afresh with what the settings now say. If it throws, as above, the former policy stands.
    void follow_policy();

    [[nodiscard]] int current() const { return current_; }

    /// Comes before `place`. Returns whether the kernel should first be measured on the CPU.
    bool meet(const Operation &call, KernelRecord &record, long length) {
        return automatic() && length > 0 && auto_->meet(call, record, length);
    }

    // The device for the next kernel call, whose `way` is set too; for a fill or copy; and for streamRead.
    int place(Operation &call, KernelRecord &record, long length);
    int place_copy(const Operation &fill_or_copy);
    int place_store(const View &view);

    // For the task graph, which places calls itself.
    bool can_run(int device, const Operation &call);
    [[nodiscard]] bool is_retired(int device) const { return candidates_[device].retired; }
    /// Returns false if it does not open.
    bool open(int gpu);
    /// The run's cost then says nothing of a plan for one call at a time.
    void note_call_in_graph() {
        ++calls_;
        if (auto_) auto_->distrust_run();
    }

    Sharing &sharing() { return sharing_; }
    /// Whether a fill or copy should be cut as calls are.
    [[nodiscard]] bool divides(const Operation &fill_or_copy) const;
    // These bracket a split call.
    void before_split(const Operation &call);
    void after_split(const Operation &call);
    /// The device for a call that cannot be split after all.
    int place_unsplit(Operation &call);

    /// The call's GPU has none for it.
    void note_no_room(const Operation &call);
    /// Whether such a call should run there in chunks.
    [[nodiscard]] bool wants_chunks(const Operation &call) const;
    void after_chunks(const Operation &call, Seconds taken);
    void chunks_failed(const Operation &call);

    void after_call(const Operation &call, KernelRecord &record, int device, long length,
                    std::span<const Operand> operands);

    // The host's own uses of streams, whose transfers count against a processor.
    void host_reads(const View &view) {
        if (automatic()) auto_->host_reads(view);
    }
    void host_access(const Stream &stream, long offset, long elements, bool writes) {
        if (automatic()) auto_->host_access(stream, offset, elements, writes);
    }

    /// `call` must run on the CPU instead. Later ones may fit.
    void out_of_memory(int device, const char *call, const std::string &why);
    /// `device` has been closed after a fault.
    void device_failed(int device, const std::string &note);
    /// Nothing more may run on `device`.
    void retire(int device);
    void forget(Stream &stream);

    void note_closed(int device, Seconds taken);
    /// Keeps what the run has shown for later ones.
    void remember();

    [[nodiscard]] const std::vector<SwitchRecord> &switches() const { return switches_; }
    [[nodiscard]] long switch_count() const { return switch_count_; }
    /// Why devices were not used, or not to the end.
    [[nodiscard]] std::vector<std::string> notes() const;

private:
    /// A processor that the program might move to.
    struct Candidate {
        bool retired = false;
        std::set<std::string_view> turned_away; ///< the calls that it has had no room for
        std::vector<Stream *> streams;          ///< those with a region used since its tau was last 0
        Joules highest_tau;
    };

    [[nodiscard]] bool automatic() const { return auto_ && auto_->gpu() != host && !candidates_[auto_->gpu()].retired; }
    int place_split(Operation &call);
    void share_among_open_gpus();
    int place_automatically(Operation &call, long length);
    void note_automatic_switch(int device, const char *kernel);
    [[nodiscard]] std::string why_not_opened(int device) const;

    int open_any_gpu();
    std::optional<std::string> try_open(int device);
    void apply(const energy::Switch &decision, long call, const char *kernel, std::string reason);
    int place_off_host(const Operation &call);

    [[nodiscard]] energy::Tariff tariff() const { return ledger_.tariff(settings_.objective); }
    Joules call_cost(int device, const Operation &call, const KernelRecord &record, long length,
                     const energy::Tariff &tariff);
    Joules move_cost(int to, Joules tau, const energy::Tariff &tariff);
    void note_use(int device, std::span<const Operand> operands);
    void forget_uses(int device);
    void restart_rule();

    const Settings &settings_;
    Machine &machine_;
    Ledger &ledger_;
    Variants &variants_;
    energy::MachinePower power_;
    energy::AedRule rule_;
    std::vector<Candidate> candidates_;
    std::optional<AutoPolicy> auto_;
    Sharing sharing_{ledger_};
    long figures_revision_ = 0;

    int current_ = host;
    long calls_ = 0;
    std::optional<energy::Switch> pending_; ///< made only when there is another call, so the last never opens a GPU
    std::vector<SwitchRecord> switches_;
    long switch_count_ = 0;
    std::vector<std::string> notes_;
};

} // namespace sprat::runtime
