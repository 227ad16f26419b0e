#pragma once

#include "runtime/error.h"

namespace sprat::runtime {

/// Any exception of the runtime, as it is told to the user.
struct Failure {
    SpratStatus status;
    SpratSite site;
    std::string message;

    /// The message, after the file and line if there are any.
    [[nodiscard]] std::string line() const {
        return site.sprat_line > 0 ? text(site_text(site), ": error: ", message) : message;
    }
};

/// Inside a handler. `site` is that of the call in progress, which is to blame unless the exception has its own.
Failure current_failure(SpratSite site);

} // namespace sprat::runtime
