#pragma once

#include "energy/contest.h"
#include "energy/tryouts.h"

#include <span>

namespace sprat::runtime {

struct KernelRecord;

/// The calls that one launch stands for, among which its time is shared.
class Bill {
public:
    static constexpr int most_kernels = 16;

    struct Item {
        KernelRecord *record;
        long length; ///< of each call, as its kernel's models take it
        int calls;
    };

    /// A launch whose time, over `work`, is one way's cost in a contest.
    struct Trial {
        energy::Contest *contest = nullptr;
        int entrant = 0;
        double work = 0;

        /// It will not be timed after all.
        void abandon() const {
            if (contest) contest->record(entrant, 0);
        }
    };

    explicit Bill(const Item &first) { items_[0] = first; }

    void add(const Item &item) {
        for (Item &listed : items())
            if (listed.record == item.record) return void(listed.calls += item.calls);
        items_[count_++] = item;
    }

    std::span<Item> items() { return {items_.data(), count_}; }
    [[nodiscard]] std::span<const Item> items() const { return {items_.data(), count_}; }

    Trial trial;
    energy::Tryouts::Turn turn; ///< of a variant

private:
    std::array<Item, most_kernels>
        items_; // NOLINT(cppcoreguidelines-pro-type-member-init): most bills have one, and are many
    std::size_t count_ = 1;
};

} // namespace sprat::runtime
