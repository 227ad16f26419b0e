#include "runtime/ranks/distributor.h"

#include "runtime/calls/irregular.h"
#include "runtime/ranks/one_rank.h"

#include <cstring>

namespace sprat::runtime {
namespace {

/// A struct's padding may differ between ranks that agree.
void add_value(Step &step, const void *value, ElementType type) {
    if (type.kind != SPRAT_KIND_STRUCT) step.add(value, type.size);
}

void add_argument(Step &step, const std::byte *value, const SpratParameter &parameter) {
    add_value(step, value, {parameter.element_size, parameter.element_kind});
    for (long i = 0; parameter.significant && i < parameter.element_size; ++i)
        if (parameter.significant[i] == '1') step.add(value + i, 1);
}

/// Enough to notice that only one rank has read the input, without a pass over all of it.
void add_sample(Step &step, const std::byte *elements, long count, ElementType type) {
    constexpr long most = 256;
    for (long i = 0; i < count; i += divide_up(count, most) | 1) add_value(step, elements + i * type.size, type);
}

View element_at(Stream &stream, long offset) {
    const View whole = whole_of(stream);
    return {&stream, whole.layout.part(Box::at(position_of(offset, whole.layout.stride), {1, 1, 1, 1}))};
}

} // namespace

Distributor::Distributor(Job &job, Engine &engine, Machine &machine, StreamTable &streams)
    : job_(job), peers_(job.peers()), engine_(engine), shares_(engine, machine, streams, peers_),
      cluster_{engine,  machine,   peers_,
               shares_, exchange_, [this](Operation &call, bool is_first) { run_locally(call, is_first); }} {}

/// A failure in `work` is this rank's alone.
void Distributor::step(Step described, const auto &work) {
    peers_.begin(described);
    try {
        work();
    } catch (const std::exception &) {
        job_.note_broken();
        throw;
    }
}

Step Distributor::describe(const char *call, SpratSite site, const View &view) {
    Step step(call, site, view.layout.extent, view.layout.rank);
    step.add(shares_.of(*view.stream).serial);
    step.add(view.layout);
    return step;
}

Step Distributor::describe(Operation &operation) {
    const bool is_call = operation.kind == Operation::Kind::Call;
    const Layout &first = operation.arguments.front().layout;
    Step step(operation.name, operation.site, is_call ? operation.extent : first.extent,
              !is_call                     ? first.rank
              : is_task(*operation.kernel) ? 0
                                           : operation.rank);
    if (operation.kind == Operation::Kind::Fill)
        add_value(step, operation.launch.data(), operation.arguments[0].stream->element_type());
    if (is_call) step.add(operation.kernel->fingerprint);
    for (int i = 0; i < std::ssize(operation.arguments); ++i) {
        const Argument &argument = operation.arguments[i];
        if (argument.stream)
            step.add(shares_.of(*argument.stream).serial), step.add(argument.layout);
        else if (const SpratParameter &parameter = operation.kernel->parameters[i]; parameter.mode == SPRAT_VALUE)
            add_argument(step, operation.value(i), parameter);
        else
            step.add(argument.result != nullptr);
    }
    return step;
}

void Distributor::execute(Operation &operation) {
    const View &first = operation.arguments.front();
    if (operation.kind == Operation::Kind::Release)
        return shares_.release(*first.stream), engine_.release(*first.stream);
    step(describe(operation), [&] {
        if (operation.kind == Operation::Kind::Call) return call(operation);
        if (!first.has_data()) return;
        if (operation.kind == Operation::Kind::Fill)
            shares_.fill(shares_.own(first), operation.launch.data());
        else
            copy(first, operation.arguments.back());
        shares_.of(*first.stream).note_written();
    });
    if (operation.kind != Operation::Kind::Call || !operation.appended) return;
    if (const std::optional<Error> overflow = give_count(operation, *operation.appended))
        throw Error(*overflow); // on all ranks
}

void Distributor::call(Operation &call) {
    if (product(call.extent) == 0) {
        store_identities(call);
    } else if (const std::string_view why = why_undivided(call); !why.empty()) {
        ++undivided_[{call.name, why}];
        run_on_one_rank(cluster_, call);
    } else {
        if (call.variants) without_variants_.insert(call.name);
        run_own_rows(cluster_, call);
    }
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (writes(call.kernel->parameters[i].mode) && call.arguments[i].stream)
            shares_.of(*call.arguments[i].stream).note_written();
}

void Distributor::store_identities(const Operation &call) {
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const Argument &argument = call.arguments[i];
        if (parameter.mode != SPRAT_REDUCE) continue;
        if (argument.result) std::memcpy(argument.result, parameter.identity, parameter.element_size);
        if (argument.has_data()) shares_.fill(shares_.own(argument), parameter.identity);
    }
}

