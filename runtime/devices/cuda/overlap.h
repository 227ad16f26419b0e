#pragma once

#include "runtime/devices/cuda/mover.h"

namespace sprat::runtime::cuda {

/// A second queue, on which transfers run beside the session's launches. The context must be current.
class Overlap {
public:
    Overlap(Session &session, Device &cpu)
        : session_(session), queue_(session.make_queue()), mover_(session, queue_, cpu),
          handover_(session.make_event(event_untimed)) {
        for (Event &event : marks_) event = session.make_event(event_blocking | event_untimed);
    }

    /// Earlier work may still be using the memory that transfers will write.
    void begin() { hand_over(session_.queue(), queue_); }

    void upload(const Transfer &from_host) {
        mover_.upload(from_host);
        hand_over(queue_, session_.queue());
    }
    void upload_after(long mark, const Transfer &from_host) {
        session_.follow(queue_, event_of(mark));
        upload(from_host);
    }
    void download(const Transfer &to_host) { mover_.download(to_host); }

    long mark() {
        session_.record(event_of(++latest_mark_));
        return latest_mark_;
    }
    [[nodiscard]] Event event_of(long mark) const { return marks_[mark % Device::most_marks]; }

private:
    void hand_over(Queue from, Queue to) {
        session_.record(handover_, from);
        session_.follow(to, handover_);
    }

    Session &session_;
    Queue queue_;
    Mover mover_;
    Event handover_;
    std::array<Event, Device::most_marks> marks_{};
    long latest_mark_ = 0;
};

} // namespace sprat::runtime::cuda
