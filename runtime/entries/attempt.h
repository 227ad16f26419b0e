#pragma once

#include "runtime/entries/entries.h"
#include "runtime/entries/guard.h"
#include "runtime/entries/outcome.h"
#include "runtime/pipelines/pipeline.h"
#include "runtime/process.h"

namespace sprat::runtime {

/// Gives `work(runtime)`, for a call of host code's. An error abandons the library's function, or else ends the
/// program. Where a library's code runs with no guard, as on a thread of its own, a failed call does nothing and gives
/// zeros.
template <class Work> auto attempt(SpratSite site, const char *call, const Work &work) {
    try {
        const process::InCall in_call;
        const Pipeline::InRuntime in_runtime;
        return work(process::runtime(call));
    } catch (const std::exception &) {
        if (!Guard::innermost() && !process::is_guest()) {
            Pipeline::finish_earlier_items();
            process::stop_at(site);
        }
        outcome::record(current_failure(site));
    }
    if (Guard *guard = Guard::innermost(); guard && !InVariant::active) guard->abandon();
    return std::invoke_result_t<Work, Runtime &>();
}

} // namespace sprat::runtime
