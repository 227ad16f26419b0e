#include "runtime/variants/variants.h"

namespace sprat::runtime {

Variants::Field &Variants::field_of(const Operation &call) {
    Field &field = fields_[call.record];
    if (call.variants & ~field.listed) list(*call.kernel, *call.record, field);
    return field;
}

/// A library that is loaded later may add to a kernel's variants.
void Variants::list(const SpratKernel &kernel, KernelRecord &record, Field &field) {
    const bool is_new = field.listed == 0;
    ledger_.start_sampling();
    field.tryouts.resize(machine_.size());
    std::uint64_t bit = 1;
    for (const SpratVariant *variant = *kernel.variants; variant && bit != 0; variant = variant->next, bit <<= 1) {
        if (field.listed & bit) continue;
        field.listed |= bit;
        if (!variant->is_cuda) field.for_cpu |= bit;
        if (variant->tune_count == 0)
            field.implementations.push_back({variant, 0, bit, &ledger_.add_variant(record, variant->name)});
        for (const long tune : std::span(variant->tunes, variant->tune_count))
            field.implementations.push_back(
                {variant, tune, bit, &ledger_.add_variant(record, text(variant->name, "(", tune, ")"))});
    }
    if (is_new && !is_task(kernel)) field.implementations.push_back({.record = &ledger_.add_variant(record, "")});
}

std::span<const Implementation *const> Variants::usable(const Operation &call, int device) {
    const Field &field = field_of(call);
    Device &driven = *machine_[device].device;
    const bool lacks_stand_in = settings_.profile.simulation && !(call.variants & field.for_cpu);
    usable_.clear();
    for (const Implementation &one : field.implementations) {
        const bool is_usable =
            one.variant ? (call.variants & one.bit) && (one.variant->is_cuda != 0) == (device != host) &&
                              !lacks_stand_in && driven.variant_refusal(*one.variant).empty()
                        : device == host ||
                              (!(call.kernel->flags & SPRAT_KERNEL_PRINTS) && driven.refusal(*call.kernel).empty());
        if (is_usable) usable_.push_back(&one);
    }
    return usable_;
}

std::string_view Variants::obstacle(const Operation &call, int device) {
    for (const Implementation &one : field_of(call).implementations)
        if ((call.variants & one.bit) && one.variant->is_cuda && device != host)
            return machine_[device].device->variant_refusal(*one.variant);
    return {};
}

Variants::Choice Variants::choose(Operation &call, int device, Company company) {
    usable(call, device);
    const bool is_contested = usable_.size() > 1;
    const energy::Tariff tariff = ledger_.tariff(is_contested ? settings_.objective : energy::Objective::Time);
    const Watts resting = is_contested ? ledger_.resting_power() : Watts();
    rivals_.clear();
    for (const Implementation *one : usable_) {
        const Account &account = one->record->on[device];
        const double share = company == Company::Alone ? account.share : machine_[device].device->lanes().share;
        const Watts power = resting + ledger_.added_power(account, device, share);
        rivals_.push_back({one->record->place, &account.model_for(company), tariff.cost(power, Seconds(1)) / Seconds(1),
                           !one->variant && company == Company::Alone});
    }
    energy::Tryouts &tryouts = field_of(call).tryouts[device][static_cast<int>(company)];
    const energy::Tryouts::Turn turn = tryouts.next(rivals_, call.length, device == host ? 1 : 2);
    const Implementation &chosen =
        **std::ranges::find(usable_, turn.id, [](const Implementation *one) { return one->record->place; });
    call.variant = chosen.variant ? &chosen : nullptr;
    if (!turn.is_trial) call.record->on[device].power = chosen.record->on[device].power;
    return {chosen.record, turn};
}

VariantCall variant_call_of(const Operation &call, bool is_simulated) {
    const Implementation &chosen = *call.variant;
    VariantCall made{chosen.variant, chosen.tune, nullptr, call.kernel->name, chosen.record->name, call.length};
    if (!is_simulated || !chosen.variant->is_cuda) return made;
    made.variant = *call.kernel->variants;
    for (std::uint64_t rest = call.variants; made.variant->is_cuda || !(rest & 1); rest >>= 1)
        made.variant = made.variant->next;
    made.tune = made.variant->tune_count > 0 ? made.variant->tunes[0] : 0;
    return made;
}

} // namespace sprat::runtime
