#include "runtime/placement/work.h"

#include "runtime/calls/operands.h"

#include <cstdint>

namespace sprat::runtime {

using energy::Use;

namespace {

constexpr double longest = 0x1p62;

double value_of(Operation &call, int index) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    if (call.arguments[index].stream) return 1; // reading it could mean waiting for a GPU
    const long offset = parameter.offset + SPRAT_VALUE_OFFSET;
    switch (parameter.element_size) {
    case 1: return call.launch.at<std::uint8_t>(offset);
    case 2: return call.launch.at<std::uint16_t>(offset);
    case 4: return call.launch.at<std::int32_t>(offset);
    case 8: return static_cast<double>(call.launch.at<std::int64_t>(offset));
    default: return 1;
    }
}

double bound_of(Operation &call, const SpratLoop &loop) {
    if (loop.dimension < 0) return value_of(call, loop.parameter);
    const Layout *gather = loop.parameter < 0 ? nullptr : &call.arguments[loop.parameter].layout;
    const int axis = axes - (gather ? gather->rank : call.rank) + loop.dimension;
    return axis < axes ? static_cast<double>((gather ? gather->extent : call.extent)[axis]) : 1;
}

/// The turns of the innermost loops among those directly or indirectly within `outer`.
double turns_within(Operation &call, int outer) {
    double turns = 0;
    for (int index = outer + 1; index < call.kernel->loop_count; ++index)
        if (const SpratLoop &loop = call.kernel->loops[index]; loop.within == outer)
            turns += std::max(bound_of(call, loop), 1.0) * turns_within(call, index);
    return std::clamp(turns, 1.0, longest);
}

} // namespace

Layout used_layout(const Operation &call, int index) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    const Layout &layout = call.arguments[index].layout;
    if (parameter.mode != SPRAT_GATHER || call.frame) return layout;
    const Box reach = gather_reach(parameter, layout, call.extent);
    return layout.part(call.variants ? hull(reach, {.high = layout.extent}) : reach);
}

long work_length(Operation &call) {
    const long elements = product(call.extent);
    if (call.kernel->loop_count == 0) return elements;
    return static_cast<long>(std::min(static_cast<double>(elements) * turns_within(call, -1), longest));
}

Use use_of(const Stream &stream, long first, long last, long elements, bool reads, bool writes) {
    Use use{stream.slot,  ~0ULL, first,  elements * stream.element_size,
            stream.bytes, reads, writes, stream.borrowed != nullptr};
    if (use.bytes == stream.bytes) return use;
    const double parts_per_element =
        Use::parts_in_stream * static_cast<double>(stream.element_size) / static_cast<double>(stream.bytes);
    const auto part = [&](long offset) {
        return std::min(static_cast<int>(static_cast<double>(offset) * parts_per_element), Use::parts_in_stream - 1);
    };
    use.parts = (~0ULL << part(first)) & (~0ULL >> (Use::parts_in_stream - 1 - part(last)));
    return use;
}

Use use_of(const Stream &stream, const Layout &layout, bool reads, bool writes) {
    return use_of(stream, layout.offset, layout.derived ? layout.last_offset() : 0, layout.length(), reads, writes);
}

void list_uses(const Operation &call, std::vector<Use> &uses) {
    uses.clear();
    for (const bool written : {false, true}) {
        for (int i = 0; i < call.kernel->parameter_count; ++i) {
            const SpratParameter &parameter = call.kernel->parameters[i];
            const Argument &argument = call.arguments[i];
            if (writes(parameter.mode) != written || !argument.has_data()) continue;
            const Layout &layout = argument.layout;
            if (parameter.mode == SPRAT_APPEND) { // a guess: one push for each element
                const long pushes = std::min(layout.length(), product(call.extent));
                uses.push_back(
                    use_of(*argument.stream, layout.offset, layout.offset + pushes - 1, pushes, false, true));
                continue;
            }
            if (parameter.mode != SPRAT_GATHER || (!layout.derived && layout.extent == call.extent)) {
                uses.push_back(use_of(*argument.stream, layout, reads(parameter.mode), written));
                continue;
            }
            const Layout part = used_layout(call, i);
            uses.push_back(use_of(*argument.stream, part.offset, part.last_offset(), part.length(), true, false));
        }
    }
}

long lacking_bytes(const Operation &call, int index, int memory) {
    const SpratParameter &parameter = call.kernel->parameters[index];
    const Argument &argument = call.arguments[index];
    if (!argument.has_data() || !reads(parameter.mode) || parameter.mode == SPRAT_APPEND) return 0;
    const Coherence &coherence = argument.stream->coherence;
    if (coherence.holds_all(memory)) return 0;
    Region used;
    used.assign(footprint_in(coherence.grid(), used_layout(call, index)).box);
    return coherence.transfers_for(memory, used) * parameter.element_size;
}

long lacking_bytes(const Operation &call, int memory) {
    long bytes = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i) bytes += lacking_bytes(call, i, memory);
    return bytes;
}

long crossing_bytes(const Operation &call) {
    long bytes = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const int crossings = parameter.mode == SPRAT_APPEND ? 1 : reads(parameter.mode) + writes(parameter.mode);
        if (call.arguments[i].has_data()) bytes += crossings * used_layout(call, i).length() * parameter.element_size;
    }
    return bytes;
}

bool returns_to_host(const Operation &call) {
    return call.kernel->check_count > 0 || call.appended ||
           (call.kernel->combine &&
            std::ranges::any_of(call.arguments, [](const Argument &one) { return one.result; }));
}

} // namespace sprat::runtime
