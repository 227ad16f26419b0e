#include "runtime/pieces/merging.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace sprat::runtime {
namespace {

/// Calls `visit` with a value of the accumulation's type.
void with_type(const SpratAccumulation &how, const auto &visit) {
    const bool is_wide = how.size == 8;
    if (how.kind == SPRAT_KIND_FLOATING) return is_wide ? visit(double{}) : visit(float{});
    if (how.kind == SPRAT_KIND_SIGNED) return is_wide ? visit(std::int64_t{}) : visit(std::int32_t{});
    return is_wide ? visit(std::uint64_t{}) : visit(std::uint32_t{});
}

template <class T> T neutral(SpratUpdate update) {
    using Limits = std::numeric_limits<T>;
    if (update == SPRAT_MIN) return Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::max();
    if (update == SPRAT_MAX) return Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::lowest();
    return update == SPRAT_BIT_AND ? static_cast<T>(-1) : T{};
}

template <std::floating_point T> T updated(SpratUpdate update, T before, T value) {
    if (update == SPRAT_ADD) return before + value;
    if (std::isnan(before) || std::isnan(value)) return std::isnan(value) ? before : value;
    const bool is_less = value < before || (value == before && std::signbit(value));
    return is_less == (update == SPRAT_MIN) ? value : before;
}

template <std::integral T> T updated(SpratUpdate update, T before, T value) {
    using Bits = std::make_unsigned_t<T>;
    switch (update) {
    case SPRAT_BIT_AND: return before & value;
    case SPRAT_BIT_OR: return before | value;
    case SPRAT_BIT_XOR: return before ^ value;
    case SPRAT_MIN: return std::min(before, value);
    case SPRAT_MAX: return std::max(before, value);
    default: return static_cast<T>(static_cast<Bits>(before) + static_cast<Bits>(value));
    }
}

/// What is still neutral was not written, and may be a member of another type.
template <class T> void merge_row(SpratUpdate update, std::byte *own, const std::byte *copy, long bytes) {
    const T untouched = neutral<T>(update);
    for (long at = 0; at < bytes; at += sizeof(T)) {
        if (std::memcmp(copy + at, &untouched, sizeof(T)) == 0) continue; // NOLINT: bits, not values
        T before, value;
        std::memcpy(&before, own + at, sizeof(T));
        std::memcpy(&value, copy + at, sizeof(T));
        const T after = updated(update, before, value);
        std::memcpy(own + at, &after, sizeof(T));
    }
}

} // namespace

std::vector<std::byte> neutral_element(const SpratParameter &scatter) {
    std::vector<std::byte> element(scatter.element_size);
    with_type(scatter.accumulation, [&]<class T>(T) {
        const T value = neutral<T>(scatter.accumulation.update);
        for (std::size_t at = 0; at < element.size(); at += sizeof(T)) std::memcpy(&element[at], &value, sizeof(T));
    });
    return element;
}

void merge_copy(const SpratParameter &scatter, const Strided &own, const std::byte *copy, const Axes &extent) {
    const Axes dense = dense_strides(extent);
    const long size = scatter.element_size, columns = extent[last_axis];
    with_type(scatter.accumulation, [&]<class T>(T) {
        for (long first = 0; first < product(extent); first += columns)
            merge_row<T>(scatter.accumulation.update, own.data + dot(position_of(first, dense), own.stride) * size,
                         copy + first * size, columns * size);
    });
}

} // namespace sprat::runtime
