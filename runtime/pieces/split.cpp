#include "runtime/pieces/split.h"

#include "runtime/at_scope_end.h"
#include "runtime/calls/irregular.h"
#include "runtime/pieces/merging.h"

#include <ranges>

namespace sprat::runtime {

/// Calls `steps()`, which launch nothing, and undoes them unless they return true.
bool Split::prepared(const auto &steps) {
    const auto undo = [&] {
        for (Worker &worker : workers_) worker.operands.abandon();
        storage_.undo_swaps();
    };
    try {
        if (steps()) return true;
    } catch (const OutOfMemory &) { // NOLINT(bugprone-empty-catch): the call may still run whole
    } catch (...) {
        undo();
        throw;
    }
    undo();
    return false;
}

bool Split::run(Operation &call, std::span<const int> devices, std::span<const double> shares) {
    call_ = &call;
    const AtScopeEnd dismiss([this] { workers_.clear(); });
    bool takes_turns = false;
    std::optional<DividedCall::Scope> scope;
    const bool is_ready = prepared([&] {
        scope.emplace(divided_, call);
        const std::vector<Rows> rows = share_out(divided_.cutting(), shares);
        enlist(devices.first(rows.size()));
        // A later turn could not fetch what an earlier one has overwritten, nor know where its pushes go.
        takes_turns = (call.kernel->flags & SPRAT_KERNEL_RAGGED) && !has_remedies() && !appends(*call.kernel);
        for (std::size_t i = 0; i < rows.size() && !takes_turns; ++i) bring(devices[i], rows[i]);
        if (takes_turns) bring(host, {});
        commit();
        for (std::size_t i = 0; i < rows.size() && !takes_turns; ++i) add(workers_[i], rows[i]);
        return true;
    });
    if (!is_ready) return false;

    divided_.running([&] {
        for (const Worker &worker : workers_ | std::views::drop(1)) divided_.begin_overlap(worker.device);
        if (takes_turns) {
            take_turns(shares);
        } else {
            for (Piece &piece : divided_.pieces() | std::views::reverse) divided_.launch(piece); // the host's last
            for (const Piece &piece : divided_.pieces()) claim(piece);
        }
        for (const Worker &worker : workers_) machine_[worker.device].device->wait();
        for (Piece &piece : divided_.pieces()) divided_.collect(piece), merge_scatters(piece);
    });
    const long pushed = appends(*call.kernel) ? join_appends() : 0;
    finish();
    if (const std::optional<Error> overflow = give_count(call, pushed)) throw Error(*overflow);
    return true;
}

bool Split::run_while_uploading(Operation &call, int gpu, long count) {
    call_ = &call;
    const AtScopeEnd dismiss([this] { workers_.clear(); });
    std::optional<DividedCall::Scope> scope;
    const bool is_ready = prepared([&] {
        scope.emplace(divided_, call);
        enlist({&gpu, 1});
        if (has_remedies()) return false;
        commit();
        for (const Rows rows : share_out(divided_.cutting(), std::vector(count, 1 / static_cast<double>(count))))
            add(workers_.front(), rows);
        return true;
    });
    if (!is_ready) return false;

    divided_.running(
        [&] {
            divided_.begin_overlap(gpu);
            const Storage::Untidy untidy(storage_);
            for (Piece &piece : divided_.pieces()) bring(gpu, piece.rows), divided_.launch(piece);
            if (call.kernel->combine) {
                machine_[gpu].device->wait();
                for (Piece &piece : divided_.pieces()) divided_.collect(piece);
            }
            for (const Piece &piece : divided_.pieces()) claim(piece);
        },
        DividedCall::Intact::OtherMemories);
    finish();
    return true;
}

// ---- Before any launch ----

/// The host comes last, since making room on a GPU may give a stream another buffer there.
void Split::enlist(std::span<const int> devices) {
    for (const int device : devices) workers_.emplace_back(device, divided_.without_results(), machine_, storage_);
    for (Worker &worker : workers_ | std::views::reverse) {
        const auto gather = [&] {
            worker.operands.abandon();
            worker.operands.gather(worker.call, worker.device, Operands::Mover::Caller);
        };
        if (worker.device == host) return gather();
        for (int i = 0; i < call_->kernel->parameter_count; ++i)
            if (call_->kernel->parameters[i].mode == SPRAT_SCATTER) worker.call.arguments[i].stream = nullptr;
        recovery_.with_room(worker.device, worker.call.arguments, gather);
    }
}

bool Split::has_remedies() const { return workers_.front().operands.has_remedies(); }

void Split::commit() {
    for (Worker &worker : workers_) worker.operands.commit();
}

Piece &Split::add(Worker &worker, Rows rows) {
    Piece &piece = divided_.add(worker.call, worker.device, rows);
    piece.has_copies = worker.device != host && !worker.has_copies;
    if (piece.has_copies) give_own_copies(piece);
    const LaunchBlock with_copies = piece.has_copies ? piece.call.launch : LaunchBlock();
    divided_.aim(piece);
    if (piece.has_copies) worker.call.launch = with_copies, worker.has_copies = true; // for its later turns
    return piece;
}

/// Only the host changes a scatter itself, or knows where its pushes start.
void Split::give_own_copies(Piece &piece) {
    const SpratKernel &kernel = *call_->kernel;
    Processor &gpu = machine_[piece.device];
    for (int i = 0; i < kernel.parameter_count; ++i) {
        const SpratParameter &parameter = kernel.parameters[i];
        const Layout &layout = call_->arguments[i].layout;
        if (parameter.mode == SPRAT_APPEND) {
            auto &append = piece.call.operand<SpratAppend>(i);
            append.extent[0] = most_pushes(*call_, piece.rows);
            append.target = piece.scratch.take(gpu.pool, std::max(append.extent[0], 1L) * parameter.element_size);
        }
        if (parameter.mode != SPRAT_SCATTER) continue;
        auto &scatter = piece.call.operand<SpratScatter>(i) = workers_.front().call.operand<SpratScatter>(i);
        if (layout.length() == 0) continue;
        const long bytes = layout.length() * parameter.element_size;
        std::byte *copy = piece.scratch.take(gpu.pool, bytes);
        gpu.device->fill(Transfer(copy, copy, bytes), neutral_element(parameter));
        scatter.window.origin = copy;
        std::copy_n(dense_strides(layout.extent).begin(), last_axis, scatter.window.stride);
        scatter.span = layout.length();
        piece.returns.emplace_back(piece.scratch.take(machine_[host].pool, bytes), copy, bytes);
    }
}

// ---- Pieces ----

/// With no rows, brings only what every piece uses.
void Split::bring(int device, Rows rows) {
    for (int i = 0; i < call_->kernel->parameter_count; ++i) {
        const SpratMode mode = call_->kernel->parameters[i].mode;
        const Argument &argument = call_->arguments[i];
        if (!argument.has_data() || !reads(mode) || mode == SPRAT_APPEND) continue;
        if (mode == SPRAT_SCATTER ? device != host : rows.count() == 0) continue;
        const auto [near, far] = rows_used(*call_, i, rows);
        storage_.bring({argument.stream, argument.layout.part(near)}, device);
        if (far) storage_.bring({argument.stream, argument.layout.part(*far)}, device);
    }
}

void Split::claim(const Piece &piece) {
    for (int i = 0; i < call_->kernel->parameter_count; ++i) {
        const SpratMode mode = call_->kernel->parameters[i].mode;
        const Argument &argument = call_->arguments[i];
        const bool is_own = spans_domain(mode) ? writes(mode) : mode == SPRAT_SCATTER && piece.device == host;
        if (is_own && argument.has_data())
            Storage::claim_beside_others({argument.stream, argument.layout.part(rows_used(*call_, i, piece.rows).near)},
                                         piece.device);
    }
}

void Split::start(Piece &piece) {
    bring(piece.device, piece.rows);
    divided_.launch(piece);
    claim(piece);
}

/// The host works from the front and the GPUs from the back, so each keeps much the same rows from call to call. Turns
/// shrink towards the end, and a GPU always has its next one queued.
void Split::take_turns(std::span<const double> shares) {
    constexpr double gpu_turns = 3, host_turns = 8, least_part = 1.0 / 8; // of a first turn
    const Cutting &cutting = divided_.cutting();
    long front = 0, back = cutting.units();
    const auto turn = [&](double share, long available) {
        const double left =
            std::max(static_cast<double>(back - front), least_part * static_cast<double>(cutting.units()));
        return std::min(std::max(static_cast<long>(left * share), 1L), available);
    };
    for (bool gpus_have_room = true; front < back;) {
        for (std::size_t i = 1; i < workers_.size() && gpus_have_room; ++i) {
            Worker &worker = workers_[i];
            Device &gpu = *machine_[worker.device].device;
            while (!worker.unfinished.empty() && gpu.has_reached(worker.unfinished.front()->mark))
                worker.unfinished.pop_front();
            const long kept_for_host = front == 0 ? 1 : 0;
            while (worker.unfinished.size() < 2 && back - front > kept_for_host && gpus_have_room) {
                const long first = back - turn(shares[i] / gpu_turns, back - front - kept_for_host);
                try {
                    worker.unfinished.push_back(&add(worker, cutting.between(first, back)));
                } catch (const OutOfMemory &) {
                    divided_.pieces().pop_back();
                    gpus_have_room = false;
                    break;
                }
                start(*worker.unfinished.back());
                back = first;
            }
        }
        if (front == back) break;
        const long last = front + turn(shares[0] / host_turns, back - front);
        start(add(workers_.front(), cutting.between(std::exchange(front, last), last)));
    }
}

// ---- After the last ----

void Split::merge_scatters(Piece &piece) {
    if (!piece.has_copies) return;
    auto returned = piece.returns.begin();
    for (int i = 0; i < call_->kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call_->kernel->parameters[i];
        const Argument &argument = call_->arguments[i];
        if (parameter.mode == SPRAT_SCATTER && argument.has_data())
            merge_copy(parameter, argument.stream->locate(host, argument.layout), returned++->plane(0).to,
                       argument.layout.extent);
    }
}

/// Each device's values stay in its memory, and move up behind those before them.
long Split::join_appends() {
    const int index = append_index(*call_->kernel);
    const Argument &stream = call_->arguments[index];
    long total = 0;
    divided_.running([&] {
        for (Piece &piece : divided_.pieces()) {
            const long first = total, last = std::min(total += divided_.pushed_by(piece), stream.layout.length());
            if (first >= last) continue;
            const View part{stream.stream, stream.layout.part({{0, 0, 0, first}, {1, 1, 1, last}})};
            if (piece.device != host)
                machine_.copy(piece.device, piece.device,
                              Transfer(part.stream->locate(piece.device, part.layout).data,
                                       piece.call.operand<SpratAppend>(index).target,
                                       (last - first) * part.stream->element_size));
            Storage::claim_beside_others(part, piece.device);
        }
    });
    return total;
}

void Split::finish() {
    const bool is_shared = workers_.size() > 1;
    const int keeper = workers_.front().device;
    workers_.clear();
    divided_.running([&] {
        for (int i = 0; i < call_->kernel->parameter_count; ++i) {
            const Argument &argument = divided_.without_results().arguments[i];
            if (!argument.has_data() || !writes(call_->kernel->parameters[i].mode)) continue;
            storage_.simplify(*argument.stream, keeper);
            argument.stream->is_divided = is_shared;
        }
        divided_.finish();
    });
}

} // namespace sprat::runtime
