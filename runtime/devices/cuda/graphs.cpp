#include "runtime/devices/cuda/graphs.h"

#include "runtime/error.h"

#include <algorithm>

namespace sprat::runtime::cuda {

Graphs::~Graphs() {
    try {
        const Session::Current current(session_);
        give_up();
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): the context is gone, and they with it
    }
}

// The driver lets an executable that is still running finish.
void Graphs::destroy(const Recording &recording) const {
    if (recording.executable) session_.driver.executable_destroy(recording.executable);
    if (recording.graph) session_.driver.graph_destroy(recording.graph);
}

void Graphs::give_up() {
    for (const auto &[key, recording] : recordings_) destroy(recording);
    recordings_.clear();
    usable_ = false;
}

void Graphs::record(Hash key, Launches launches, bool is_chain) {
    if (recordings_.size() == capacity) {
        const auto oldest =
            std::ranges::min_element(recordings_, {}, [](const auto &kept) { return kept.second.last_use; });
        destroy(oldest->second);
        recordings_.erase(oldest);
    }
    Recording &recording = recordings_[key] = {.launches = {launches.begin(), launches.end()}, .last_use = ++uses_};
    if (!instantiate(recording, is_chain)) give_up();
}

bool Graphs::instantiate(Recording &recording, bool is_chain) {
    const Driver &driver = session_.driver;
    Graph graph = nullptr;
    if (driver.graph_create(&graph, 0) != success) return false;
    recording.graph = graph;
    for (Launch &launch : recording.launches) {
        void *argument = launch.argument.data();
        const KernelNode parameters = launch.command.node(argument);
        const Node *previous = recording.nodes.empty() || !is_chain ? nullptr : &recording.nodes.back();
        Node node = nullptr;
        if (driver.graph_add(&node, graph, previous, previous ? 1 : 0, &parameters) != success) return false;
        recording.nodes.push_back(node);
    }
    Executable executable = nullptr;
    if (driver.graph_instantiate(&executable, graph, 0) != success) return false;
    recording.executable = executable;
    return true;
}

bool Graphs::replay(Hash key, Launches launches) {
    const auto found = recordings_.find(key);
    if (found == recordings_.end()) return false;
    Recording &recording = found->second;
    if (!std::ranges::equal(launches, recording.launches, {}, &Launch::command, &Launch::command)) return false;
    long changed = 0;
    for (std::size_t i = 0; i < launches.size(); ++i) changed += launches[i].argument != recording.launches[i].argument;
    return pays(std::ssize(launches), changed) && launch(recording, launches);
}

bool Graphs::launch_abreast(Launches launches) {
    const Command &first = launches.front().command;
    Hash key = reinterpret_cast<std::uintptr_t>(first.function);
    for (const Hash part :
         {Hash{first.grid[0]}, Hash{first.grid[1]}, Hash{first.grid[2]}, Hash{first.block[0]}, launches.size()})
        key = key * 0x9e3779b97f4a7c15 + part;
    if (usable_ && !has(key)) record(key, launches, false);
    if (!usable_) return false;
    Recording &recording = recordings_.at(key);
    return std::ranges::equal(launches, recording.launches, {}, &Launch::command, &Launch::command) &&
           launch(recording, launches);
}

bool Graphs::launch(Recording &recording, Launches launches) {
    recording.last_use = ++uses_;
    if (update(recording, launches) &&
        session_.driver.executable_launch(recording.executable, session_.queue()) == success)
        return true;
    give_up(); // if the GPU has failed, plain launches will say so
    return false;
}

// Replays that are already queued keep the arguments that they had.
bool Graphs::update(Recording &recording, Launches launches) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
        Launch &kept = recording.launches[i];
        if (kept.argument == launches[i].argument) continue;
        kept.argument = launches[i].argument;
        void *argument = kept.argument.data();
        const KernelNode parameters = kept.command.node(argument);
        if (session_.driver.executable_update(recording.executable, recording.nodes[i], &parameters) != success)
            return false;
    }
    return true;
}

} // namespace sprat::runtime::cuda
