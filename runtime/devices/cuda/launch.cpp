#include "runtime/devices/cuda/launch.h"

#include "runtime/calls/operation.h"

#include <cstring>

namespace sprat::runtime::cuda {
namespace {

constexpr long word_bytes = sizeof(std::uint64_t);

/// A launch's hash is the sum of these, so that none waits for another.
Hash hash_at(long place, std::uint64_t word) {
    const Hash factor = static_cast<Hash>(2 * place + 1) * 0x9e3779b97f4a7c15;
    const __uint128_t product = __uint128_t{word ^ 0xd1b54a32d192ed03} * factor;
    return static_cast<Hash>(product) ^ static_cast<Hash>(product >> 64);
}

Hash hash_of(const Command &command) {
    Hash hash = hash_at(-1, address_of(command.function));
    for (int axis = 0; axis < 3; ++axis)
        hash += hash_at(-2 - axis, Hash{command.grid[axis]} << 32 | command.block[axis]);
    return hash;
}

struct Range {
    long begin, end;
};

/// Where the domain's members and the operands lie.
std::vector<Range> contents_of(const SpratKernel &kernel) {
    static_assert(std::has_unique_object_representations_v<SpratDomain>, "it must have no padding");
    std::vector<Range> ranges{{0, sizeof(SpratDomain)}};
    for (const SpratParameter &parameter : parameters_of(kernel)) {
        const auto add = [&](long offset, long bytes) {
            ranges.push_back({parameter.offset + offset, parameter.offset + offset + bytes});
        };
        if (parameter.element_size == 0) continue;
        add(0, operand_bytes(parameter.mode));
        if (parameter.mode == SPRAT_VALUE) add(SPRAT_VALUE_OFFSET, parameter.element_size);
    }
    return ranges;
}

/// Ones, except in the padding that aligns whatever follows a member or an operand.
std::vector<std::uint64_t> masks_of(const SpratKernel &kernel) {
    std::vector<std::uint64_t> masks(divide_up(kernel.launch_size, word_bytes));
    const auto set = [&](long begin, long end, std::byte bits) {
        const auto bytes = std::as_writable_bytes(std::span(masks));
        for (long at = begin; at < std::min(end, kernel.launch_size); ++at) bytes[at] = bits;
    };
    const std::vector<Range> contents = contents_of(kernel);
    set(0, kernel.launch_size, ~std::byte{});
    for (const Range &range : contents) set(range.end, round_up(range.end, SPRAT_LAUNCH_ALIGNMENT), {});
    for (const Range &range : contents) set(range.begin, range.end, ~std::byte{});
    return masks;
}

} // namespace

Result Command::issue(const Session &session, const void *argument) const {
    void *place = const_cast<void *>(argument);
    return session.driver.launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                                 session.queue(), &place, nullptr);
}

LaunchFormat::LaunchFormat(const SpratKernel &kernel) : bytes_(kernel.launch_size) {
    for (const std::uint64_t mask : masks_of(kernel)) words_.push_back({mask});
    for (const SpratParameter &parameter : parameters_of(kernel)) {
        if (parameter.mode != SPRAT_VALUE) continue;
        const long start = parameter.offset + SPRAT_VALUE_OFFSET;
        for (long at = start; at < start + parameter.element_size; at += word_bytes)
            words_[at / word_bytes].source = parameter.offset / word_bytes;
    }
}

Signature LaunchFormat::capture(const Command &command, const SpratDomain &launch, Launch &copy) const {
    copy.command = command;
    copy.argument.resize(words_.size());
    std::uint64_t *argument = copy.argument.data();
    std::memcpy(argument, &launch, bytes_);
    Hash values = 0, rest = hash_of(command);
    for (long place = 0; const auto [mask, source] : words_) {
        const std::uint64_t word = argument[place] &= source && argument[source] ? 0 : mask;
        const Hash hash = hash_at(place++, word);
        values += source ? hash : 0;
        rest += source ? 0 : hash;
    }
    return {rest + values, rest};
}

bool is_brief(const SpratKernel &kernel, const SpratDomain &launch) {
    constexpr double most_bytes = 32e6, most_operations = 200e6; // either takes a large GPU about 10 us
    constexpr double assumed_turns = 256;
    const bool loops = kernel.loop_count > 0 || (kernel.flags & SPRAT_KERNEL_UNEVEN);
    const double turns = loops ? assumed_turns : std::max(launch.sweeps, 1);
    const auto elements = static_cast<double>(box_of(launch).volume());
    return elements * kernel.bytes <= most_bytes && elements * turns * kernel.operations <= most_operations;
}

} // namespace sprat::runtime::cuda
