#pragma once

#include "runtime/devices/cuda/driver.h"

#include <utility>
#include <vector>

namespace sprat::runtime::cuda {

/// An open GPU: its primary context, the queue that orders all launches, and what must be given back at the end.
class Session {
public:
    Session(const Driver &started, int ordinal);
    Session(const Session &) = delete;
    Session &operator=(const Session &) = delete;
    ~Session() { end(); }

    /// Makes the context current while it lives, and then puts back whatever the program had. Every other
    /// function here needs one.
    class Current {
    public:
        explicit Current(const Session &session);
        Current(const Current &) = delete;
        Current &operator=(const Current &) = delete;
        ~Current();

    private:
        const Driver &driver_;
    };

    [[nodiscard]] Queue queue() const { return queue_; }
    /// Makes another queue the one for launches, and returns the one that was.
    Queue redirect(Queue queue) { return std::exchange(queue_, queue); }
    /// Lets this GPU address another's memory, if it can.
    bool reach(const Session &other);
    [[nodiscard]] long max_pitch() const { return max_pitch_; }

    // These last as long as the session.
    Queue make_queue();
    Event make_event(unsigned flags);
    Module load_module(const void *image);
    /// Host memory that the GPU sees at the same address, or null if no more can be pinned.
    std::byte *allocate_pinned(long bytes);

    void record(Event event) const { record(event, queue_); }
    void record(Event event, Queue queue) const;
    /// Makes later work in the queue wait for the event.
    void follow(Queue queue, Event event) const;
    [[nodiscard]] bool reached(Event event) const;
    // These spin only briefly, and then sleep.
    void wait_for(Event blocking_event) const;
    void wait() const { wait(queue_); }
    void wait(Queue queue) const;
    /// Like `wait`, but it may end as soon as `enough` holds.
    void wait_unless(const std::function<bool()> &enough) const { wait_unless(queue_, enough); }

    const Driver &driver;

private:
    void start();
    void end();
    void wait_unless(Queue queue, const std::function<bool()> &enough) const;
    [[nodiscard]] bool finished(Result query) const;

    int device_ = 0;
    int max_pitch_ = 0;
    Context context_ = nullptr;
    Queue queue_ = nullptr;
    Event all_done_ = nullptr;
    std::vector<Queue> queues_;
    std::vector<Event> events_;
    std::vector<Module> modules_;
    std::vector<void *> pinned_;
};

} // namespace sprat::runtime::cuda
