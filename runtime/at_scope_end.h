#pragma once

#include <utility>

namespace sprat::runtime {

/// Calls a function when it is destroyed, by an exception too.
template <class Action> class [[nodiscard]] AtScopeEnd {
public:
    explicit AtScopeEnd(Action action) : action_(std::move(action)) {}
    AtScopeEnd(const AtScopeEnd &) = delete;
    AtScopeEnd &operator=(const AtScopeEnd &) = delete;
    ~AtScopeEnd() { action_(); }

private:
    Action action_;
};

} // namespace sprat::runtime
