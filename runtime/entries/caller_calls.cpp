// The functions of sprat.h. Each checks what no compiler has, and turns an error into a status.

#include "energy/error.h"
#include "energy/text.h"
#include "runtime/entries/entries.h"
#include "runtime/entries/loans.h"
#include "runtime/entries/outcome.h"
#include "runtime/process.h"

#include <cctype>

namespace {

using namespace sprat;
using namespace sprat::runtime;

/// The runtime's messages begin with the language's name for a call, or with the variable for a setting.
void rename_call(std::string &message, std::string_view call) {
    for (const std::string_view setting : {"SPRAT_POLICY: error", "SPRAT_OBJECTIVE: error"})
        if (call.starts_with("spratSet") && call != "spratSet" && message.starts_with(setting))
            message.replace(0, setting.size(), call);
    if (constexpr std::string_view variable = "SPRAT_POLICY is";
        call == "spratSetPolicy" && message.starts_with(variable))
        message.replace(0, variable.size(), "spratSetPolicy: the policy is");
    constexpr std::string_view language = "stream";
    if (call.starts_with("sprat") && message.starts_with(language) &&
        std::isupper(static_cast<unsigned char>(message[language.size()])))
        message.replace(0, message.find(':'), call);
}

SpratStatus attempt_alone(const char *call, const auto &work) {
    try {
        const process::InCall in_call;
        work();
        return SPRAT_OK;
    } catch (const std::exception &) {
        Failure failure = current_failure(callers_site);
        rename_call(failure.message, call);
        return outcome::record(failure);
    }
}

SpratStatus for_caller(const char *call, const auto &work) {
    return attempt_alone(call, [&] { work(process::runtime(call), call); });
}

template <class T> T *required(T *pointer, const char *call, const char *what) {
    if (!pointer) fail(call, ": the pointer for ", what, " is null");
    return pointer;
}

/// Stores the handle that `work` returns.
SpratStatus attempt_making(const char *call, SpratStream *handle, const auto &work) {
    if (handle) *handle = {};
    return for_caller(call, [&](Runtime &runtime, const char *) {
        SpratStream &place = *required(handle, call, "the handle");
        place = work(runtime, call);
    });
}

Numbers given_numbers(const char *call, int rank, const long *first, const char *what) {
    if (rank < 1 || rank > SPRAT_MAX_RANK) fail(call, ": a stream has 1 to 4 dimensions, but the call gives ", rank);
    return {required(first, call, what), static_cast<std::size_t>(rank)};
}

ElementType existing(const char *call, SpratType given) {
    const ElementType type(given);
    if (!type.exists())
        fail(call, ": no element type has kind ", static_cast<int>(type.kind), " and size ", type.size,
             "; use SPRAT_FLOAT, SPRAT_INTEGER(T) or their kin");
    return type;
}

long byte_count(const char *call, long bytes) {
    if (bytes < 0) fail(call, ": the size of the memory is negative: ", bytes);
    return bytes;
}

std::string_view setting_text(const char *call, const char *value) {
    const std::string_view word = energy::trimmed(value ? value : "");
    if (word.empty()) throw energy::SettingError(text(call, ": the value is empty"));
    return word;
}

SpratStatus wrap(const char *name, Origin origin, SpratStream *stream, SpratType type, void *memory, int rank,
                 const long *extents) {
    return attempt_making(name, stream, [&](Runtime &runtime, const char *call) {
        static auto *const loans = new Loans; // it outlives every destructor
        return loans->wrap(runtime, origin, existing(call, type), given_numbers(call, rank, extents, "the extents"),
                           memory);
    });
}

} // namespace

SpratStatus own_spratStatus() { return outcome::status(); }

const char *own_spratMessage() { return outcome::message(); }

SpratStatus own_spratAlloc(SpratStream *stream, SpratType type, int rank, const long *extents) {
    return attempt_making("spratAlloc", stream, [&](Runtime &runtime, const char *call) {
        return runtime.make(Origin::Allocated, callers_site, existing(call, type),
                            given_numbers(call, rank, extents, "the extents"));
    });
}

SpratStatus own_spratWrap(SpratStream *stream, SpratType type, void *memory, int rank, const long *extents) {
    return wrap("spratWrap", Origin::WrappedUntilFreed, stream, type, memory, rank, extents);
}

SpratStatus own_spratWrapConst(SpratStream *stream, SpratType type, const void *memory, int rank, const long *extents) {
    return wrap("spratWrapConst", Origin::WrappedToRead, stream, type, const_cast<void *>(memory), rank, extents);
}

SpratStatus own_spratFree(SpratStream stream) {
    return for_caller("spratFree", [&](Runtime &runtime, const char *) { runtime.free(callers_site, stream); });
}

SpratStatus own_spratRead(SpratStream stream, const void *memory, long bytes) {
    return for_caller("spratRead", [&](Runtime &runtime, const char *call) {
        runtime.read(stream, memory, byte_count(call, bytes), callers_site);
    });
}

SpratStatus own_spratWrite(SpratStream stream, void *memory, long bytes) {
    return for_caller("spratWrite", [&](Runtime &runtime, const char *call) {
        runtime.write(stream, memory, byte_count(call, bytes), callers_site);
    });
}

