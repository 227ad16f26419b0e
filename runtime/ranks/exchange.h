#pragma once

#include "runtime/ranks/shares.h"

namespace sprat::runtime {

/// The messages of one step. Each pair of ranks must ask for theirs in the same order.
class Exchange {
public:
    Exchange(Shares &shares, Peers &peers) : shares_(shares), peers_(peers) {}

    /// `range`, from the holdings that have it. Nothing is sent to this rank itself, or for an empty range.
    void send(int to, Range range, std::span<const Holding> from);
    /// Likewise. Each of the holdings gets its part at `finish`.
    void receive(int from, Range range, std::vector<Holding> into);

    /// `range` of a view, from the ranks that own it. This rank's part is copied at once.
    void fetch(const View &view, Range range, const std::vector<Holding> &into);
    /// Gives a rank what this one owns of a range that it fetches.
    void serve(const View &view, Range range, int to);
    /// `range` of a view goes to its owners, this rank among them.
    void deliver(const View &view, Range range, std::span<const Holding> from);
    /// Takes what this rank owns of a range that another delivers.
    void accept(const View &view, Range range, int from);

    [[nodiscard]] bool is_awaiting() const { return !arrivals_.empty(); }
    void finish();

private:
    struct Arrival {
        Range range;
        std::vector<Holding> into;
        Peers::Message bytes;
    };

    Shares &shares_;
    Peers &peers_;
    std::deque<Arrival> arrivals_;
};

} // namespace sprat::runtime
