#pragma once

// What placement needs to know of a call: how much it computes, and what data it uses.

#include "energy/whereabouts.h"
#include "runtime/calls/operation.h"

namespace sprat::runtime {

/// A call's length for the time models: its domain's elements, times the turns of those loops in its kernel that follow
/// an extent or a value.
long work_length(Operation &call);

/// Some `elements` of a stream, which lie between two offsets.
energy::Use use_of(const Stream &stream, long first, long last, long elements, bool reads, bool writes);
energy::Use use_of(const Stream &stream, const Layout &layout, bool reads, bool writes);
/// What is only read comes first.
void list_uses(const Operation &call, std::vector<energy::Use> &uses);

/// The elements that a call may use through an argument that has data.
Layout used_layout(const Operation &call, int index);

/// What a call reads of one argument, or of all, that a memory would have to be sent.
long lacking_bytes(const Operation &call, int index, int memory);
long lacking_bytes(const Operation &call, int memory);
/// What a call reads plus what it writes, whichever way that crosses a link.
long crossing_bytes(const Operation &call);

/// Whether the host waits for something that the kernel finds.
bool returns_to_host(const Operation &call);

} // namespace sprat::runtime
