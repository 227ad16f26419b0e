#pragma once

#include "energy/policy.h"
#include "runtime/accounts/bill.h"
#include "runtime/accounts/power_account.h"
#include "runtime/machine.h"

#include <deque>
#include <limits>
#include <unordered_map>

namespace sprat::runtime {

/// Whether a call has its processor to itself, or is on one of several lanes.
enum class Company : bool { Alone, OnLane };

/// What a transfer is taken to cost, apart from its bytes.
constexpr Seconds link_latency(1e-5);

/// A kernel's first calls may run alone although later ones will be fused.
constexpr long calls_to_find_fusions = 4;

/// What is known of one kernel on one device.
struct Account {
    energy::TimeModel model, lane_model;
    Account *kernel = nullptr;      ///< of a variant: its kernel's, which has the totals, and a model of the best
    bool is_cold = false;           ///< its next timing may hold the start of a library, and teaches nothing
    long calls = 0, lone_calls = 0; ///< the latter had a launch to themselves
    Seconds time;
    Seconds mean_of_variants; ///< lately. A model goes by the quickest calls, but a variant may return early
    energy::Sample alone;     ///< its best timing with a launch to itself, at the latest length
    double share = 1;         ///< of the processor, in the latest call

    // Calls that were not timed are priced by the model, once it has seen the timed ones around them.
    long unpriced_calls = 0;
    double unpriced_length = 0;
    bool refusal_noted = false;

    energy::LearnedPower power; ///< of the whole processor, were the kernel to use all of it
    Seconds busy;               ///< `time`, weighted by the share of the processor that it used
    Seconds busy_before_window;

    [[nodiscard]] const energy::TimeModel &model_for(Company company) const {
        return company == Company::Alone ? model : lane_model;
    }
};

struct KernelRecord {
    std::string name, file;
    int line = 0;
    const SpratKernel *code = nullptr;
    std::vector<Account> on;                    ///< each device
    std::vector<const KernelRecord *> variants; ///< the generated code's has no name
    std::size_t place = 0;                      ///< among its kernel's variants

    /// Its calls that ran in pieces, for the report.
    struct Division {
        long split = 0, chunked = 0, overlapped = 0;
        double cpu_share = 0;                                   ///< of the latest that was split
        std::string_view why_whole;                             ///< of the latest that should have been
        long cramped_length = std::numeric_limits<long>::max(); ///< of the latest that a GPU had no room for
        Joules passed_up; ///< by whole calls that stayed with their data, since one last ran where it is cheapest
    };
    Division division;
};

/// Times a sample of calls, feeds the kernels' models, and adds up the run's energy from meters and the profile's
/// powers.
class Ledger {
public:
    /// Without `sampling` nothing is timed or metered: no policy and no report would read it.
    Ledger(Machine &machine, const energy::Figures &figures, bool sampling);

    void start_sampling();

    KernelRecord &record_of(const SpratKernel &kernel);
    /// It is not among the `records`. With no name, it is for the kernel's generated code.
    KernelRecord &add_variant(KernelRecord &kernel, std::string name);
    [[nodiscard]] const std::deque<KernelRecord> &records() const { return records_; }

    /// These bracket the work for the calls on a bill.
    void begin_launch(const Bill &bill, int device);
    void end_launch(const Bill &bill, int device, const SpratKernel &kernel, double share);

    /// In place of those, once a call has ended on a lane.
    void note_job(const Bill &bill, int device, Company company, Seconds time, double share);

    /// Learns from the device's timings that are ready.
    void collect(int device);
    /// Prices every call so far, and reads the meters.
    void settle();

    /// The profile's figures, with what the meters have shown in place of those that it leaves open.
    [[nodiscard]] const energy::Figures &figures() const { return figures_; }
    /// Rises whenever those change.
    [[nodiscard]] long figures_revision() const { return figures_revision_; }
    /// What a device draws while a kernel runs on `share` of it.
    [[nodiscard]] Watts kernel_power(const Account &account, int device, double share) const {
        const Watts resting = powers_[device].resting().value;
        return resting + (powers_[device].busy(account.power) - resting) * share;
    }

    [[nodiscard]] Watts added_power(const Account &account, int device, double share) const {
        return kernel_power(account, device, share) - powers_[device].resting().value;
    }
    /// What the whole machine draws with no work, and its GPUs as they are.
    [[nodiscard]] Watts resting_power() const;
    [[nodiscard]] energy::Tariff tariff(energy::Objective objective) const;

    /// From the start of the run until `now`.
    [[nodiscard]] Joules joules(int device, Seconds now) const;
    [[nodiscard]] Joules total_joules(Seconds now) const;
    /// What the device's meter says, even where `joules` follows the profile; nothing if it missed half of the time.
    [[nodiscard]] std::optional<Joules> metered_joules(int device, Seconds now) const;
    /// Where `joules` comes from: the meter's name, "profile" or "estimate".
    [[nodiscard]] std::string_view energy_source(int device) const;

private:
    void share_out(const Bill &bill, int device, Seconds time, const auto &take) const;
    void learn(const Bill &bill, int device, Seconds time);
    void teach(KernelRecord &record, int device, Company company, long length, Seconds time,
               const energy::Tryouts::Turn &turn);
    void open_accounts(KernelRecord &record, bool is_estimated);
    void for_each_record(const auto &visit);
    void charge(Account &account, int device, Seconds time);
    void price(Account &account, int device);
    void learn_powers(int device);

    /// How a device has spent the run.
    struct Times {
        Seconds closed, open;
        ByState<Seconds> in;
    };
    [[nodiscard]] Times times(int device, Seconds now) const;
    [[nodiscard]] Seconds transfer_time(int device) const;
    [[nodiscard]] std::optional<Joules> metered_while_open(int device, Seconds open) const;
    [[nodiscard]] energy::Figure<Watts> closed_power(int device) const;

    Machine &machine_;
    const energy::Figures &given_;
    energy::Figures figures_;
    long figures_revision_ = 0;
    std::vector<PowerAccount> powers_; ///< each device's
    bool sampling_ = false;
    std::deque<KernelRecord> records_; // in order of first call
    std::deque<KernelRecord> variant_records_;
    std::unordered_map<const SpratKernel *, KernelRecord *> index_;
    std::vector<Seconds> busy_; ///< each device's time in kernels, weighted by the share of it that they used

    /// The launches that a device is timing, oldest first. Its memory is kept.
    struct Awaited {
        std::vector<Bill> bills;
        std::size_t first = 0;
    };
    std::vector<Awaited> awaited_;

    bool timing_ = false;
    std::optional<Metered> before_call_;
};

} // namespace sprat::runtime
