#include "runtime/ranks/regions.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace sprat::runtime {
namespace {

__extension__ using Wide = __int128;

struct Interval {
    Wide least, most;
};

std::span<const SpratTerm> terms_of(const SpratKernel &kernel) {
    if (!(kernel.flags & SPRAT_KERNEL_HAS_TERMS)) return {};
    return {kernel.terms, static_cast<std::size_t>(kernel.term_count)};
}

Interval all_of_type(const SpratTerm &term) {
    const Wide count = Wide{1} << term.bits;
    return term.is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval exactly(const SpratTerm &term, const void *bytes) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, static_cast<std::size_t>(divide_up(term.bits, 8)));
    const Interval all = all_of_type(term);
    const Wide value = bits > all.most ? bits + 2 * all.least : bits;
    return {value, value};
}

Interval spanning(std::initializer_list<Wide> values) { return {std::min(values), std::max(values)}; }

/// Before it is made to fit its type.
Interval combined(const SpratTerm &term, Interval a, Interval b) {
    switch (term.op) {
    case SPRAT_TERM_ADD: return {a.least + b.least, a.most + b.most};
    case SPRAT_TERM_SUBTRACT: return {a.least - b.most, a.most - b.least};
    case SPRAT_TERM_MULTIPLY:
        if (std::max(a.most, b.most) >> 63 > 0) break; // too much even for a Wide
        return spanning({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    case SPRAT_TERM_DIVIDE:
        if (b.least <= 0) break;
        return spanning({a.least / b.least, a.least / b.most, a.most / b.least, a.most / b.most});
    case SPRAT_TERM_REMAINDER:
        if (b.least <= 0) break;
        if (b.least == b.most && a.least / b.least == a.most / b.least) return {a.least % b.least, a.most % b.least};
        return {std::clamp<Wide>(a.least, 1 - b.most, 0), std::clamp<Wide>(a.most, 0, b.most - 1)};
    case SPRAT_TERM_SHIFT_RIGHT:
        if (b.least != b.most || b.least < 0 || b.least >= term.bits) break;
        return {a.least >> b.least, a.most >> b.least};
    case SPRAT_TERM_BIT_AND:
        if (a.least < 0 && b.least < 0) break;
        return {0, a.least < 0 ? b.most : b.least < 0 ? a.most : std::min(a.most, b.most)};
    default: return {std::min(a.least, b.least), std::max(a.most, b.most)};
    }
    return all_of_type(term);
}

class Evaluation {
public:
    Evaluation(const Operation &call, int gather, const Box &bounds, const ValueBytes &values)
        : call_(call), gather_(gather), bounds_(bounds), values_(values) {}

    /// A box for each read.
    std::vector<Box> run(Box domain, bool has_idle_lanes) {
        has_idle_lanes_ = has_idle_lanes;
        if (has_idle_lanes) domain.low[last_axis] -= idle_lanes, domain.high[last_axis] += idle_lanes;
        std::vector<Box> boxes;
        for (const SpratTerm &term : terms_of(*call_.kernel)) {
            if (term.op == SPRAT_TERM_READ) {
                if (term.parameter == gather_) boxes.push_back(box_read(domain, term.number));
                stack_.clear();
                continue;
            }
            const Interval value = value_of(term, domain), all = all_of_type(term);
            stack_.push_back(value.least < all.least || value.most > all.most ? all : value);
        }
        return boxes;
    }

private:
    Interval pop() {
        const Interval top = stack_.back();
        stack_.pop_back();
        return top;
    }

    Interval value_of(const SpratTerm &term, const Box &domain) {
        const auto dimension = static_cast<int>(term.number);
        switch (term.op) {
        case SPRAT_TERM_UNKNOWN: return all_of_type(term);
        case SPRAT_TERM_LITERAL: return exactly(term, &term.number);
        case SPRAT_TERM_VALUE: return exactly(term, values_(term.parameter) + term.number);
        case SPRAT_TERM_CONVERT: return pop();
        case SPRAT_TERM_OR_IDLE: {
            const Interval value = pop();
            return has_idle_lanes_ ? spanning({value.least, value.most, 0}) : value;
        }
        case SPRAT_TERM_INDEX: {
            const int axis = axes - call_.rank + dimension;
            return {domain.low[axis], domain.high[axis] - 1};
        }
        case SPRAT_TERM_EXTENT: {
            if (term.parameter < 0) return spanning({call_.extent[axes - call_.rank + dimension]});
            const Layout &layout = call_.arguments[term.parameter].layout;
            return spanning({dimension < layout.rank ? layout.extent[layout.axis_of(dimension)] : 1});
        }
        default: {
            const Interval right = pop(), left = pop();
            return combined(term, left, right);
        }
        }
    }

    /// Its subscripts are on the stack. With none, it is at the element's own position.
    [[nodiscard]] Box box_read(const Box &domain, long folding_axes) const {
        Box box;
        const auto first_axis = axes - std::ssize(stack_);
        for (int axis = 0; axis < axes; ++axis) {
            const Interval read =
                axis >= first_axis ? stack_[axis - first_axis] : Interval{domain.low[axis], domain.high[axis] - 1};
            const Wide low = bounds_.low[axis], last = bounds_.high[axis] - 1;
            const bool lands_anywhere = (folding_axes >> axis & 1) && (read.least < low || read.most > last);
            box.low[axis] = static_cast<long>(lands_anywhere ? low : std::clamp(read.least, low, last));
            box.high[axis] = static_cast<long>(lands_anywhere ? last : std::clamp(read.most, low, last)) + 1;
        }
        return box;
    }

    const Operation &call_;
    int gather_;
    const Box &bounds_;
    const ValueBytes &values_;
    std::vector<Interval> stack_;
    bool has_idle_lanes_ = false;
};

/// Joins boxes where one message would carry no more than two.
void add_merged(std::vector<Box> &boxes, Box box) {
    const auto is_near = [&](const Box &other) { return hull(box, other).volume() <= box.volume() + other.volume(); };
    for (auto near = std::ranges::find_if(boxes, is_near); near != boxes.end();
         near = std::ranges::find_if(boxes, is_near)) {
        box = hull(box, *near);
        boxes.erase(near);
    }
    boxes.push_back(box);
}

} // namespace

long Regions::volume() const {
    long sum = 0;
    for (const Box &box : used) sum += box.volume();
    return sum;
}

bool has_regions(const SpratKernel &kernel, int gather) {
    return std::ranges::any_of(terms_of(kernel), [&](const SpratTerm &term) {
        return term.op == SPRAT_TERM_READ && term.parameter == gather;
    });
}

bool steers_regions(const SpratKernel &kernel, int value) {
    return std::ranges::any_of(terms_of(kernel), [&](const SpratTerm &term) {
        return term.op == SPRAT_TERM_VALUE && term.parameter == value;
    });
}

Regions regions_read(const Operation &call, int gather, const Box &bounds, const Box &domain,
                     const ValueBytes &values) {
    Evaluation evaluation(call, gather, bounds, values);
    Regions regions;
    for (const Box &box : evaluation.run(domain, false)) add_merged(regions.used, box);

    regions.touched = regions.used.front();
    for (const Box &box : evaluation.run(domain, true)) regions.touched = hull(regions.touched, box);
    // One load may stand for several reads along a row.
    regions.touched.low[last_axis] -= idle_lanes, regions.touched.high[last_axis] += idle_lanes;
    regions.touched = intersection(regions.touched, bounds);
    return regions;
}

} // namespace sprat::runtime
