#pragma once

#include "runtime/text.h"
#include "sprat/abi.h"
#include "sprat/sprat.h"

#include <stdexcept>

namespace sprat::runtime {

/// A run-time error of the user's program. One without a site belongs to the call in progress.
struct Error : std::runtime_error {
    explicit Error(const std::string &message, SpratSite where = {}, SpratStatus kind = SPRAT_INVALID_CALL)
        : std::runtime_error(message), site(where), status(kind) {}
    SpratSite site;
    SpratStatus status;
};

/// The site of a call from C, C++ or Python, which has no line to give.
constexpr SpratSite callers_site{"(the library's caller)", 0};

inline std::string site_text(SpratSite site) {
    return site.sprat_line > 0 ? text(site.sprat_file, ":", site.sprat_line) : text(site.sprat_file);
}

/// Why some of a stream's data is valid nowhere.
struct Loss {
    std::string cause; ///< as in "was lost when ..."
    SpratStatus status;
};

/// Something needs such data.
struct DataLost : Error {
    DataLost(const std::string &message, Loss why) : Error(message, {}, why.status), loss(std::move(why)) {}
    Loss loss;
};

/// A device has no room. Nothing was lost, so the work may be tried elsewhere.
struct OutOfMemory : Error {
    OutOfMemory(const std::string &message, long wanted) : Error(message, {}, SPRAT_OUT_OF_MEMORY), bytes(wanted) {}
    long bytes; ///< of the device's own memory; 0 if it is another kind that ran out
};

class Device;

/// A GPU would not start a kernel, and is unharmed. Either it may with more free memory, or its `refusal` of that
/// kernel now says why not.
struct LaunchRefused : Error {
    LaunchRefused(const std::string &message, const Device *cramped)
        : Error(message, {}, SPRAT_DEVICE_FAILED), needs_room(cramped) {}
    const Device *needs_room; ///< or null
};

/// An open GPU has failed. Nothing in its memory can be trusted, and work given to it earlier may not have been done.
struct DeviceFault : Error {
    DeviceFault(const std::string &message, const Device &failed)
        : Error(message, {}, SPRAT_DEVICE_FAILED), device(&failed) {}
    const Device *device;
};

/// Throws an Error whose message is the parts, joined.
[[noreturn, gnu::cold, gnu::noinline]] void fail(const auto &...parts) { throw Error(text(parts...)); }

} // namespace sprat::runtime