SpratStatus own_spratGet(SpratStream stream, int rank, const long *indices, void *value) {
    return for_caller("spratGet", [&](Runtime &runtime, const char *call) {
        runtime.get(stream, given_numbers(call, rank, indices, "the indices"), required(value, call, "the value"),
                    callers_site);
    });
}

SpratStatus own_spratSet(SpratStream stream, int rank, const long *indices, const void *value) {
    return for_caller("spratSet", [&](Runtime &runtime, const char *call) {
        runtime.set(stream, given_numbers(call, rank, indices, "the indices"), required(value, call, "the value"),
                    callers_site);
    });
}

SpratStatus own_spratFill(SpratStream stream, const void *value) {
    return for_caller("spratFill", [&](Runtime &runtime, const char *call) {
        runtime.fill(callers_site, stream, required(value, call, "the value"));
    });
}

SpratStatus own_spratCopy(SpratStream to, SpratStream from) {
    return for_caller("spratCopy", [&](Runtime &runtime, const char *) { runtime.copy(callers_site, to, from); });
}

SpratStatus own_spratView(SpratStream *view, SpratStream stream, int rank, const long *starts, const long *counts) {
    return attempt_making("spratView", view, [&](Runtime &runtime, const char *call) {
        const Numbers first = given_numbers(call, rank, starts, "the starts"),
                      lengths = given_numbers(call, rank, counts, "the counts");
        std::array<long, 2L * SPRAT_MAX_RANK> ranges{};
        for (std::size_t i = 0; i < first.size(); ++i) ranges[2 * i] = first[i], ranges[2 * i + 1] = lengths[i];
        return runtime.view(stream, Numbers(ranges).first(2 * first.size()));
    });
}

SpratStatus own_spratSlice(SpratStream *slice, SpratStream stream, long index) {
    return attempt_making("spratSlice", slice,
                          [&](Runtime &runtime, const char *) { return runtime.slice(stream, index); });
}

SpratStatus own_spratReshape(SpratStream *reshaped, SpratStream stream, int rank, const long *extents) {
    return attempt_making("spratReshape", reshaped, [&](Runtime &runtime, const char *call) {
        return runtime.reshape(stream, given_numbers(call, rank, extents, "the extents"));
    });
}

SpratStatus own_spratShape(SpratStream stream, SpratShape *shape) {
    return for_caller("spratShape", [&](Runtime &runtime, const char *call) {
        *required(shape, call, "the shape") = runtime.shape(stream, call);
    });
}

SpratStatus own_spratSync() {
    if (!process::running && !process::is_forked_child()) return SPRAT_OK;
    return for_caller("spratSync", [](Runtime &runtime, const char *) { runtime.sync(); });
}

SpratStatus own_spratSetPolicy(const char *policy) {
    constexpr const char *call = "spratSetPolicy";
    return attempt_alone(call, [&] {
        const energy::Policy chosen = read_policy(setting_text(call, policy));
        process::change_settings(call, [&](Settings &settings) { settings.policy = chosen; });
    });
}

SpratStatus own_spratSetObjective(const char *objective) {
    constexpr const char *call = "spratSetObjective";
    return attempt_alone(call, [&] {
        const auto chosen = energy::parse_objective(std::string(setting_text(call, objective)).c_str());
        process::change_settings(call, [&](Settings &settings) { settings.objective = chosen.value(); });
    });
}

SpratStatus own_spratReport(SpratReportForm form, const char **text) {
    if (text) *text = "";
    return for_caller("spratReport", [&](Runtime &runtime, const char *call) {
        const char *&place = *required(text, call, "the text");
        const DefaultFloatingPoint environment;
        const Report report = runtime.report_so_far();
        place = outcome::keep_report(form == SPRAT_REPORT_TABLE ? to_table(report) : to_json(report));
    });
}

SpratStatus own_spratPrepareForExit() {
    return attempt_alone("spratPrepareForExit", [] {
        if (Runtime *runtime = process::running) runtime->prepare_for_exit();
    });
}

int own_sprat_call_for_caller(const SpratKernel *kernel, const SpratOperand *operands) {
    const bool is_readable = kernel->abi_version == SPRAT_ABI_VERSION;
    return for_caller(is_readable ? kernel->name : "a kernel call", [&](Runtime &runtime, const char *call) {
        std::vector<SpratArgument> arguments(is_readable ? kernel->parameter_count : 0);
        for (std::size_t i = 0; i < arguments.size(); ++i) {
            const auto [stream, host] = required(operands, call, "the operands")[i];
            const SpratParameter &parameter = kernel->parameters[i];
            if (!stream && parameter.mode != SPRAT_REDUCE && (parameter.mode != SPRAT_VALUE || !host))
                fail(call, ": the operand for '", parameter.name, "' has no ",
                     parameter.mode == SPRAT_VALUE ? "value" : "stream");
            arguments[i] = {stream, host};
        }
        auto *count = is_readable && appends(*kernel) ? static_cast<long *>(operands[arguments.size()].host) : nullptr;
        if (count) *count = 0;
        const long appended = runtime.call(callers_site, *kernel, arguments.data());
        if (count) *count = appended;
    });
}
