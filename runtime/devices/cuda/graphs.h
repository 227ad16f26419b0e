#pragma once

#include "runtime/devices/cuda/launch.h"

#include <span>
#include <unordered_map>

namespace sprat::runtime::cuda {

using Launches = std::span<const Launch>;

/// Sequences of launches, kept as CUDA graphs. If the driver refuses anything, all are dropped and no more are made.
/// The context must be current.
class Graphs {
public:
    static constexpr std::size_t capacity = 256;

    explicit Graphs(const Session &session) : session_(session), usable_(session.driver.has_graphs()) {}
    Graphs(const Graphs &) = delete;
    Graphs &operator=(const Graphs &) = delete;
    ~Graphs();

    /// Changing a node's argument is taken to cost nearly as much as a launch.
    static constexpr bool pays(long launches, long changed) { return 2 * changed <= launches; }

    [[nodiscard]] bool usable() const { return usable_; }
    [[nodiscard]] bool has(Hash key) const { return recordings_.contains(key); }

    /// Adds one under a new key, if need be in place of the one that has gone unused for longest.
    void record(Hash key, Launches launches, bool is_chain = true);

    /// Makes all of these launches through the graph under `key`, or returns false and makes none.
    bool replay(Hash key, Launches launches);

    /// Makes independent launches as one graph with no edges, so that they run at once; or returns false and makes
    /// none.
    bool launch_abreast(Launches launches);

private:
    struct Recording {
        Graph graph = nullptr; ///< kept because its nodes name those of the executable
        Executable executable = nullptr;
        std::vector<Node> nodes;
        std::vector<Launch> launches; ///< as the executable has them now
        long last_use = 0;
    };

    bool instantiate(Recording &recording, bool is_chain);
    bool launch(Recording &recording, Launches launches);
    bool update(Recording &recording, Launches launches);
    void destroy(const Recording &recording) const;
    void give_up();

    const Session &session_;
    bool usable_;
    long uses_ = 0;
    std::unordered_map<Hash, Recording> recordings_;
};

} // namespace sprat::runtime::cuda
