#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace sprat::grammar {

enum class StreamCall : std::uint8_t {
    Read,
    Write,
    Get,
    Set,
    Fill,
    Copy,
    View,
    Slice,
    Reshape,
    Alloc,
    Wrap,
    Free,
    Rank,
    Extent,
    Length,
    Sync,
    Sort,
    Declare ///< What `stream<T> a(n)` does; it has no name to be called by
};

struct StreamCallForm {
    StreamCall call;
    std::string_view name;
    std::string_view arguments; ///< As the manual writes them
    unsigned fixed;             ///< How many it always has, not counting a type
    unsigned per_dimension;     ///< How many more it has for each dimension
    bool has_value;
    unsigned optional = 0; ///< How many more it may have

    bool takes_type() const { return call == StreamCall::Alloc || call == StreamCall::Wrap; }
};

inline constexpr unsigned max_rank = 4;

inline constexpr std::array<StreamCallForm, 17> stream_calls = {{
    {StreamCall::Read, "streamRead", "stream, pointer", 2, 0, false},
    {StreamCall::Write, "streamWrite", "stream, pointer", 2, 0, false},
    {StreamCall::Get, "streamGet", "stream, index, ...", 1, 1, true},
    {StreamCall::Set, "streamSet", "stream, index, ..., value", 2, 1, false},
    {StreamCall::Fill, "streamFill", "stream, value", 2, 0, false},
    {StreamCall::Copy, "streamCopy", "to, from", 2, 0, false},
    {StreamCall::View, "streamView", "stream, start, count, ...", 1, 2, true},
    {StreamCall::Slice, "streamSlice", "stream, index", 2, 0, true},
    {StreamCall::Reshape, "streamReshape", "stream, extent, ...", 1, 1, true},
    {StreamCall::Alloc, "streamAlloc", "type, extent, ...", 0, 1, true},
    {StreamCall::Wrap, "streamWrap", "type, pointer, extent, ...", 1, 1, true},
    {StreamCall::Free, "streamFree", "stream", 1, 0, false},
    {StreamCall::Rank, "streamRank", "stream", 1, 0, true},
    {StreamCall::Extent, "streamExtent", "stream, dimension", 2, 0, true},
    {StreamCall::Length, "streamLength", "stream", 1, 0, true},
    {StreamCall::Sync, "streamSync", "", 0, 0, false},
    {StreamCall::Sort, "streamSort", "keys) or streamSort(keys, values", 1, 0, false, 1},
}};

/// Null if this is not the name of a stream call.
inline const StreamCallForm *find_stream_call(std::string_view name) {
    const auto *found = std::ranges::find(stream_calls, name, &StreamCallForm::name);
    return found == stream_calls.end() ? nullptr : found;
}

} // namespace sprat::grammar
