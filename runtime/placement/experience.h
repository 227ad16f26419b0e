#pragma once

#include "energy/plan_memory.h"
#include "runtime/accounts/ledger.h"
#include "runtime/placement/cache.h"

namespace sprat::runtime {

/// What earlier runs on this hardware have learned: it says what the cache's keys and numbers mean.
class Experience {
public:
    explicit Experience(const Settings &settings);

    [[nodiscard]] bool enabled() const { return cache_.enabled(); }

    /// Gives a new account its samples and power. Returns for how many runs they have not been added to, or nothing
    /// if there are none.
    std::optional<int> recall(std::uint64_t fingerprint, int device, Account &account);
    void keep(std::uint64_t fingerprint, int device, const Account &account, int unused_runs);

    /// How long a GPU takes to open and close.
    std::optional<Seconds> recall_opening(int device);
    void keep_opening(int device, Seconds time);

    /// `beginning` stands for the run's first large operation, which with the command line identifies the input.
    energy::PlanMemory recall_plans(const Key &beginning);
    void keep_plans(const energy::PlanMemory &memory);

    /// What splitting lost in the latest run of this input that tried it.
    Joules recall_split_loss();
    void keep_split_loss(Joules loss);

    void finish() { cache_.save(); }

private:
    Key key(std::string_view kind);
    Key with_gpu_models(Key key);
    std::vector<double> load(const Key &key, bool depends_on_gpus);
    void store(const Key &key, bool depends_on_gpus, std::span<const double> numbers);
    Key input_key();

    const Settings &settings_;
    Cache cache_;
    std::optional<Key> hardware_;
    std::optional<std::uint64_t> gpu_models_;
    Key beginning_;
};

} // namespace sprat::runtime
