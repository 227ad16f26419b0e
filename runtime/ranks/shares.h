#pragma once

#include "runtime/calls/engine.h"
#include "runtime/ranks/ownership.h"
#include "runtime/ranks/peers.h"

namespace sprat::runtime {

/// A stream of this rank alone, which ends with its last owner.
using LocalStream = std::shared_ptr<Stream>;

/// Elements of a view that this rank has in a local stream. `view` has that view's shape, and puts `range` there; its
/// other positions may lie outside the stream.
struct Holding {
    View view;
    Range range;
};

/// What this rank keeps of one of the program's streams, which itself has no data.
struct Share {
    /// A copy of a view that every rank needs whole. It lasts until the stream is written.
    struct Replica {
        Layout of;
        LocalStream copy; ///< null on a rank that holds all of it anyway
    };

    long serial = 0; ///< the same on all ranks
    Ownership ownership;
    long first = 0; ///< the offset of this rank's first element
    LocalStream own;
    std::deque<Replica> replicas;
    bool is_written = false;

    void note_written() { replicas.clear(), is_written = true; }
};

/// This rank's parts of the program's streams. The engine sees them as ordinary streams, so their data moves between
/// the rank's own processors as any does.
class Shares {
public:
    Shares(Engine &engine, Machine &machine, StreamTable &streams, const Peers &peers)
        : engine_(engine), machine_(machine), streams_(streams), peers_(peers) {}

    Share &of(const Stream &stream);
    void release(const Stream &stream) { shares_.erase(&stream); }
    /// This rank's elements of a view.
    Holding own(const View &view);
    /// It starts as zeros, and has elements like those of `like`.
    LocalStream temporary(const Stream &like, const Axes &extent, int rank);

    // These take the part of `range` that the holdings have. Bytes are dense, and start at `range.first`.
    void pack(const Holding &from, Range range, std::byte *bytes);
    void unpack(const Holding &to, Range range, const std::byte *bytes);
    void copy(const Holding &to, const Holding &from);
    void fill(const Holding &to, const void *element);

private:
    LocalStream make(const Stream &like, const Layout &layout, std::byte *borrowed);
    void run(Operation::Kind kind, const char *name, std::initializer_list<View> views);

    Engine &engine_;
    Machine &machine_;
    StreamTable &streams_;
    const Peers &peers_;
    Operation operation_;
    long made_ = 0;
    std::unordered_map<const Stream *, Share> shares_;
};

/// All of a local stream.
View whole_of(Stream &stream);
/// `range` of a view of shape `like`, kept in a dense stream from that's element `start`.
Holding holding_in(Stream &stream, const Layout &like, Range range, long start = 0);

} // namespace sprat::runtime
