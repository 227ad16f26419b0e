#include "runtime/pieces/pieces.h"

#include "runtime/placement/work.h"

namespace sprat::runtime {

bool Pieces::split(Operation &call) {
    Sharing &sharing = placement_.sharing();
    if (!sharing.has_gpu() || !why_unsplit(call).empty()) return false; // it may have been placed ahead of its turn
    for (const int gpu : sharing.devices().subspan(1)) {                // earlier work is not to be timed with this
        machine_[gpu].device->wait();
        ledger_.collect(gpu);
    }
    sharing.adjust(call);
    placement_.before_split(call);
    KernelRecord::Division &division = call.record->division;
    if (!split_.run(call, sharing.devices(), sharing.shares())) {
        division.why_whole = "a GPU had no room for its streams";
        return false;
    }
    ++division.split;
    division.cpu_share = divided_.share_of(host);
    placement_.after_split(call);
    return true;
}

bool Pieces::run_in_chunks(Operation &call, int gpu) {
    const Seconds start = machine_.now();
    if (!chunks_.run(call, gpu)) return placement_.chunks_failed(call), false;
    ++call.record->division.chunked;
    placement_.after_chunks(call, machine_.now() - start);
    return true;
}

bool Pieces::try_overlap(Operation &call, int gpu) {
    constexpr long piece_bytes = 16L << 20, most_pieces = 16;
    constexpr double least_hidden = 0.1; // of the upload's time
    if (call.kernel->flags & SPRAT_KERNEL_IRREGULAR) return false;
    long bytes = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (const long lacking = lacking_bytes(call, i, gpu); lacking > 0 && follows_rows(call, i)) bytes += lacking;
    if (bytes < 2 * piece_bytes || !why_unsplit(call).empty()) return false;
    if (call.record->on[gpu].model.predict(call.length) < link_time(ledger_, gpu, bytes) * least_hidden) return false;
    const bool ran = split_.run_while_uploading(call, gpu, std::min(bytes / piece_bytes, most_pieces));
    call.record->division.overlapped += ran;
    return ran;
}

std::vector<std::string> Pieces::notes() const {
    std::vector<std::string> notes;
    bool is_any_divided = false;
    for (const KernelRecord &record : ledger_.records()) {
        const KernelRecord::Division &division = record.division;
        const long split = division.split, chunked = division.chunked, overlapped = division.overlapped;
        const std::string_view why_whole = division.why_whole;
        is_any_divided = is_any_divided || split + chunked > 0;
        const auto note = [&](const auto &...words) { notes.push_back(text("kernel ", record.name, words...)); };
        const auto calls = [](long count) { return counted(count, "call", "calls"); };
        if (split > 0)
            note(" was split in ", calls(split), "; in the last, the CPU took ",
                 rounded_text(100 * division.cpu_share, 2), "% of the rows");
        if (!why_whole.empty()) note(split > 0 ? " sometimes" : "", " ran whole: ", why_whole);
        if (chunked > 0) note(" ran in chunks in ", calls(chunked), ", since the GPU had no room for its streams");
        if (overlapped > 0) note(" started while its streams were still being uploaded, in ", calls(overlapped));
    }
    if (is_any_divided)
        notes.emplace_back(
            "predictions are for whole calls with room for their streams, and rest on the times of pieces");
    return notes;
}

} // namespace sprat::runtime
