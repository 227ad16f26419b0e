#pragma once

#include "runtime/graph/task_graph.h"
#include "runtime/graph/workshop.h"
#include "runtime/threads.h"

namespace sprat::runtime {

/// One device's lanes, and the calls that have been assigned to them. Those of the highest rank start first.
class Crew {
public:
    Crew(const Workshop &workshop, int device, Futex &bell)
        : shop_(workshop), device_(device), bell_(bell), lanes_(workshop.machine[device].device->lanes()) {}

    [[nodiscard]] const LaneTraits &lanes() const { return lanes_; }
    [[nodiscard]] int running() const { return running_; }
    [[nodiscard]] long queued() const { return std::ssize(queue_); }
    /// Whether another call would start at once.
    [[nodiscard]] bool has_room() const { return wide_calls_ == 0 && running_ + queued() < lanes_.count; }
    /// Whether it has a call whose time is unknown.
    [[nodiscard]] bool is_learning() const { return unknown_calls_ > 0; }
    /// How long until it has done all that it has been given.
    [[nodiscard]] Seconds backlog() const;
    /// How much of the device such a call takes.
    [[nodiscard]] double part_for(Company company) const {
        return lanes_.are_apart && company == Company::OnLane ? 1.0 / lanes_.count : 1;
    }

    void enqueue(Node &node);
    /// Gives up the calls that have not started.
    void recall(std::vector<Node *> &nodes);
    /// Gives up the others too, once any that can still end have.
    void dismiss(std::vector<Node *> &nodes);

    [[nodiscard]] Node *next() const { return queue_.empty() ? nullptr : queue_.front(); }
    [[nodiscard]] bool can_start_next() const;
    /// If it throws, the call is no longer the crew's.
    void start_next();

    struct Ended {
        Node *node = nullptr;
        std::exception_ptr failure;
        bool surprised = false; ///< it was not expected to take about that long
    };
    /// A call that has ended, if any has.
    Ended collect();

    /// In a simulation: the lane whose job ends first.
    [[nodiscard]] Lane *first_due() const;

private:
    struct Seat {
        Seat(std::unique_ptr<Lane> own, const Workshop &shop, bool wide)
            : launcher(shop.machine, shop.storage), lane(std::move(own)), is_wide(wide) {}

        Launcher launcher;
        std::unique_ptr<Lane> lane; ///< its job uses the launcher, so it ends first
        bool is_wide;
        Node *node = nullptr;
        std::optional<Bill> bill;
        Seconds started;
        int running_at_start = 0;
    };

    Seat &free_seat(bool wide);
    void count(const Node &node, int change);
    bool account_for(Seat &seat, int lane, Seconds taken);

    const Workshop &shop_;
    int device_;
    Futex &bell_;
    LaneTraits lanes_;
    std::deque<Seat> seats_;
    std::vector<Node *> queue_; ///< a heap
    int running_ = 0, wide_calls_ = 0, unknown_calls_ = 0;
    bool runs_wide_ = false;
    Seconds given_;      ///< the device's time for the calls that are queued or running
    Seconds busy_since_; ///< when the latest ended, or the first of those that are running began
};

} // namespace sprat::runtime
