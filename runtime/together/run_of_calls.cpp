#include "runtime/together/run_of_calls.h"

#include "runtime/calls/operands.h"

namespace sprat::runtime {
namespace {

enum class Fate { Untouched, Read, Overwritten };

Fate fate_in(const Operation &operation, const View &view) {
    const std::vector<Argument> &arguments = operation.arguments;
    const auto covers = [&](const Argument &target) {
        return same_view(target, view) || (target.stream == view.stream && !target.layout.derived);
    };
    if (operation.kind == Operation::Kind::Release)
        return arguments[0].stream == view.stream ? Fate::Overwritten : Fate::Untouched;
    if (operation.kind == Operation::Kind::Copy && arguments[1].stream == view.stream) return Fate::Read;
    if (operation.kind != Operation::Kind::Call) return covers(arguments[0]) ? Fate::Overwritten : Fate::Untouched;

    Fate fate = Fate::Untouched;
    for (int i = 0; i < operation.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = operation.kernel->parameters[i];
        if (arguments[i].stream != view.stream || parameter.element_size == 0) continue;
        if (reads(parameter.mode)) return Fate::Read;
        if (covers(arguments[i])) fate = Fate::Overwritten;
    }
    return fate;
}

} // namespace

RunOfCalls::RunOfCalls(Queued queued) : queued_(queued) {
    for (long place = 0; place < queued.size() && size_ < longest; ++place) {
        const Operation &next = queued[place];
        if (next.kind == Operation::Kind::Release) continue;
        if (next.kind != Operation::Kind::Call || next.variants) return;
        if (next.extent != queued[0].extent || next.rank != queued[0].rank) {
            stranger_ = &next;
            return;
        }
        places_[size_++] = static_cast<std::uint8_t>(place);
    }
}

bool RunOfCalls::is_dead_after(int index, const View &view) const {
    for (const Argument &argument : (*this)[index].arguments)
        if (argument.stream == view.stream && argument.last_use) return true;
    for (long place = 0; place < places_[index]; ++place)
        if (queued_[place].kind == Operation::Kind::Release && queued_[place].arguments[0].stream == view.stream)
            return true;
    const Queued later = queued_.after(places_[index]);
    for (long place = 0; place < later.size(); ++place)
        if (const Fate fate = fate_in(later[place], view); fate != Fate::Untouched) return fate == Fate::Overwritten;
    return false;
}

bool touches(const SpratParameter &parameter, const View &user, const Axes &domain, const View &written) {
    if (user.stream != written.stream || parameter.element_size == 0 || !user.has_data()) return false;
    if (parameter.mode != SPRAT_GATHER) return overlap(user.layout, written.layout);
    return overlap(user.layout.part(gather_reach(parameter, user.layout, domain)), written.layout);
}

} // namespace sprat::runtime
