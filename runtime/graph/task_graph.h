#pragma once

#include "runtime/accounts/ledger.h"
#include "runtime/calls/operation.h"
#include "runtime/graph/box_map.h"
#include "runtime/streams/region.h"

#include <list>

namespace sprat::runtime {

/// What an operation does to one of its arguments.
struct Touch {
    View view;
    bool writes = false;
    bool ends = false; ///< it releases the stream, and so conflicts even with a use of its shape alone

    [[nodiscard]] bool conflicts_with(const Touch &earlier) const;
};

void list_touches(const Operation &operation, std::vector<Touch> &touches);

/// Where and how a call is to run.
struct Assignment {
    int device = host;
    Company company = Company::OnLane;
    std::optional<Seconds> time; ///< nothing if this run is to find that out
};

/// An operation that has left the window, and has not yet ended.
struct Node {
    Operation operation;
    long order = 0;
    Seconds rank; ///< of the longest path from its start to the end of the graph
    Assignment assignment;
    bool is_prefetched = false;
    bool lacked_room = false; ///< on a GPU

    /// Whether it should have its turn later than the other.
    [[nodiscard]] bool yields_to(const Node &other) const {
        return rank != other.rank ? rank < other.rank : order > other.order;
    }

private:
    friend class TaskGraph;

    std::vector<std::pair<Stream *, Box>> uses_;
    std::vector<Node *> successors_;
    int predecessors_ = 0;
    std::list<Node>::iterator place_;
};

/// Which operations must wait for which. Conflicts are judged by boxes of the streams' grids, as coherence is, so that
/// moving the data of a node that is ready never disturbs one that is running.
class TaskGraph {
public:
    static constexpr long capacity = 8192;

    [[nodiscard]] long size() const { return std::ssize(nodes_); }
    [[nodiscard]] std::list<Node> &nodes() { return nodes_; }

    /// Returns whether it need not wait for the one before it.
    bool add(const Operation &operation);
    /// Its operation stays as it is until the next `add`.
    void finish(Node &node);
    void clear();

    /// Those that wait for nothing, and that the caller has yet to take.
    std::vector<Node *> ready;

    /// Sets each node's rank from the time that `weigh` gives it.
    void rank(const std::function<Seconds(Node &)> &weigh);

private:
    /// The latest uses of one box.
    struct Cell {
        Node *writer = nullptr;
        std::vector<Node *> readers;
        Region overwritten; ///< since then
    };

    static void connect(Node *earlier, Node &later);
    void wait_for_conflicts(Node &node, const Touch &touch, const Box &box);
    void record(Node &node, const Touch &touch, const Box &box);

    std::list<Node> nodes_, spare_;
    std::unordered_map<const Stream *, BoxMap<Cell>> cells_;
    std::vector<Touch> touches_;
    long added_ = 0;
};

} // namespace sprat::runtime
