#include "runtime/runtime.h"

#include "runtime/calls/call_check.h"
#include "runtime/ranks/distributor.h"
#include "runtime/reporting/explanation.h"

#include <cstring>

namespace sprat::runtime {
namespace {

constexpr long address_space = 1L << 47;

void check_host_memory(const char *call, const Layout &layout, long element_size, const void *memory, long host_bytes) {
    const long bytes = layout.length() * element_size;
    if (bytes == 0) return;
    if (!memory) fail(call, ": the host pointer is null, for a stream of shape ", shape_text(layout));
    if (host_bytes != SPRAT_SIZE_UNKNOWN && host_bytes < bytes)
        fail(call, ": the host array holds ", counted(host_bytes / element_size, "element", "elements"),
             ", but the stream has ", layout.length(), ", in shape ", shape_text(layout));
}

void check_freeable(const View &view) {
    if (view.layout.derived)
        fail("streamFree: the handle is a view, slice or reshape; free the handle from streamAlloc or streamWrap");
    if (const Stream &stream = *view.stream; stream.origin == Origin::Declared)
        fail("streamFree: the stream was declared at ", site_text(stream.site),
             ", and the end of its block frees it; only streamAlloc and streamWrap need streamFree");
}

void check_writable(const char *call, const View &view) {
    if (view.stream->origin == Origin::WrappedToRead) fail(call, ": the stream wraps read-only memory");
}

SpratStream with_layout(const SpratStream &stream, const Layout &layout) {
    Handle handle = unpack(stream);
    handle.layout = layout;
    return pack(handle);
}

} // namespace

Runtime::Runtime(Settings settings, Hardware hardware, std::function<void()> after_opening, Job *job)
    : settings_(std::move(settings)), machine_(std::move(hardware), std::move(after_opening), settings_.explains()),
      distributor_(job ? std::make_unique<Distributor>(*job, engine_, machine_, streams_) : nullptr),
      window_({[this](Queued queued) { distributor_ ? distributor_->execute(queued[0]) : engine_.execute(queued); },
               [this] { engine_.flush(); }, Engine::spoil,
               [this](const std::function<bool()> &stop) { return engine_.advance(stop); }},
              !settings_.profile.simulation) {
    // Ranks fuse nothing, and a second thread would only take the work to another core's cache.
    if (distributor_) window_.stop_deferring();
}

Runtime::~Runtime() = default;

void Runtime::submit(Operation::Kind kind, SpratSite site, const char *name, const auto &describe) {
    window_.submit([&](Operation &operation) {
        operation.kind = kind;
        operation.site = site;
        operation.name = name;
        operation.host_waits = false;
        describe(operation);
        // Borrowed memory may be in a function that returns, or a program that exits, without freeing the stream.
        for (const Argument &argument : operation.arguments)
            if (argument.stream && argument.stream->origin == Origin::Wrapped) operation.host_waits = true;
    });
}

Window::Turn Runtime::turn_for(const Journal::Visit &visit, const SpratStream &stream) {
    if (running_pipelines_ == 0) return window_.take_turn();
    constexpr int most_overtakers = 16;
    long uses = 0, overtakers = 0;
    return window_.take_turn_when([&] {
        const Stream *found = streams_.find(unpack(stream));
        if (!found || engine_.is_at_rest(*found, !visit.stores)) return Window::Readiness::Ready;
        // Other items may never stop reading a stream that they share.
        long now = found->grid_users;
        for (const auto &copy : found->copies) now += static_cast<long>(copy.last_use);
        overtakers += std::exchange(uses, now) < now;
        return overtakers > most_overtakers ? Window::Readiness::Overtaken : Window::Readiness::Waiting;
    });
}

/// Calls `work(view)` after the earlier calls on that stream, with the turn.
void Runtime::with_data(const Journal::Visit &visit, const SpratStream &stream, const auto &work) {
    const char *name = visit.call;
    const Window::Turn turn = turn_for(visit, stream);
    window_.check();
    try {
        const View view = streams_.resolve(stream, name);
        if (visit.stores) check_writable(name, view);
        machine_.journal().begin(visit, view);
        work(view);
    } catch (const Error &error) {
        if (dynamic_cast<const DataLost *>(&error)) {
            const std::optional<Error> cause = window_.take_unreported(); // this tells of it
            if (cause && window_.is_containing_briefly()) throw Error(*cause);
        }
        if (std::string_view(error.what()).starts_with(name)) throw;
        throw Error(text(name, ": ", error.what()), {}, error.status);
    }
}

SpratStream Runtime::make(Origin origin, SpratSite site, ElementType type, Numbers extents, void *borrowed,
                          long host_bytes) {
    const long element_size = type.size;
    const char *name = maker_name(origin);
    const Layout layout = dense_layout(name, extents, element_size);
    const long bytes = layout.length() * element_size;
    if (bytes >= address_space)
        throw OutOfMemory(text(name, ": out of memory: shape ", shape_text(layout), " needs ", bytes,
                               " bytes, more than can be addressed"),
                          bytes);
    if (is_borrowed(origin)) check_host_memory(name, layout, element_size, borrowed, host_bytes);

    return pack(streams_.make(layout, [&](Stream &stream) {
        stream.begin(origin, site, type, layout, static_cast<std::byte *>(borrowed), machine_.size());
    }));
}

void Runtime::leave(const SpratStream &declared) {
    Stream *stream = streams_.find(unpack(declared));
    if (!stream) return;
    submit(Operation::Kind::Release, stream->site, "the end of a stream's block", [&](Operation &release) {
        release.arguments.assign({{{stream}}});
        StreamTable::kill(*stream);
    });
}

void Runtime::free(SpratSite site, const SpratStream &stream) {
    const View checked = streams_.resolve(stream, "streamFree");
    check_freeable(checked);
    std::exception_ptr failure;
    try {
        if (checked.stream->borrowed)
            with_data({"streamFree", site}, stream, [&](const View &view) {
                distributor_ ? distributor_->write_back(*view.stream, site) : engine_.write_back(*view.stream);
            });
    } catch (const Error &) {
        failure = std::current_exception();
    }
    submit(Operation::Kind::Release, site, "streamFree", [&](Operation &release) {
        release.arguments.assign({{streams_.resolve(stream, "streamFree")}}); // another thread may have freed it
        StreamTable::kill(*checked.stream);
    });
    if (failure) std::rethrow_exception(failure);
}

SpratShape Runtime::shape(const SpratStream &stream, const char *call) const {
    const auto [found, layout] = streams_.resolve(stream, call);
    SpratShape shape{{found->element_kind, found->element_size}, layout.rank, {1, 1, 1, 1}, layout.length()};
    std::copy(layout.extent.end() - layout.rank, layout.extent.end(), shape.extent);
    return shape;
}

void Runtime::expect(const SpratStream &stream, ElementType type, const char *call) const {
    const Stream *found = streams_.find(unpack(stream)); // a dead handle is for the call itself to report
    if (found && !type.agrees_with(found->element_type()))
        fail(call, ": the stream should hold ", type.plural(), ", but holds ", found->element_type().plural());
}

void Runtime::read(const SpratStream &stream, const void *dense, long host_bytes, SpratSite site) {
    with_data({.call = "streamRead", .site = site, .stores = true}, stream, [&](const View &view) {
        check_host_memory("streamRead", view.layout, view.stream->element_size, dense, host_bytes);
        if (view.has_data()) distributor_ ? distributor_->read(view, dense, site) : engine_.read(view, dense);
    });
}

void Runtime::write(const SpratStream &stream, void *dense, long host_bytes, SpratSite site) {
    with_data({"streamWrite", site}, stream, [&](const View &view) {
        check_host_memory("streamWrite", view.layout, view.stream->element_size, dense, host_bytes);
        if (view.has_data()) distributor_ ? distributor_->write(view, dense, site) : engine_.write(view, dense);
    });
}

void Runtime::get(const SpratStream &stream, Numbers indices, void *value, SpratSite site) {
    with_data({.call = "streamGet", .site = site, .one_element = true}, stream, [&](const View &view) {
        const long offset = element_offset("streamGet", view.layout, indices);
        if (view.has_data())
            distributor_ ? distributor_->get(*view.stream, offset, value, site)
                         : engine_.get(*view.stream, offset, value);
    });
}

void Runtime::set(const SpratStream &stream, Numbers indices, const void *value, SpratSite site) {
    with_data({.call = "streamSet", .site = site, .stores = true, .one_element = true}, stream, [&](const View &view) {
        const long offset = element_offset("streamSet", view.layout, indices);
        if (view.has_data())
            distributor_ ? distributor_->set(*view.stream, offset, value, site)
                         : engine_.set(*view.stream, offset, value);
    });
}

void Runtime::fill(SpratSite site, const SpratStream &stream, const void *value) {
    submit(Operation::Kind::Fill, site, "streamFill", [&](Operation &fill) {
        const View view = streams_.resolve(stream, fill.name);
        check_writable(fill.name, view);
        fill.arguments.assign({{view}});
        fill.launch.resize(view.stream->element_size);
        if (view.has_data()) std::memcpy(fill.launch.data(), value, view.stream->element_size);
    });
}

void Runtime::copy(SpratSite site, const SpratStream &to, const SpratStream &from) {
    submit(Operation::Kind::Copy, site, "streamCopy", [&](Operation &copy) {
        const View target = streams_.resolve(to, copy.name, "to"), source = streams_.resolve(from, copy.name, "from");
        if (target.layout.extent != source.layout.extent || target.layout.rank != source.layout.rank)
            fail("streamCopy: shapes differ: 'to' has shape ", shape_text(target.layout), ", but 'from' has shape ",
                 shape_text(source.layout));
        if (!target.stream->element_type().agrees_with(source.stream->element_type()))
            fail("streamCopy: 'to' holds ", target.stream->element_type().plural(), ", but 'from' holds ",
                 source.stream->element_type().plural());
        check_writable(copy.name, target);
        copy.arguments.assign({{target}, {source}});
    });
}

SpratStream Runtime::view(const SpratStream &stream, Numbers ranges) const {
    return with_layout(stream, view_of(streams_.resolve(stream, "streamView").layout, ranges));
}

SpratStream Runtime::slice(const SpratStream &stream, long index) const {
    return with_layout(stream, slice_of(streams_.resolve(stream, "streamSlice").layout, index));
}

SpratStream Runtime::reshape(const SpratStream &stream, Numbers extents) const {
    return with_layout(stream, reshape_of(streams_.resolve(stream, "streamReshape").layout, extents));
}

long Runtime::rank(const SpratStream &stream) const { return streams_.resolve(stream, "streamRank").layout.rank; }

long Runtime::extent(const SpratStream &stream, long dimension) const {
    const Layout layout = streams_.resolve(stream, "streamExtent").layout;
    if (dimension < 0 || dimension >= layout.rank)
        fail("streamExtent: dimension ", dimension, " is out of range for a stream of rank ", layout.rank,
             " and shape ", shape_text(layout));
    return layout.extent[layout.axis_of(static_cast<int>(dimension))];
}

long Runtime::length(const SpratStream &stream) const {
    return streams_.resolve(stream, "streamLength").layout.length();
}

long Runtime::call(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments) {
    if (kernel.abi_version == SPRAT_ABI_VERSION && is_task(kernel))
        for (int i = 0; i < kernel.parameter_count; ++i)
            if (kernel.parameters[i].mode == SPRAT_VALUE && arguments[i].sprat_stream)
                return call_with_fetched_value(site, kernel, arguments, i);
    long appended = 0;
    submit(Operation::Kind::Call, site, nullptr, [&](Operation &call) {
        check_call(streams_, kernel, arguments, call);
        if (kernel.variants && (*kernel.variants || is_task(kernel)))
            find_variants(call, variant_arguments_, settings_, machine_.size() > 1);
        call.appended = appends(kernel) ? &appended : nullptr;
    });
    return appended;
}

void Runtime::get_result(const SpratStream &stream, void *value, const char *kernel, SpratSite site) {
    with_data({.call = kernel, .site = site, .one_element = true}, stream, [&](const View &view) {
        distributor_ ? distributor_->get(*view.stream, view.layout.offset, value, site)
                     : engine_.get(*view.stream, view.layout.offset, value);
    });
}

/// A task's variants and their conditions need the value itself, so the host waits for it.
long Runtime::call_with_fetched_value(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments,
                                      int index) {
    Operation checked;
    check_call(streams_, kernel, arguments, checked);
    get_result(*arguments[index].sprat_stream, checked.value(index), kernel.name, site);
    std::vector fetched(arguments, arguments + kernel.parameter_count);
    fetched[index] = {nullptr, checked.value(index)};
    return call(site, kernel, fetched.data());
}

long Runtime::call_together(std::span<BatchedCall *const> calls) {
    const Window::Turn turn = window_.take_turn();
    batched_.resize(std::max(batched_.size(), calls.size()));
    const std::span operations(batched_.data(), calls.size());
    for (std::size_t i = 0; i < calls.size(); ++i) {
        Operation &operation = operations[i];
        operation.site = calls[i]->site;
        operation.failure = &calls[i]->failure;
        operation.done = false;
        try {
            window_.check();
            check_call(streams_, *calls[i]->kernel, calls[i]->arguments, operation);
        } catch (const Error &error) {
            calls[i]->failure = error;
            operation.done = true;
        }
    }
    long launches = 0;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        if (operations[i].done) continue;
        ++launches;
        try {
            window_.check();
            engine_.execute_abreast(operations.subspan(i));
        } catch (const std::exception &) {
            if (!window_.blame(operations[i])) calls[i]->failure = window_.failure();
        }
    }
    engine_.flush();
    return launches;
}

