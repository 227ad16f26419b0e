// The functions of abi.h. Each passes its call to the process's runtime. An error abandons the library's function that
// made the call, or else ends the program.

#include "runtime/entries/attempt.h"
#include "runtime/ranks/job.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

using namespace sprat::runtime;

/// For a call that takes the elements to be of `type`.
void attempt_on(SpratSite site, const char *call, const SpratStream &stream, SpratType type, const auto &work) {
    attempt(site, call, [&](Runtime &runtime) {
        runtime.expect(stream, ElementType(type), call);
        work(runtime);
    });
}

Numbers numbers(int count, const long *first) { return {first, static_cast<std::size_t>(count)}; }

void zero_results(const SpratKernel &kernel, const SpratArgument *arguments) {
    for (int i = 0; i < kernel.parameter_count; ++i)
        if (kernel.parameters[i].mode == SPRAT_REDUCE && !arguments[i].sprat_stream && arguments[i].sprat_host)
            std::memset(arguments[i].sprat_host, 0, kernel.parameters[i].element_size);
}

} // namespace

SpratStream own_sprat_stream_make(SpratSite site, SpratOrigin given, SpratType type, void *host, long host_bytes,
                                  int count, const long *extents) {
    Guard *guard = Guard::innermost();
    // A callback may throw past the function's streamFree, so no queued call may be left to use its stack.
    const bool is_on_stack = guard && host && guard->dies_with_function(host);
    const auto origin = is_on_stack ? Origin::Wrapped : static_cast<Origin>(given);
    return attempt(site, maker_name(origin), [&](Runtime &runtime) {
        const SpratStream made =
            runtime.make(origin, site, ElementType(type), numbers(count, extents), host, host_bytes);
        // An allocated stream may be in a global by the time that something fails.
        if (guard && origin != Origin::Allocated) guard->note_made(runtime, made, is_borrowed(origin) && !is_on_stack);
        return made;
    });
}

void own_sprat_stream_leave(const SpratStream *declared) {
    if (process::running) attempt({}, "", [&](Runtime &runtime) { runtime.leave(*declared); });
}

void own_sprat_stream_free(SpratSite site, const SpratStream *stream) {
    attempt(site, "streamFree", [&](Runtime &runtime) { runtime.free(site, *stream); });
}

void own_sprat_stream_read(SpratSite site, const SpratStream *stream, SpratType type, const void *host,
                           long host_bytes) {
    attempt_on(site, "streamRead", *stream, type,
               [&](Runtime &runtime) { runtime.read(*stream, host, host_bytes, site); });
}

void own_sprat_stream_write(SpratSite site, const SpratStream *stream, SpratType type, void *host, long host_bytes) {
    attempt_on(site, "streamWrite", *stream, type,
               [&](Runtime &runtime) { runtime.write(*stream, host, host_bytes, site); });
}

void own_sprat_stream_get(SpratSite site, const SpratStream *stream, SpratType type, int count, const long *indices,
                          void *value) {
    attempt_on(site, "streamGet", *stream, type,
               [&](Runtime &runtime) { runtime.get(*stream, numbers(count, indices), value, site); });
}

void own_sprat_stream_set(SpratSite site, const SpratStream *stream, SpratType type, int count, const long *indices,
                          const void *value) {
    attempt_on(site, "streamSet", *stream, type,
               [&](Runtime &runtime) { runtime.set(*stream, numbers(count, indices), value, site); });
}

void own_sprat_stream_fill(SpratSite site, const SpratStream *stream, SpratType type, const void *value) {
    attempt_on(site, "streamFill", *stream, type, [&](Runtime &runtime) { runtime.fill(site, *stream, value); });
}

void own_sprat_stream_copy(SpratSite site, const SpratStream *to, const SpratStream *from) {
    attempt(site, "streamCopy", [&](Runtime &runtime) { runtime.copy(site, *to, *from); });
}

SpratStream own_sprat_stream_view(SpratSite site, const SpratStream *stream, int count, const long *ranges) {
    return attempt(site, "streamView",
                   [&](Runtime &runtime) { return runtime.view(*stream, numbers(2 * count, ranges)); });
}

SpratStream own_sprat_stream_slice(SpratSite site, const SpratStream *stream, long index) {
    return attempt(site, "streamSlice", [&](Runtime &runtime) { return runtime.slice(*stream, index); });
}

SpratStream own_sprat_stream_reshape(SpratSite site, const SpratStream *stream, int count, const long *extents) {
    return attempt(site, "streamReshape",
                   [&](Runtime &runtime) { return runtime.reshape(*stream, numbers(count, extents)); });
}

long own_sprat_stream_rank(SpratSite site, const SpratStream *stream) {
    return attempt(site, "streamRank", [&](Runtime &runtime) { return runtime.rank(*stream); });
}

long own_sprat_stream_extent(SpratSite site, const SpratStream *stream, long dimension) {
    return attempt(site, "streamExtent", [&](Runtime &runtime) { return runtime.extent(*stream, dimension); });
}

long own_sprat_stream_length(SpratSite site, const SpratStream *stream) {
    return attempt(site, "streamLength", [&](Runtime &runtime) { return runtime.length(*stream); });
}

void own_sprat_stream_sync(SpratSite site) {
    if (process::running || process::is_forked_child())
        attempt(site, "streamSync", [](Runtime &runtime) { runtime.sync(); });
}

long own_sprat_call(SpratSite site, const SpratKernel *kernel, const SpratArgument *arguments) {
    const bool is_readable = kernel->abi_version == SPRAT_ABI_VERSION;
    long appended = 0;
    const bool succeeded = attempt(site, is_readable ? kernel->name : "a kernel call", [&](Runtime &runtime) {
        Pipeline::Worker *worker = Pipeline::worker();
        appended =
            worker && is_readable ? worker->call(site, *kernel, arguments) : runtime.call(site, *kernel, arguments);
        return true;
    });
    if (!succeeded && is_readable) zero_results(*kernel, arguments);
    return appended;
}

int own_spratRank() { return Job::current() ? Job::current()->peers().rank() : 0; }

int own_spratRanks() { return Job::current() ? Job::current()->peers().size() : 1; }

int own_sprat_guard(void (*function)(void *), void *frame) {
    Guard guard;
    return guard.run(function, frame) ? outcome::succeed() : outcome::status();
}

void own_sprat_admit_callers() {
    try {
        process::admit_callers();
    } catch (const std::exception &) {
        outcome::record(current_failure({}));
    }
}

int own_unknown_entry(bool is_for_caller) {
    outcome::record({SPRAT_INVALID_CALL,
                     {},
                     "this library needs a newer runtime than the one that was loaded before it; "
                     "build them all with one version of SPRAT"});
    if (is_for_caller) return outcome::status();
    if (Guard *guard = Guard::innermost()) guard->abandon();
    if (process::is_guest()) return 0;
    std::fprintf(stderr, "sprat: error: %s\n", outcome::message());
    std::exit(1);
}
