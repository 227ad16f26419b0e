#pragma once

#include "fixture.h"
#include "runtime/devices/cuda/driver.h"

#include <deque>
#include <map>

namespace sprat::test {

/// A CUDA driver whose GPU is as late as it may be: queued work runs only when something waits for it, so a missing
/// wait, by the host or by another queue, gives wrong data. It throws std::logic_error at misuse. Only one exists at a
/// time.
struct FakeCuda {
    FakeCuda();
    ~FakeCuda();

    /// The real CPU and some GPUs, which share the figures below.
    Hardware hardware(const Settings &settings, int gpus = 1);

    /// For a CUDA variant's own work.
    static void queue_work(void *stream, std::function<void()> work);

    // Faults to inject.
    cuda::Result open_result = cuda::success, module_result = cuda::success, wait_result = cuda::success;
    long memory_bytes = 1L << 40;
    int max_pitch = 1 << 30;
    bool refuses_odd_pitches = false, pins = true;
    int refused_launch = 0, refusals = 0; ///< the first, counted from 1, and how many in a row
    bool has_graphs = true, has_peers = true;
    bool wants_wide_graphs = false; ///< with no edges, and no chains
    int refused_graph_call = 0;     ///< counted from 1, among those that make, change or launch graphs
    bool runs_when_polled =
        false; ///< each query of a queue or an event runs one piece of work, and says it is not ready

    /// How long a launch takes, by the width of its blocks.
    std::function<float(unsigned width)> launch_milliseconds = [](unsigned) { return 0.001F; };
    std::vector<unsigned> block_widths; ///< of every plain launch

    // NVML, which is absent until it has a counter.
    std::function<cuda::Result(unsigned long long &count)> millijoules;
    unsigned milliwatts = 0;
    std::string card_name = "0000:3B:00.0"; ///< the one bus id or UUID that it knows
    std::atomic<int> nvml_loads = 0;

    int driver_loads = 0, contexts = 0, module_loads = 0, allocations = 0, copies_on_device = 0;
    long context_pushes = 0, queries = 0, plain_launches = 0;
    long graph_calls = 0, instantiations = 0, graph_launches = 0, node_updates = 0;
    int live_objects = 0; ///< queues, events, modules and allocations
    std::map<cuda::Address, long> device_memory, pinned_memory;
    long queued = 0; ///< in all queues

    struct Line {
        std::deque<std::function<void()>> pending;
        long executed = 0;
        std::map<long, float> milliseconds; ///< that the work at each place takes

        [[nodiscard]] long end() const { return executed + std::ssize(pending); }
    };
    /// A place in a queue.
    struct Mark {
        Line *line = nullptr;
        long place = 0;
    };
    std::deque<Line> lines{1}; ///< the default queue, and then the others
    std::deque<Mark> events;

    struct Launch {
        const SpratKernel *kernel;
        LaunchBlock block;
    };
    /// Graphs and executables by their handles, which are never used twice.
    struct Chain {
        std::vector<cuda::Node> nodes;
        std::vector<Launch> launches;
        const void *origin = nullptr; ///< an executable's graph
    };
    std::map<const void *, Chain> graphs, executables;
    std::deque<char> handles;
};

} // namespace sprat::test
