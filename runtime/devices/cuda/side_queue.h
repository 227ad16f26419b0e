#pragma once

#include "energy/units.h"
#include "runtime/at_scope_end.h"
#include "runtime/devices/cuda/session.h"

#include <optional>

namespace sprat::runtime::cuda {

/// A queue for one job at a time, beside the session's own. The context must be current.
class SideQueue {
public:
    explicit SideQueue(Session &session)
        : session_(session), queue_(session.make_queue()), handover_(session.make_event(event_untimed)),
          start_(session.make_event(0)), stop_(session.make_event(0)) {}

    /// What `launches()` gives the session goes here, after all that the session has had so far.
    void run(const auto &launches) {
        session_.record(handover_);
        session_.follow(queue_, handover_);
        session_.record(start_, queue_);
        {
            const AtScopeEnd restore([this, own = session_.redirect(queue_)] { session_.redirect(own); });
            launches();
        }
        session_.record(stop_, queue_);
    }

    void wait() const { session_.wait(queue_); }

    /// How long that took, once it is over.
    [[nodiscard]] std::optional<energy::Seconds> time() const {
        if (!session_.reached(stop_)) return std::nullopt;
        float milliseconds = 0;
        session_.driver.check(session_.driver.event_milliseconds(&milliseconds, start_, stop_), "time a kernel");
        return energy::Seconds(milliseconds * 1e-3);
    }

private:
    Session &session_;
    Queue queue_;
    Event handover_, start_, stop_;
};

} // namespace sprat::runtime::cuda
