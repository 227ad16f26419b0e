#include "runtime/graph/box_map.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace sprat::runtime {
namespace {

TEST(BoxMap, FindsAndErasesWhatAPlainListDoes) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c, cert-msc51-cpp): repeatable
    const auto any_box = [&] {
        Box box;
        for (int axis = 0; axis < axes; ++axis) {
            box.low[axis] = static_cast<long>(random() % 12);
            box.high[axis] = box.low[axis] + static_cast<long>(random() % 9);
        }
        return box;
    };
    BoxMap<int> map;
    std::map<int, Box> list;
    long met = 0;
    for (int turn = 0; turn < 1500; ++turn) {
        map.add(list[turn] = any_box()) = turn;
        const Box wanted = any_box();
        std::set<int> expected, found;
        for (const auto &[value, box] : list)
            if (!intersection(box, wanted).empty()) expected.insert(value);
        map.visit_meeting(wanted, [&](const Box &, int value) {
            found.insert(value);
            return (value + turn) % 20 == 0 && list.erase(value) == 1;
        });
        ASSERT_EQ(found, expected);
        met += std::ssize(found);
    }
    EXPECT_GT(met, 1500);
}

} // namespace
} // namespace sprat::runtime
