#include "kernels.h"

#include "runtime/streams/box.h"

#include <vector>

namespace sprat::test {

std::atomic<long> launches;

namespace {

using runtime::Axes;

constexpr long operand_size = 128;
constexpr long offset_of(int parameter) {
    return runtime::round_up(sizeof(SpratDomain), SPRAT_LAUNCH_ALIGNMENT) + operand_size * parameter;
}

/// A launch, seen from one element.
struct Element {
    const char *launch;
    Axes at;

    template <class T> const T &operand(int parameter) const {
        return *reinterpret_cast<const T *>(launch + offset_of(parameter));
    }
    long offset(const long *stride) const { return at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2] + at[3]; }

    template <class T = Word> T in(int parameter) const {
        const auto &elements = operand<SpratElements>(parameter);
        return static_cast<const T *>(elements.source)[offset(elements.stride)];
    }
    template <class T = Word> T &out(int parameter) const {
        const auto &elements = operand<SpratElements>(parameter);
        return static_cast<T *>(elements.target)[offset(elements.stride)];
    }
    Word value(int parameter) const {
        const void *source = operand<SpratValue>(parameter).source;
        return *static_cast<const Word *>(source ? source : launch + offset_of(parameter) + SPRAT_VALUE_OFFSET);
    }
    Word gather(int parameter, long down, long right, bool wraps) const {
        const auto &window = operand<SpratWindow>(parameter);
        Element there{launch, {at[0], at[1], at[2] + down, at[3] + right}};
        for (int axis = 0; axis < 4; ++axis) {
            const long high = window.high[axis];
            there.at[axis] =
                wraps ? (there.at[axis] % high + high) % high : std::clamp(there.at[axis], window.low[axis], high - 1);
        }
        return static_cast<const Word *>(window.origin)[there.offset(window.stride)];
    }
};

Axes tile_position(const SpratDomain &domain, long tile) {
    return runtime::position_of(tile, runtime::dense_strides(std::to_array(domain.tiles)));
}

void for_each_element(const SpratDomain &domain, long tile, auto visit) {
    Axes low = tile_position(domain, tile), high{};
    for (int axis = 0; axis < 4; ++axis) {
        low[axis] = domain.start[axis] + low[axis] * domain.tile[axis];
        high[axis] = std::min(low[axis] + domain.tile[axis], domain.end[axis]);
    }
    Element element{reinterpret_cast<const char *>(&domain), {}};
    long *at = element.at.data();
    for (at[0] = low[0]; at[0] < high[0]; ++at[0])
        for (at[1] = low[1]; at[1] < high[1]; ++at[1])
            for (at[2] = low[2]; at[2] < high[2]; ++at[2])
                for (at[3] = low[3]; at[3] < high[3]; ++at[3]) visit(element);
}

template <void Body(const Element &)> void map_entry(const void *launch, long first, long last) {
    launches += first == 0;
    for (long tile = first; tile < last; ++tile)
        for_each_element(*static_cast<const SpratDomain *>(launch), tile, Body);
}

template <class T> void sum_entry(const void *launch, long first, long last) {
    launches += first == 0;
    const auto &domain = *static_cast<const SpratDomain *>(launch);
    for (long tile = first; tile < last; ++tile) {
        std::vector<T> lanes(domain.lanes);
        for_each_element(domain, tile,
                         [&](const Element &e) { lanes[e.at[3] % domain.tile[3] % domain.lanes] += e.in<T>(0); });
        Element result{static_cast<const char *>(launch), tile_position(domain, tile)};
        if (domain.keeps_columns) {
            result.at[3] *= domain.tile[3];
            for (long lane = 0; lane < domain.tile[3] && result.at[3] < domain.extent[3]; ++lane, ++result.at[3])
                result.out<T>(1) = lanes[lane];
            continue;
        }
        for (int width = domain.lanes / 2; width > 0; width /= 2)
            for (int lane = 0; lane < width; ++lane) lanes[lane] += lanes[lane + width];
        result.out<T>(1) = lanes[0];
    }
}

void mix_body(const Element &e) { e.out(2) = 3 * e.in(2) + e.in(1) + e.value(0); }
void move_body(const Element &e) { e.out(1) = e.in(0); }
void both_body(const Element &e) { e.out(0) = 1, e.out(1) = 2; }
void cross_body(const Element &e) { e.out(1) = e.gather(0, -1, 0, false) + 2 * e.gather(0, 0, 1, false); }
void turn_body(const Element &e) { e.out(1) = e.in(1) + 5 * e.gather(0, 0, -2, true); }

constexpr Word zero = 0;

constexpr SpratParameter parameter(int index, const char *name, SpratMode mode) {
    return {name, mode, sizeof(Word), offset_of(index), 1, 4, 0, {}, &zero};
}

constexpr SpratParameter gather(int halo, long up, long left, long right) {
    return {"g",
            SPRAT_GATHER,
            sizeof(Word),
            offset_of(0),
            1,
            4,
            1,
            {{1, halo, 0, 0}, {1, halo, 0, 0}, {1, halo, up, 0}, {halo, halo, left, right}}};
}

constexpr std::array mix_parameters{parameter(0, "k", SPRAT_VALUE), parameter(1, "a", SPRAT_IN),
                                    parameter(2, "b", SPRAT_INOUT)};
constexpr std::array move_parameters{parameter(0, "a", SPRAT_IN), parameter(1, "b", SPRAT_OUT)};
constexpr std::array both_parameters{parameter(0, "a", SPRAT_OUT), parameter(1, "b", SPRAT_OUT)};
constexpr std::array cross_parameters{gather(1, -1, 0, 1), parameter(1, "b", SPRAT_OUT)};
constexpr std::array turn_parameters{gather(0, 0, -2, -2), parameter(1, "b", SPRAT_INOUT)};
constexpr std::array sum_parameters{parameter(0, "x", SPRAT_IN), parameter(1, "sum", SPRAT_REDUCE)};

/// Its "GPU image" is the kernel itself, which the fake driver runs on the CPU.
constexpr SpratKernel kernel(const SpratKernel *self, const char *name, unsigned flags, const auto &parameters,
                             SpratCpuEntry *entry, const SpratKernel *combine = nullptr) {
    const int count = static_cast<int>(parameters.size());
    return {SPRAT_ABI_VERSION,
            name,
            {"kernels.sprat", 1},
            flags,
            1,
            4,
            count,
            parameters.data(),
            offset_of(count),
            combine,
            4,
            8,
            1,
            0,
            nullptr,
            {entry, entry, entry},
            self,
            name,
            nullptr,
            nullptr,
            0,
            0};
}

constexpr unsigned blind = SPRAT_KERNEL_POSITION_BLIND, any_order = blind | SPRAT_KERNEL_ANY_ORDER;

const SpratKernel combine_words =
    kernel(&combine_words, "combine", any_order, sum_parameters, sum_entry<Word>, &combine_words);
const SpratKernel combine_floats =
    kernel(&combine_floats, "combine", blind, sum_parameters, sum_entry<float>, &combine_floats);

} // namespace

const SpratKernel mix = kernel(&mix, "mix", blind, mix_parameters, map_entry<mix_body>);
const SpratKernel move = kernel(&move, "move", blind, move_parameters, map_entry<move_body>);
const SpratKernel both = kernel(&both, "both", blind, both_parameters, map_entry<both_body>);
const SpratKernel cross = kernel(&cross, "cross", 0, cross_parameters, map_entry<cross_body>);
const SpratKernel turn = kernel(&turn, "turn", 0, turn_parameters, map_entry<turn_body>);
const SpratKernel total = kernel(&total, "total", any_order, sum_parameters, sum_entry<Word>, &combine_words);
const SpratKernel float_total =
    kernel(&float_total, "float_total", blind, sum_parameters, sum_entry<float>, &combine_floats);

SpratKernel renamed(const SpratKernel &kernel, const char *name, unsigned flags) {
    SpratKernel copy = kernel;
    copy.name = name;
    copy.flags |= flags;
    return copy;
}

} // namespace sprat::test
