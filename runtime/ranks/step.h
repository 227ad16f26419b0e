#pragma once

#include "runtime/streams/layout.h"

#include <bit>
#include <cstdint>
#include <string>

namespace sprat::runtime {

/// One thing that all ranks do together: a call, or the end of the program. It travels as its bytes.
struct Step {
    enum class Kind : int { Call, End, Failure };

    Step() = default;
    Step(const char *call, SpratSite site, const Axes &call_extent, int call_rank);

    /// Whatever all ranks must agree on.
    void add(std::uint64_t word) { hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15; }
    void add(const void *bytes, long size);
    void add(const Layout &layout);

    /// As in "rank 1 ...".
    [[nodiscard]] std::string doing() const;
    /// "file:line", or "sprat".
    [[nodiscard]] std::string place() const;

    std::uint64_t hash = 0;
    Axes extent{};
    Kind kind = Kind::Call;
    int rank = 0, line = 0, status = 0;
    std::array<char, 40> name{};
    std::array<char, 64> file{}; ///< its end
};

} // namespace sprat::runtime
