#include "runtime/ranks/exchange.h"

namespace sprat::runtime {

void Exchange::send(int to, Range range, std::span<const Holding> from) {
    if (to == peers_.rank() || range.count() == 0) return;
    Peers::Message bytes(range.count() * from.front().view.stream->element_size);
    for (const Holding &holding : from) shares_.pack(holding, range, bytes.data());
    peers_.send(to, std::move(bytes));
}

void Exchange::receive(int from, Range range, std::vector<Holding> into) {
    if (from == peers_.rank() || range.count() == 0) return;
    const long bytes = range.count() * into.front().view.stream->element_size;
    peers_.receive(from, arrivals_.emplace_back(Arrival{range, std::move(into), Peers::Message(bytes)}).bytes);
}

void Exchange::fetch(const View &view, Range range, const std::vector<Holding> &into) {
    const Ownership &ownership = shares_.of(*view.stream).ownership;
    const Range holders = ownership.holders(view.layout, range);
    for (auto rank = static_cast<int>(holders.first); rank < holders.last; ++rank)
        receive(rank, common(range, ownership.held(view.layout, rank)), into);
    Holding own = shares_.own(view);
    own.range = common(own.range, range);
    for (const Holding &holding : into) shares_.copy(holding, own);
}

void Exchange::serve(const View &view, Range range, int to) {
    const Holding own = shares_.own(view);
    send(to, common(own.range, range), {&own, 1});
}

void Exchange::deliver(const View &view, Range range, std::span<const Holding> from) {
    const Ownership &ownership = shares_.of(*view.stream).ownership;
    const Range holders = ownership.holders(view.layout, range);
    for (auto rank = static_cast<int>(holders.first); rank < holders.last; ++rank)
        send(rank, common(range, ownership.held(view.layout, rank)), from);
    Holding own = shares_.own(view);
    own.range = common(own.range, range);
    for (const Holding &holding : from) shares_.copy(own, holding);
}

void Exchange::accept(const View &view, Range range, int from) {
    const Holding own = shares_.own(view);
    receive(from, common(own.range, range), {own});
}

void Exchange::finish() {
    peers_.await_arrivals();
    for (const Arrival &arrival : arrivals_)
        for (const Holding &holding : arrival.into) shares_.unpack(holding, arrival.range, arrival.bytes.data());
    arrivals_.clear();
}

} // namespace sprat::runtime
