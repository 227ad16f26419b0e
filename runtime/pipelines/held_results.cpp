#include "runtime/pipelines/held_results.h"

namespace sprat::runtime {

bool has_awaited_result(const SpratKernel &kernel, const SpratArgument *arguments) {
    for (int i = 0; kernel.combine && i < kernel.parameter_count; ++i)
        if (kernel.parameters[i].mode == SPRAT_REDUCE && !arguments[i].sprat_stream && arguments[i].sprat_host)
            return true;
    return false;
}

bool HeldResults::suit(const SpratKernel &kernel, const SpratArgument *arguments) {
    std::vector<void *> places;
    for (int i = 0; i < kernel.parameter_count; ++i) {
        if (kernel.parameters[i].mode != SPRAT_REDUCE) continue;
        if (arguments[i].sprat_stream || std::ranges::count(places, arguments[i].sprat_host) > 0) return false;
        if (arguments[i].sprat_host) places.push_back(arguments[i].sprat_host);
    }
    return true;
}

HeldResults::HeldResults(Runtime &runtime, SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments)
    : runtime_(runtime), site_(site), kernel_(kernel.name), arguments_(arguments, arguments + kernel.parameter_count) {
    constexpr std::array one{1L};
    for (int i = 0; i < kernel.parameter_count; ++i) {
        const SpratParameter &parameter = kernel.parameters[i];
        if (parameter.mode != SPRAT_REDUCE || !arguments[i].sprat_host) continue;
        const ElementType type(parameter.element_size, parameter.element_kind);
        held_.push_back({runtime.make(Origin::Declared, site, type, one), arguments[i].sprat_host});
        arguments_[i] = {&held_.back().stream};
    }
}

HeldResults::~HeldResults() {
    try {
        for (const Held &held : held_) runtime_.leave(held.stream);
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the window has stopped, and says so again
    }
}

void HeldResults::deliver() {
    for (const Held &held : held_) runtime_.get_result(held.stream, held.place, kernel_, site_);
}

} // namespace sprat::runtime
