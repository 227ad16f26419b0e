#pragma once

#include "runtime/calls/queued.h"
#include "runtime/graph/task_graph.h"
#include "runtime/graph/workshop.h"

namespace sprat::runtime {

/// Decides when calls go to the task graph. They lose fusion and the plans of `auto` there, so a serial program must
/// not, and must hardly notice being asked.
class Gate {
public:
    explicit Gate(const Workshop &workshop) : shop_(workshop) {}

    static bool can_be_put_off(const Operation &operation);

    /// Whether the first should start a graph.
    bool opens_for(Queued queued) {
        const bool may_gain =
            queued[0].kind == Operation::Kind::Call &&
            (queued[0].variants || shop_.machine.size() > 1 || shop_.settings.policy == energy::Policy::Heft);
        return may_gain && (queued.size() > 1 || is_always_wide) && gains(queued[0]) && has_width(queued);
    }

    /// Whether the first may join the graph that there is. Independent work that `gains` must keep coming.
    bool stays_open(Queued queued);
    void note_added(Operation &operation, bool is_independent);

    bool is_always_wide = false; ///< as in a pipeline, whose items' calls need not meet in the window

private:
    bool gains(Operation &call);
    [[nodiscard]] bool gains_from_more_processors(const Operation &call) const;
    bool has_width(Queued queued);

    const Workshop &shop_;
    long pause_ = 0, patience_ = 0;
    std::vector<std::vector<Touch>> touches_;
};

} // namespace sprat::runtime
