#include "runtime/graph/task_graph.h"

#include "runtime/placement/work.h"
#include "runtime/streams/storage.h"

#include <ranges>

namespace sprat::runtime {

bool Touch::conflicts_with(const Touch &earlier) const {
    if (view.stream != earlier.view.stream) return false;
    return ends || ((writes || earlier.writes) && view.has_data() && earlier.view.has_data() &&
                    overlap(view.layout, earlier.view.layout));
}

void list_touches(const Operation &operation, std::vector<Touch> &touches) {
    touches.clear();
    for (int i = 0; i < std::ssize(operation.arguments); ++i) {
        const Argument &argument = operation.arguments[i];
        if (!argument.stream) continue;
        if (operation.kind != Operation::Kind::Call) {
            touches.push_back({argument, i == 0, operation.kind == Operation::Kind::Release});
            continue;
        }
        const SpratParameter &parameter = operation.kernel->parameters[i];
        const bool uses_data = argument.has_data() && parameter.element_size > 0;
        touches.push_back(
            {{argument.stream, uses_data ? used_layout(operation, i) : Layout()}, writes(parameter.mode)});
    }
}

bool TaskGraph::add(const Operation &operation) {
    if (spare_.empty()) spare_.emplace_back();
    Node *previous = nodes_.empty() ? nullptr : &nodes_.back();
    nodes_.splice(nodes_.end(), spare_, spare_.begin());
    Node &node = nodes_.back();
    node.place_ = std::prev(nodes_.end());
    node.operation = operation;
    node.order = added_++;
    node.rank = {};
    node.is_prefetched = node.lacked_room = false;

    list_touches(operation, touches_);
    for (const Touch &touch : touches_) {
        const Box box = touch.view.has_data() ? Storage::footprint(touch.view).box : Box();
        node.uses_.emplace_back(touch.view.stream, box);
        ++touch.view.stream->grid_users;
        wait_for_conflicts(node, touch, box);
    }
    for (std::size_t i = 0; i < touches_.size(); ++i) record(node, touches_[i], node.uses_[i].second);
    if (node.predecessors_ == 0) ready.push_back(&node);
    return !previous || previous->successors_.empty() || previous->successors_.back() != &node;
}

void TaskGraph::connect(Node *earlier, Node &later) {
    if (!earlier || (!earlier->successors_.empty() && earlier->successors_.back() == &later)) return;
    earlier->successors_.push_back(&later);
    ++later.predecessors_;
}

void TaskGraph::wait_for_conflicts(Node &node, const Touch &touch, const Box &box) {
    const auto wait_for = [&](const Cell &cell) {
        connect(cell.writer, node);
        if (!touch.writes) return;
        for (Node *reader : cell.readers) connect(reader, node);
    };
    BoxMap<Cell> &cells = cells_[touch.view.stream];
    if (touch.ends) return cells.visit_all(wait_for);
    cells.visit_meeting(box, [&](const Box &, const Cell &cell) {
        wait_for(cell);
        return false;
    });
}

/// Whatever conflicts with a use that later writes cover conflicts with one of them too, so that use can be forgotten.
void TaskGraph::record(Node &node, const Touch &touch, const Box &box) {
    BoxMap<Cell> &cells = cells_[touch.view.stream];
    if (touch.writes && !box.empty()) {
        cells.visit_meeting(box, [&](const Box &used, Cell &cell) {
            const Box common = intersection(used, box);
            if (common == used) return true;
            cell.overwritten.add(common);
            return cell.overwritten.is(used);
        });
        cells.add(box).writer = &node;
        return;
    }
    Cell *intact = nullptr;
    cells.visit_at(box, [&](Cell &cell) {
        if (cell.overwritten.empty()) intact = &cell;
        return false;
    });
    (intact ? *intact : cells.add(box)).readers.push_back(&node);
}

void TaskGraph::finish(Node &node) {
    for (const auto &[stream, box] : node.uses_) {
        if (--stream->grid_users == 0) {
            cells_.erase(stream);
            continue;
        }
        cells_[stream].visit_at(box, [&](Cell &cell) {
            if (cell.writer == &node) cell.writer = nullptr;
            std::erase(cell.readers, &node);
            return !cell.writer && cell.readers.empty();
        });
    }
    for (Node *successor : node.successors_)
        if (--successor->predecessors_ == 0) ready.push_back(successor);
    node.uses_.clear();
    node.successors_.clear();
    spare_.splice(spare_.begin(), nodes_, node.place_);
}

void TaskGraph::clear() {
    for (const Node &node : nodes_)
        for (const auto &[stream, box] : node.uses_) stream->grid_users = 0;
    nodes_.clear();
    cells_.clear();
    ready.clear();
}

void TaskGraph::rank(const std::function<Seconds(Node &)> &weigh) {
    for (Node &node : nodes_ | std::views::reverse) {
        Seconds after;
        for (const Node *successor : node.successors_) after = std::max(after, successor->rank);
        node.rank = weigh(node) + after;
    }
}

} // namespace sprat::runtime
