#pragma once

#include "energy/power.h"
#include "energy/split_rule.h"
#include "runtime/placement/experience.h"
#include "runtime/placement/sharing.h"

#include <limits>
#include <map>
#include <utility>

namespace sprat::runtime {

/// Puts the questions of the policy `auto` to the ledger's models, and carries its lessons from run to run.
/// It uses the CPU and one GPU, and opens nothing itself.
class AutoPolicy {
public:
    /// A change of plan, with its reason in words.
    struct Change {
        energy::Planner::Change figures;
        std::string reason;
    };

    AutoPolicy(const Settings &settings, Machine &machine, Ledger &ledger);

    /// The GPU that it would use, or the host if none is left.
    [[nodiscard]] int gpu() const { return gpu_; }
    [[nodiscard]] energy::Plan plan() const { return planner_.plan(); }
    [[nodiscard]] Joules highest_saving() const {
        return std::max(highest_saving_, planner_.accumulated(energy::AllOnGpu));
    }
    [[nodiscard]] Joules opening_cost() const { return planner_.prices().opening; }
    /// Whether earlier runs found the CPU alone cheapest.
    [[nodiscard]] bool remembers_cpu() const { return advised_ == energy::AllOnCpu; }

    /// Comes before `place`. Returns whether the kernel should first be measured on the CPU.
    bool meet(const Operation &call, KernelRecord &record, long length) {
        if (!tally_ || tally_->record != &record) turn_to(call, record, length);
        return record.on[host].model.samples() == 0 && record.on[host].calls == 0 &&
               (length >= huge_length || plan() != energy::AllOnCpu);
    }

    // Each returns the device to use.
    int place(const Operation &call, long length, bool gpu_can_run);
    int place_copy(const Operation &fill_or_copy);
    int place_store(const View &view);
    /// Whether the call just placed may fit on the GPU.
    [[nodiscard]] bool may_fit(long length) const { return length < tally_->too_long; }
    /// What the latest call saves on the processor where it is cheaper.
    [[nodiscard]] Joules call_saving() const { return call_saving_; }
    /// The latest change of plan, once.
    std::optional<Change> take_change() { return std::exchange(change_, std::nullopt); }

    /// How the call just placed is to run, now that its device is ready.
    Way way_for(const Operation &call, int device);
    [[nodiscard]] bool is_splitting() const { return split_rule_.is_splitting(); }
    // These bracket a split call.
    void before_split(const Operation &call);
    void after_split(const Operation &call);
    /// The GPU has none for the call.
    void note_no_room(const Operation &call);
    /// Whether they are cheaper than the CPU.
    [[nodiscard]] bool wants_chunks(const Operation &call) const;
    void after_chunks(const Operation &call, Seconds taken);
    void chunks_failed(const Operation &call);

    void host_access(const Stream &stream, long offset, long elements, bool writes);
    void host_reads(const View &view);
    void forget(const Stream &stream) { planner_.forget(stream.slot); }

    void note_opened(Seconds taken);
    void note_closed(Seconds taken) { closing_time_ = taken; }
    void retire(int device);
    void distrust_run() { is_distrusted_ = true; }

    /// Keeps what the run has shown, once.
    void remember();

private:
    static constexpr long huge_length = 1L << 22;

    struct Calls {
        double count = 0, length = 0, awaited = 0;

        void add(long call_length, bool host_waits) {
            count += 1, length += static_cast<double>(call_length), awaited += host_waits;
        }
    };

    /// A call's costs, in which each side is charged for the cheapest way to use it.
    struct Quote {
        energy::CallCosts costs;
        Joules split_saving;    ///< over the GPU alone, if splitting beats both sides
        bool in_chunks = false; ///< its streams stay on the host, but the GPU does the work
    };

    /// One kernel's calls, for pricing them again once its models are final.
    struct Tally {
        KernelRecord *record = nullptr;
        std::uint64_t fingerprint = 0;
        Tally *successor = nullptr; ///< the kernel that followed it last time
        bool gpu_can_run = true;
        long too_long = std::numeric_limits<long>::max(); ///< for the GPU's memory
        double chunk_bytes = 0; ///< what such a call sends and fetches for each of its length; 0 if it cannot
        std::array<Seconds, 2> chunk_paces{}; ///< what the latest two took for each of their length
        bool may_split = false;               ///< as far as its latest call's shapes say
        double cpu_share = 1;
        struct Recalled {
            long samples = 0;
            int unused_runs = 0;
        };
        std::vector<Recalled> recalled; ///< for each device
        /// For each band of lengths, by the side that was cheaper and the side that was used.
        std::map<int, std::array<std::array<Calls, 2>, 2>> bands;