void Distributor::run_locally(Operation &call, bool is_first) {
    std::vector<long> before;
    if (!is_first)
        for (const Account &account : latest_record_->on) before.push_back(account.calls);
    engine_.execute(Queued(call));
    engine_.flush();
    latest_record_ = call.record;
    if (is_first) return;
    std::vector<long> &later = later_pieces_[call.record];
    later.resize(before.size());
    for (std::size_t device = 0; device < before.size(); ++device)
        later[device] += call.record->on[device].calls - before[device];
}

void Distributor::copy(const View &to, const View &from) {
    const Ownership &targets = shares_.of(*to.stream).ownership;
    const Holding target = shares_.own(to), source = shares_.own(from);
    const Range takers = targets.holders(to.layout, source.range);
    for (auto rank = static_cast<int>(takers.first); rank < takers.last; ++rank)
        exchange_.serve(from, targets.held(to.layout, rank), rank);
    // A range is several boxes, of which an earlier one might overwrite what a later one reads.
    const bool overlaps = to.stream == from.stream && overlap(to.layout, from.layout) && target.range.count() > 0;
    const LocalStream before = overlaps ? shares_.temporary(*to.stream, {1, 1, 1, target.range.count()}, 1) : nullptr;
    const Holding landing = before ? holding_in(*before, to.layout, target.range) : target;
    exchange_.fetch(from, target.range, {landing});
    exchange_.finish();
    if (before) shares_.copy(target, landing);
}

// ---- The host's own uses ----

void Distributor::read(const View &view, const void *dense, SpratSite site) {
    Step described = describe("streamRead", site, view);
    add_sample(described, static_cast<const std::byte *>(dense), view.layout.length(), view.stream->element_type());
    step(described, [&] {
        shares_.unpack(shares_.own(view), {0, view.layout.length()}, static_cast<const std::byte *>(dense));
        shares_.of(*view.stream).note_written();
    });
}

void Distributor::gather(const View &view, std::byte *dense) {
    const Ownership &ownership = shares_.of(*view.stream).ownership;
    peers_.gather(dense, [&](int rank) { return ownership.before(view.layout, rank) * view.stream->element_size; });
}

void Distributor::write(const View &view, void *dense, SpratSite site) {
    step(describe("streamWrite", site, view), [&] {
        shares_.pack(shares_.own(view), {0, view.layout.length()}, static_cast<std::byte *>(dense));
        gather(view, static_cast<std::byte *>(dense));
    });
}

void Distributor::get(Stream &stream, long offset, void *value, SpratSite site) {
    const View element = element_at(stream, offset);
    Step described = describe("streamGet", site, whole_of(stream));
    described.add(offset);
    step(described, [&] {
        const Share &share = shares_.of(stream);
        const auto owner = static_cast<int>(share.ownership.holders(element.layout, {0, 1}).first);
        if (owner == peers_.rank()) engine_.get(*share.own, offset - share.first, value);
        peers_.share({static_cast<std::byte *>(value), static_cast<std::size_t>(stream.element_size)}, owner);
    });
}

void Distributor::set(Stream &stream, long offset, const void *value, SpratSite site) {
    Step described = describe("streamSet", site, whole_of(stream));
    described.add(offset);
    add_value(described, value, stream.element_type());
    step(described, [&] {
        Share &share = shares_.of(stream);
        if (shares_.own(element_at(stream, offset)).range.count() > 0)
            engine_.set(*share.own, offset - share.first, value);
        share.note_written();
    });
}

void Distributor::write_back(Stream &stream, SpratSite site) {
    step(describe("streamFree", site, whole_of(stream)), [&] {
        const Share &share = shares_.of(stream);
        if (!share.is_written || stream.bytes == 0) return;
        engine_.write_back(*share.own);
        gather(whole_of(stream), stream.borrowed);
    });
}

void Distributor::wait() {
    step(Step("streamSync", {}, {}, 0), [&] {
        engine_.wait();
        peers_.agree();
    });
}

void Distributor::amend(Report &report) const {
    for (auto kernel = report.kernels.begin(); const KernelRecord &record : engine_.ledger().records()) {
        if (const auto later = later_pieces_.find(&record); later != later_pieces_.end())
            for (std::size_t device = 0; device < later->second.size(); ++device)
                kernel->uses[device].calls -= later->second[device];
        ++kernel;
    }
    report.fusions.clear();
    if (!report.kernels.empty()) report.notes.emplace_back("calls are not fused on several ranks");
    for (const auto &[what, calls] : undivided_)
        report.notes.push_back(text(what.first, " ran on one rank, which fetched its streams, in ",
                                    counted(calls, "call", "calls"), ": ", what.second));
    for (const std::string_view kernel : without_variants_)
        report.notes.push_back(text(kernel, " was divided among the ranks, so its variants were not used"));
}

} // namespace sprat::runtime
