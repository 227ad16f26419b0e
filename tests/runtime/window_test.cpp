#include "runtime/calls/window.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace sprat::runtime {
namespace {

constexpr int most_calls = 20;

/// A thread waits until no call is running, while each call that ends has been followed by another.
/// Returns how many calls began before it had the turn.
int calls_ahead_of_a_waiter(Window::Readiness while_busy) {
    int begun = 0, submitted = 0, steps_left = 0;
    std::function<void()> submit_another;
    const auto begin = [&](Queued) {
        ++begun;
        steps_left = 3;
    };
    const auto advance = [&](const std::function<bool()> &) {
        if (submitted == begun && submitted < most_calls) submit_another();
        steps_left = std::max(0, steps_left - 1);
        return steps_left > 0;
    };
    Window window({.execute = begin, .flush = [] {}, .spoil = {}, .advance = advance}, /*timed=*/false);
    submit_another = [&] {
        ++submitted;
        window.submit([](Operation &operation) { operation.host_waits = false; });
    };

    submit_another();
    const Window::Turn turn =
        window.take_turn_when([&] { return steps_left == 0 ? Window::Readiness::Ready : while_busy; });
    return begun;
}

TEST(Window, LetsLaterCallsBeginWhileAThreadWaits) {
    EXPECT_EQ(calls_ahead_of_a_waiter(Window::Readiness::Waiting), most_calls);
}

TEST(Window, BeginsNoMoreCallsOnceAWaiterIsOvertaken) {
    EXPECT_EQ(calls_ahead_of_a_waiter(Window::Readiness::Overtaken), 1);
}

} // namespace
} // namespace sprat::runtime
