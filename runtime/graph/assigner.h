#pragma once

#include "energy/heft.h"
#include "runtime/graph/crew.h"

namespace sprat::runtime {

/// Chooses where each ready call is to run. It puts the questions of energy/heft.h to the models, the crews and the
/// streams' regions, and has a processor measured when it has no answer.
class Assigner {
public:
    Assigner(const Workshop &workshop, std::deque<Crew> &crews) : shop_(workshop), crews_(crews) {}

    /// Before some are assigned.
    void look_around();

    /// Whether the policy allows any open processor that can run the call.
    bool can_place(const Operation &call);
    /// Nothing if it should wait until more is known. `ready` are to be assigned now, and `pending` have yet to end.
    /// It may open a GPU.
    std::optional<Assignment> assign(const Operation &call, long ready, long pending);

    /// No GPU had room for the call, so those as large stay on the CPU until `forget_sizes`.
    void note_too_large(const Operation &call);
    void forget_sizes() { too_large_.reset(); }

    /// The least time that the call is known to take anywhere.
    Seconds weight_of(const Operation &call);

private:
    struct Forecast {
        Seconds time;
        const Account *account;
    };

    bool is_allowed(const Operation &call, int device);
    [[nodiscard]] bool may_fit(const Operation &call) const;
    std::optional<Forecast> forecast(const Operation &call, int device, Company company);
    [[nodiscard]] std::optional<Seconds> time_of(const Account &account, int device, Company company,
                                                 long length) const;
    Company company_on_cpu(const Operation &call, long ready);
    [[nodiscard]] energy::Offer offer(const Operation &call, int device, Company company,
                                      const Forecast &forecast) const;
    void consider_opening(const Operation &call, const energy::Offer &chosen, long pending);

    const Workshop &shop_;
    std::deque<Crew> &crews_;
    std::optional<long> too_large_;
    energy::Heft heft_;
    energy::Outlook outlook_{energy::Tariff(energy::Objective::Time)};
    std::vector<energy::Offer> offers_;
};

} // namespace sprat::runtime