        /// What `quote` was worked out from.
        struct Basis {
            long length = 0, samples = 0, prices_revision = 0;
            bool gpu_can_run = false;

            bool operator==(const Basis &) const = default;
        };
        Basis basis;
        Quote quote;
    };

    /// A decision that stands for later calls with the same signature, while nothing that it rests on changes.
    struct Precedent {
        std::uint64_t signature = 0;
        long era = -1, samples = 0;
        const Tally *tally = nullptr;
        energy::ByPlan<Joules> costs;
        Calls *calls = nullptr;
        Joules saving, split_saving;
        int device = host;
        bool awaited = false, small = false;
    };

    void turn_to(const Operation &call, KernelRecord &record, long length);
    [[nodiscard]] long samples() const {
        return tally_->record->on[host].model.samples() + tally_->record->on[gpu_].model.samples();
    }
    Precedent decide(const Operation &call, long length, bool gpu_can_run);

    void choose_gpu();
    void update_prices();
    void begin(const Key &beginning);
    void begin_if_large(const View &view);
    [[nodiscard]] const energy::GpuFigures &gpu_figures() const {
        return ledger_.figures().gpu(energy::gpu_index(gpu_));
    }
    [[nodiscard]] Watts cpu_power(const Tally &tally) const;
    [[nodiscard]] Watts gpu_power(const Tally &tally) const;
    [[nodiscard]] energy::CallCosts whole_costs(const Tally &tally, long length) const;
    [[nodiscard]] Quote costs_of(const Tally &tally, long length) const;
    [[nodiscard]] Watts shared_power(const Tally &tally) const;
    [[nodiscard]] bool is_long_enough_to_split(const KernelRecord &record, long length) const;
    [[nodiscard]] std::optional<Joules> split_cost(const Tally &tally, long length) const;
    [[nodiscard]] std::optional<Joules> chunks_cost(const Tally &tally, long length) const;
    void settle_split(Joules saved);
    void charge_gathering(const Operation &call, int device);
    Quote quote(const Operation &call, long length, bool gpu_can_run);
    [[nodiscard]] int device_at(energy::Side side) const { return side == energy::GpuSide ? gpu_ : host; }
    void note_change(const energy::Planner::Change &change);
    void price_again(const Tally &tally, const Calls &calls, energy::Side cheaper, energy::Side used,
                     energy::RunSummary &run) const;
    [[nodiscard]] Seconds whole_opening_time() const;
    [[nodiscard]] energy::RunSummary summary() const;
    [[nodiscard]] Seconds closing_time() const;

    const Settings &settings_;
    Machine &machine_;
    Ledger &ledger_;
    Experience experience_;
    energy::Planner planner_;
    energy::PlanMemory memory_;

    energy::SplitRule split_rule_;
    Seconds split_start_;
    Joules whole_cost_, split_saving_; ///< of the latest call
    bool met_proposals_ = false;       ///< some calls may run together

    int gpu_ = host;
    std::vector<bool> retired_;
    energy::Tariff tariff_;
    energy::Watts resting_, opening_adds_; ///< the machine's draw now, and how much more once the GPU is open
    std::optional<Seconds> known_opening_, opening_time_, closing_time_;

    std::unordered_map<const KernelRecord *, Tally> tallies_;
    Tally *tally_ = nullptr;               ///< of the call being placed
    std::array<Precedent, 64> precedents_; ///< by the first bits of their signatures
    long small_calls_ = 0;                 ///< in a row
    std::vector<energy::Use> uses_;
    std::optional<Change> change_;
    long calls_ = 0, prices_due_ = 0, prices_revision_ = 0, figures_revision_ = 0;
    Joules highest_saving_, call_saving_;
    std::optional<energy::Plan> advised_, only_plan_ = energy::AllOnCpu;
    bool begun_ = false, remembered_ = false;
    bool is_distrusted_ = !ledger_.records().empty(); ///< the run's cost says nothing of its plan
};

} // namespace sprat::runtime
