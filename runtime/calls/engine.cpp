#include "runtime/calls/engine.h"

#include "runtime/error.h"

namespace sprat::runtime {
namespace {

bool needs_timings(const Settings &settings, const Machine &machine) {
    return settings.explains() || (energy::needs_models(settings.policy) && machine.size() > 1);
}

} // namespace

Engine::Engine(const Settings &settings, Machine &machine, StreamTable &streams, Scheduler::Blame blame)
    : settings_(settings), machine_(machine), streams_(streams),
      ledger_(machine, settings.profile.figures, needs_timings(settings, machine)),
      scheduler_(
          {settings, machine, storage_, recovery_, ledger_, variants_, placement_, calls_},
          [this](Operation &operation) {
              run_in_order(Queued(operation));
              if (operation.kind != Operation::Kind::Release)
                  flush(); // a fault there would close a GPU with lanes at work
          },
          std::move(blame)) {
    for (int gpu = host + 1; gpu < machine.size() && settings.gpu_memory; ++gpu)
        machine[gpu].pool.set_limit(*settings.gpu_memory);
}

Engine::~Engine() {
    scheduler_.dismiss();
    streams_.for_each([&](Stream &stream) { storage_.release(stream); });
}

/// Calls `work()`, and again without a GPU that fails meanwhile.
void Engine::surviving(const auto &work) {
    recovery_.surviving(work, [&](int device, const std::string &note) { placement_.device_failed(device, note); });
}

void Engine::execute(Queued queued) {
    // Each item has a thread of its own.
    if (pipelines_ > 0 && std::exchange(latest_caller_, queued[0].caller) != queued[0].caller) add_milestones();
    if (!scheduler_.takes(queued)) run_in_order(queued);
}

void Engine::run_in_order(Queued queued) {
    machine_.journal().begin(queued[0]);
    bool is_retry = false;
    surviving([&] {
        // After a fault or a refused launch, the policy may know better.
        for (long place = 0; is_retry && place < queued.size(); ++place) queued[place].device.reset();
        is_retry = true;
        perform(queued);
    });
}

void Engine::execute_abreast(std::span<Operation> calls) {
    machine_.journal().begin(calls.front());
    bool is_retry = false;
    surviving([&] {
        if (std::exchange(is_retry, true))
            calls.front().device.reset();
        else if (abreast_.run(calls))
            return;
        if (!calls.front().done) calls_.run_alone(calls.front());
    });
}

void Engine::flush() {
    for (int device = host + 1; device < machine_.size(); ++device)
        surviving([&] {
            if (machine_[device].is_open()) machine_[device].device->flush();
        });
    if (pipelines_ > 0) add_milestones();
}

void Engine::add_milestones() {
    for (int device = host + 1; device < machine_.size(); ++device)
        surviving([&, &gpu = machine_[device]] {
            if (!gpu.is_open()) return;
            gpu.milestones.add(*gpu.device, storage_.latest_use());
        });
}

void Engine::begin_pipeline() { note_pipelines(pipelines_ + 1); }
void Engine::end_pipeline() { note_pipelines(pipelines_ - 1); }

void Engine::note_pipelines(int count) {
    pipelines_ = count;
    scheduler_.expect_independent_calls(count > 0);
    for (int gpu = host + 1; gpu < machine_.size(); ++gpu) {
        machine_[gpu].device->let_host_run_ahead(count > 0);
        if (count == 0) machine_[gpu].milestones.clear();
    }
}

bool Engine::is_at_rest(const Stream &stream, bool is_read) {
    if (stream.grid_users > 0) return false;
    if (!is_read || machine_.is_simulated() || stream.coherence.holds_all(host)) return true;
    bool is_awaited = false;
    for (int gpu = host + 1; gpu < machine_.size(); ++gpu)
        surviving([&, &copy = stream.copies[gpu]] {
            const std::optional<long> mark = machine_[gpu].milestones.after(copy.last_use);
            is_awaited = is_awaited || (copy.buffer.data && mark && !machine_[gpu].device->has_reached(*mark));
        });
    return !is_awaited;
}

void Engine::perform(Queued queued) {
    Operation &operation = queued[0];
    const auto &arguments = operation.arguments;
    switch (operation.kind) {
    case Operation::Kind::Call:
        if (!together_.run(queued)) calls_.run_alone(operation);
        break;
    case Operation::Kind::Release: release(*arguments[0].stream); break;
    case Operation::Kind::Fill:
    case Operation::Kind::Copy:
        if (arguments[0].has_data()) fill_or_copy(operation);
        break;
    }
}

void Engine::fill_or_copy(Operation &operation) {
    const View &to = operation.arguments.front(), &from = operation.arguments.back();
    const auto make = [&](int placed, const View &target, const View &source) {
        calls_.here_or_on_host(placed, operation.name, operation.arguments, [&](int device) {
            if (operation.kind == Operation::Kind::Copy) return access_.copy(target, source, device);
            access_.fill(target, operation.launch.data(), device);
        });
    };
    const int placed = placement_.place_copy(operation);
    if (!placement_.divides(operation)) return make(placed, to, from);

    const Cutting cutting = cutting_of(to.layout);
    const std::vector<Rows> parts = share_out(cutting, placement_.sharing().shares());
    for (std::size_t i = parts.size(); i-- > 0;) { // the host's last, since it is waited for
        const Box box = cutting.part({.high = to.layout.extent}, parts[i]);
        make(placement_.sharing().devices()[i], {to.stream, to.layout.part(box)}, {from.stream, from.layout.part(box)});
    }
    to.stream->is_divided = true;
}

void Engine::spoil(const Operation &operation, const Loss &loss) {
    if (operation.kind == Operation::Kind::Release) return;
    for (std::size_t i = 0; i < operation.arguments.size(); ++i) {
        const bool is_written =
            operation.kind == Operation::Kind::Call ? writes(operation.kernel->parameters[i].mode) : i == 0;
        if (is_written && operation.arguments[i].has_data()) Storage::spoil(operation.arguments[i], loss);
    }
}

void Engine::reconsider() {
    if (needs_timings(settings_, machine_)) ledger_.start_sampling();
    placement_.follow_policy();
    machine_[host].device->reconsider(settings_);
}

void Engine::read(const View &view, const void *dense) {
    if (scheduler_.is_busy()) return access_.read(view, dense, host); // making room on a GPU would disturb its lanes
    const Argument target{view};
    surviving([&] {
        calls_.here_or_on_host(placement_.place_store(view), "streamRead", {&target, 1},
                               [&](int device) { access_.read(view, dense, device); });
    });
}

void Engine::write(const View &view, void *dense) {
    placement_.host_reads(view);
    surviving([&] { access_.write(view, dense); });
}

void Engine::get(Stream &stream, long offset, void *value) {
    placement_.host_access(stream, offset, 1, false);
    surviving([&] { access_.get(stream, offset, value); });
}

void Engine::set(Stream &stream, long offset, const void *value) {
    placement_.host_access(stream, offset, 1, true);
    surviving([&] { access_.set(stream, offset, value, placement_.current()); });
}

void Engine::write_back(Stream &stream) {
    if (stream.bytes > 0) placement_.host_access(stream, 0, stream.bytes / stream.element_size, false);
    surviving([&] { storage_.write_back(stream); });
}

void Engine::release(Stream &stream) {
    placement_.forget(stream);
    storage_.release(stream);
    streams_.recycle(stream);
}

void Engine::wait() {
    for (int device = host + 1; device < machine_.size(); ++device) {
        surviving([&] {
            if (!machine_[device].is_open()) return;
            machine_[device].device->wait();
            ledger_.collect(device);
        });
    }
}

void Engine::leave_fragile_devices() {
    for (int device = host + 1; device < machine_.size(); ++device)
        if (!machine_[device].device->survives_exit()) leave(device);
    placement_.remember();
}

void Engine::leave(int device) {
    Processor &processor = machine_[device];
    placement_.retire(device);
    if (!processor.is_open()) return;
    const long programs_own = processor.bytes_out;
    streams_.for_each([&](Stream &stream) {
        try {
            storage_.evacuate(stream, device);
        } catch (const Error &) { // most likely nothing needs it again; what does finds a dead handle
            storage_.release(stream);
            if (stream.generation % 2 == 1) StreamTable::kill(stream);
        }
    });
    processor.bytes_out = programs_own;
    const Seconds start = machine_.now();
    machine_.close(device);
    placement_.note_closed(device, machine_.now() - start);
}

void Engine::close_devices() {
    leave_fragile_devices();
    for (int device = host + 1; device < machine_.size(); ++device) {
        placement_.retire(device);
        machine_.close(device);
    }
}

Report Engine::report() {
    ledger_.settle();
    const Seconds now = machine_.now();
    Report report{.policy = std::string(name(settings_.policy)),
                  .objective = std::string(name(settings_.objective)),
                  .profile = settings_.profile.path,
                  .simulated = settings_.profile.simulation.has_value(),
                  .seconds = now.value(),
                  .joules = ledger_.total_joules(now).value(),
                  .switch_count = placement_.switch_count(),
                  .notes = placement_.notes(),
                  .fusions = together_.outcomes()};
    for (const std::string &note : calls_.notes()) report.notes.push_back(note);
    for (const std::string &note : scheduler_.notes()) report.notes.push_back(note);
    for (const std::string &note : recovery_.notes()) report.notes.push_back(note);
    for (int device = 0; device < machine_.size(); ++device) {
        const Processor &processor = machine_[device];
        if (const long replayed = processor.device->replayed(); replayed > 0)
            report.notes.push_back(text(processor.name, " replayed ", replayed, " launches from CUDA graphs"));
        const bool opened = processor.opened_at.has_value();
        report.devices.push_back({processor.name, opened, ledger_.joules(device, now).value(),
                                  std::string(report.simulated ? "simulated" : ledger_.energy_source(device)),
                                  processor.bytes_in, processor.bytes_out, processor.pool.peak_bytes()});
    }
    for (const KernelRecord &record : ledger_.records()) {
        Report::Kernel &kernel = report.kernels.emplace_back(Report::Kernel{record.name, record.file, record.line});
        for (int device = 0; device < machine_.size(); ++device)
            kernel.uses.push_back({machine_[device].name, record.on[device].calls, record.on[device].time.value()});
        for (const KernelRecord *variant : record.variants) {
            Report::Kernel::Variant &listed =
                kernel.variants.emplace_back(variant->name.empty() ? "(generated)" : variant->name);
            for (int device = 0; device < machine_.size(); ++device)
                listed.uses.push_back(
                    {machine_[device].name, variant->on[device].calls, variant->on[device].time.value()});
        }
    }
    for (const auto &[call, kernel, decision, reason] : placement_.switches())
        report.switches.push_back({call, kernel, machine_[decision.from].name, machine_[decision.to].name,
                                   decision.accumulated.value(), decision.threshold.value(), reason});
    return report;
}

} // namespace sprat::runtime
