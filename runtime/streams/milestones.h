#pragma once

#include "runtime/device.h"

#include <algorithm>
#include <deque>

namespace sprat::runtime {

/// Marks in one GPU's work, each with the latest use of a stream that came before it. A transfer then has to wait only
/// for the work on its own stream.
class Milestones {
public:
    void add(Device &gpu, long latest_use) {
        if (!marks_.empty() && marks_.back().latest_use == latest_use) return;
        marks_.push_back({latest_use, gpu.mark()});
        if (std::ssize(marks_) > Device::most_marks / 2) marks_.pop_front();
    }
    void clear() { marks_.clear(); }

    /// The first mark after that use, if there is one yet.
    [[nodiscard]] std::optional<long> after(long use) const {
        const auto found = std::ranges::lower_bound(marks_, use, {}, &Milestone::latest_use);
        return found == marks_.end() ? std::nullopt : std::optional(found->mark);
    }

private:
    struct Milestone {
        long latest_use, mark;
    };
    std::deque<Milestone> marks_;
};

} // namespace sprat::runtime