void Runtime::begin_pipeline() {
    if (distributor_) return; // its loop runs serially
    const Window::Turn turn = window_.take_turn_when([] { return Window::Readiness::Ready; });
    window_.begin_containing();
    engine_.begin_pipeline();
    ++running_pipelines_;
}

void Runtime::end_pipeline() {
    if (distributor_) return;
    const Window::Turn turn = window_.take_turn();
    --running_pipelines_;
    engine_.end_pipeline();
    if (!window_.end_containing()) return;
    if (const std::optional<Error> failure = window_.take_unreported()) throw Error(*failure);
}

void Runtime::sync() {
    const Window::Turn turn = window_.take_turn();
    window_.check();
    distributor_ ? distributor_->wait() : engine_.wait();
    if (const std::optional<Error> failure = window_.take_unreported()) throw Error(*failure);
}

void Runtime::change_settings(const std::function<void(Settings &)> &change) {
    const Window::Turn turn = window_.take_turn();
    const auto choices = [this] { return std::tie(settings_.policy, settings_.objective); };
    const std::tuple<energy::Policy, energy::Objective> before = choices();
    change(settings_);
    if (choices() == before) return;
    try {
        engine_.reconsider();
    } catch (const Error &) {
        choices() = before;
        throw;
    }
}

Report Runtime::report_so_far() {
    const Window::Turn turn = window_.take_turn();
    engine_.wait();
    return explained_report();
}

void Runtime::prepare_for_exit() {
    window_.stop_deferring();
    const Window::Turn turn = window_.take_turn();
    std::optional<Error> fault;
    try {
        engine_.wait();
    } catch (const Error &error) {
        fault = error;
    }
    machine_.journal().begin_exit();
    engine_.leave_fragile_devices();
    window_.check();
    if (const std::optional<Error> failure = fault ? fault : window_.take_unreported()) throw Error(*failure);
}

Report Runtime::finish() {
    window_.stop_deferring();
    const Window::Turn turn = window_.take_turn();
    machine_.journal().begin_exit();
    engine_.close_devices();
    return explained_report();
}

Report Runtime::explained_report() {
    const Journal &journal = machine_.journal();
    Report report = engine_.report();
    report.pipelines = pipelines_.entries();
    if (journal.kept()) explain(report, {settings_, machine_, engine_.ledger(), journal.history()});
    if (distributor_) distributor_->amend(report);
    if (distributor_ && !report.pipelines.empty())
        report.notes.emplace_back("pipelines ran as serial loops, since all ranks must make their calls in one order");
    return report;
}

} // namespace sprat::runtime
