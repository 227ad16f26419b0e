#include "runtime/accounts/journal.h"

#include "runtime/accounts/history.h"
#include "runtime/accounts/ledger.h"
#include "runtime/calls/operation.h"

#include <cmath>

namespace sprat::runtime {

using Activity = History::Activity;
using Cause = History::Cause;

void History::Span::absorb(const Span &next) {
    end = next.end;
    busy += next.busy;
    count += next.count;
    expected += next.expected;
    bytes += next.bytes;
    if (kernel != next.kernel) kernel = nullptr;
}

void History::Difference::absorb(const Difference &next) {
    end = next.end;
    if (next.accumulated < accumulated) return;
    accumulated = next.accumulated;
    threshold = next.threshold;
}

void History::add(int device, Activity activity, double now, Span span) {
    span.start = mark;
    span.end = mark = std::max(mark, now);
    span.busy = span.end - span.start;
    devices[device].tracks[static_cast<int>(activity)].add(span);
}

void History::add(int device, Cause cause, const char *parameter, long bytes) {
    const auto [file, line] = errand.site;
    const auto [entry, is_new] =
        movement_index_.try_emplace({file, line, errand.call, parameter, device}, movements.size());
    if (is_new) movements.push_back({cause, errand.call, parameter ? parameter : "", file ? file : "", line, device});
    Movement &movement = movements[entry->second];
    ++movement.count;
    movement.bytes += static_cast<double>(bytes);
}

Journal::Journal(const Clock &clock, int devices, bool kept)
    : clock_(clock), history_(kept ? std::make_unique<History>(devices) : nullptr) {}

Journal::~Journal() = default;

void Journal::resume(const Operation &operation) {
    if (!kept()) return;
    history_->mark = clock_.now().value();
    history_->errand = {Cause::Kernel, operation.site, operation.name ? operation.name : "", history_->mark};
}

void Journal::write_begin(const Operation &operation) {
    resume(operation);
    if (operation.kind == Operation::Kind::Call)
        ++history_->calls_begun;
    else
        history_->calls.add_other(operation);
}

void Journal::write_begin(const Visit &visit, const View &view) {
    history_->mark = clock_.now().value();
    history_->errand = {Cause::Host, visit.site, visit.call};
    if (!view.has_data()) return;
    const long bytes = (visit.one_element ? 1 : view.layout.length()) * view.stream->element_size;
    CallLog &calls = history_->calls;
    const std::optional<int> user =
        visit.stores ? calls.host_stores(*view.stream, bytes) : calls.host_fetches(*view.stream, bytes);
    if (user == host) history_->add(host, Cause::HostOnCpu, nullptr, bytes);
}

void Journal::begin_exit() {
    if (!kept()) return;
    history_->mark = clock_.now().value();
    history_->errand = {Cause::Exit, {}, "exit"};
}

void Journal::write_call(const Operation &call, const KernelRecord &kernel, int device, long length) {
    piece(kernel, device, length);
    call_in_pieces(call, kernel, device, length);
}

void Journal::piece(const KernelRecord &kernel, int device, long length, std::optional<energy::Seconds> lasting) {
    if (!kept()) return;
    const double now = clock_.now().value();
    History::Span span{.kernel = &kernel, .expected = kernel.on[device].model.predict(length).value()};
    if (!lasting) return history_->add(device, Activity::Kernels, now, span);
    auto &track = history_->devices[device].tracks[static_cast<int>(Activity::Kernels)];
    span.start = track.items().empty() ? now : std::max(now, track.items().back().end);
    span.end = span.start + (span.busy = lasting->value());
    track.add(span);
}

void Journal::job(const Operation &call, int device, int lane, energy::Seconds start, energy::Seconds end) {
    if (!kept()) return;
    auto &jobs = history_->devices[device].jobs;
    jobs.resize(std::max<std::size_t>(jobs.size(), lane + 1), Condensed<History::Span>(History::most_spans));
    const double first = std::max(start.value(), jobs[lane].items().empty() ? 0 : jobs[lane].items().back().end);
    const double last = std::max(first, end.value());
    jobs[lane].add({first, last, last - first, 1, call.record});
    call_in_pieces(call, *call.record, device, call.length);
}

void Journal::call_in_pieces(const Operation &call, const KernelRecord &kernel, int device, long length) {
    if (!kept()) return;
    const double now = history_->mark = std::max(history_->mark, clock_.now().value());
    if (std::exchange(history_->latest_device, device) != device && history_->arrivals.size() < History::most_arrivals)
        history_->arrivals.emplace_back(history_->calls_begun - 1, history_->errand.start);
    history_->calls.add_call(call, kernel, device, length, now);
}

void Journal::sample(const KernelRecord &kernel, int device, long length, energy::Seconds time) {
    if (!kept() || !std::isfinite(time.value()) || time.value() <= 0) return;
    History::Samples &samples = history_->samples[{&kernel, device, size_class(length)}];
    samples.latest[samples.count++ % History::samples_per_size] = {length, time.value()};
}

void Journal::transfer(int device, bool inwards, long bytes) {
    if (!kept()) return;
    history_->add(device, inwards ? Activity::Inwards : Activity::Outwards, clock_.now().value(),
                  {.bytes = static_cast<double>(bytes)});
    history_->add(device, history_->errand.cause, nullptr, bytes);
}

void Journal::overlap_copy(int device, const char *parameter, long bytes) {
    if (kept()) history_->add(device, Cause::Overlap, parameter, bytes);
}

void Journal::opened(int device) {
    if (kept() && device != host) history_->add(device, Activity::Opening, clock_.now().value(), {});
}

void Journal::closed(int device) {
    if (kept() && device != host) history_->add(device, Activity::Closing, clock_.now().value(), {});
}

void Journal::write_difference(int device, energy::Joules accumulated, energy::Joules threshold) {
    const double now = history_->mark;
    history_->devices[device].differences.add({now, now, accumulated.value(), threshold.value()});
}

} // namespace sprat::runtime
