#include "fake_cuda.h"

#include "runtime/devices/cuda/cuda_device.h"
#include "runtime/error.h"

#include <cstring>
#include <numeric>

namespace sprat::test {
namespace {

using namespace cuda;
using std::size_t;

FakeCuda *fake = nullptr;
thread_local int context_depth = 0;

void require(bool condition, const char *what) {
    if (!condition) throw std::logic_error(std::string("CUDA misuse: ") + what);
}

Result in_context() {
    require(context_depth > 0, "no current context");
    return success;
}

Result count_object(int change) {
    fake->live_objects += change;
    return in_context();
}

FakeCuda::Line &line_of(Queue queue) { return queue ? *reinterpret_cast<FakeCuda::Line *>(queue) : fake->lines[0]; }
FakeCuda::Mark &mark_of(Event event) { return *reinterpret_cast<FakeCuda::Mark *>(event); }
FakeCuda::Mark end_of(Queue queue) { return {&line_of(queue), line_of(queue).end()}; }
bool is_reached(FakeCuda::Mark mark) { return !mark.line || mark.place <= mark.line->executed; }

bool is_idle() {
    return std::ranges::all_of(fake->lines, [](const FakeCuda::Line &line) { return line.pending.empty(); });
}

Result enqueue(Queue queue, std::function<void()> work) {
    line_of(queue).pending.push_back(std::move(work));
    ++fake->queued;
    return in_context();
}

Result run_until(FakeCuda::Mark mark) {
    for (; !is_reached(mark); ++mark.line->executed, mark.line->pending.pop_front()) mark.line->pending.front()();
    in_context();
    return fake->wait_result;
}

Result poll(FakeCuda::Mark mark) {
    if (is_reached(mark)) return in_context();
    if (fake->runs_when_polled) run_until({mark.line, mark.line->executed + 1});
    return not_ready;
}

char *inside(const std::map<Address, long> &blocks, Address address, size_t bytes) {
    auto block = blocks.upper_bound(address);
    require(block != blocks.begin() && (--block, address + bytes <= block->first + block->second), "stray address");
    return reinterpret_cast<char *>(address);
}

char *on_device(Address address, size_t bytes) { return inside(fake->device_memory, address, bytes); }
char *pinned(const void *address, size_t bytes) {
    return fake->pins ? inside(fake->pinned_memory, address_of(address), bytes)
                      : static_cast<char *>(const_cast<void *>(address));
}

Address allocate_in(std::map<Address, long> &blocks, size_t bytes) {
    void *data = std::memset(std::malloc(bytes), 0x5a, bytes);
    blocks[address_of(data)] = static_cast<long>(bytes);
    count_object(1);
    return address_of(data);
}

Result free_in(std::map<Address, long> &blocks, Address address) {
    for (FakeCuda::Line &line : fake->lines) run_until({&line, line.end()});
    require(blocks.erase(address) == 1, "freed twice");
    std::free(reinterpret_cast<void *>(address));
    return count_object(-1);
}

Result enqueue_copy(void *to, const void *from, size_t bytes, Queue queue) {
    return enqueue(queue, [=] { std::memcpy(to, from, bytes); });
}

Result enqueue_copy_2d(const Copy2d &copy, Queue queue) {
    const auto start = [&](const Copy2d::End &end) {
        require(end.pitch >= copy.row_bytes && end.pitch <= static_cast<size_t>(fake->max_pitch), "bad pitch");
        const size_t span = (copy.rows - 1) * end.pitch + copy.row_bytes;
        return end.side == Side::Host ? pinned(end.host, span) : on_device(end.device, span);
    };
    fake->copies_on_device += copy.from.side == copy.to.side;
    return enqueue(queue, [copy, to = start(copy.to), from = start(copy.from)] {
        for (size_t row = 0; row < copy.rows; ++row)
            std::memcpy(to + row * copy.to.pitch, from + row * copy.from.pitch, copy.row_bytes);
    });
}

template <class T> Result set_2d(Address address, size_t pitch, T value, size_t width, size_t rows, Queue queue) {
    require(address % sizeof(T) == 0 && pitch % sizeof(T) == 0, "misaligned fill");
    return enqueue(queue, [=, to = on_device(address, (rows - 1) * pitch + width * sizeof(T))] {
        for (size_t row = 0; row < rows; ++row) std::fill_n(reinterpret_cast<T *>(to + row * pitch), width, value);
    });
}

template <class T> Result set(Address address, T value, size_t count, Queue queue) {
    return set_2d(address, 0, value, count, 1, queue);
}

FakeCuda::Launch copy_launch(const KernelNode &node) {
    require(node.function && node.arguments && !node.extra && !node.kernel && !node.context, "bad launch");
    require(std::ranges::min(node.grid) > 0 && std::ranges::min(node.block) > 0, "empty launch");
    FakeCuda::Launch copy{reinterpret_cast<const SpratKernel *>(node.function), {}};
    copy.block.resize(copy.kernel->launch_size);
    std::memcpy(copy.block.data(), node.arguments[0], copy.kernel->launch_size);
    return copy;
}

Result enqueue_launch(FakeCuda::Launch launch, Queue queue) {
    return enqueue(queue, [launch = std::move(launch)]() mutable {
        launch.kernel->cpu[0](launch.block.data(), 0, tile_count(launch.block.domain()));
    });
}

Result launch(Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z,
              unsigned shared_bytes, Queue queue, void **arguments, void **extra) {
    if (--fake->refused_launch <= 0 && fake->refused_launch > -fake->refusals) return out_of_memory;
    ++fake->plain_launches;
    fake->block_widths.push_back(x);
    line_of(queue).milliseconds[line_of(queue).end()] = fake->launch_milliseconds(x);
    return enqueue_launch(copy_launch({function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, arguments, extra}),
                          queue);
}

template <class Handle> Handle new_handle() { return reinterpret_cast<Handle>(&fake->handles.emplace_back()); }

FakeCuda::Chain &chain_of(std::map<const void *, FakeCuda::Chain> &chains, const void *handle) {
    require(chains.contains(handle), "no such graph");
    return chains[handle];
}

Result destroy_in(std::map<const void *, FakeCuda::Chain> &chains, const void *handle) {
    require(chains.erase(handle) == 1, "no such graph");
    return count_object(-1);
}

bool refuses_graph_call() {
    in_context();
    return ++fake->graph_calls == fake->refused_graph_call;
}

void add_graphs(Driver &driver) {
    driver.graph_create = [](Graph *graph, unsigned flags) {
        require(flags == 0, "graph flags");
        if (refuses_graph_call()) return out_of_memory;
        *graph = new_handle<Graph>();
        fake->graphs[*graph] = {};
        return count_object(1);
    };
    driver.graph_add = [](cuda::Node *node, Graph graph, const cuda::Node *after, size_t count,
                          const KernelNode *parameters) {
        FakeCuda::Chain &chain = chain_of(fake->graphs, graph);
        const bool follows = count == 1 && !chain.nodes.empty() && *after == chain.nodes.back();
        require(chain.nodes.empty() || fake->wants_wide_graphs ? count == 0 : follows, "nodes may overlap");
        if (refuses_graph_call()) return invalid_value;
        chain.nodes.push_back(*node = new_handle<cuda::Node>());
        chain.launches.push_back(copy_launch(*parameters));
        return success;
    };
    driver.graph_instantiate = [](Executable *executable, Graph graph, unsigned long long) {
        if (refuses_graph_call()) return out_of_memory;
        *executable = new_handle<Executable>();
        FakeCuda::Chain &chain = fake->executables[*executable];
        chain = chain_of(fake->graphs, graph);
        chain.origin = graph;
        return ++fake->instantiations, count_object(1);
    };
    driver.executable_update = [](Executable executable, cuda::Node node, const KernelNode *parameters) {
        FakeCuda::Chain &chain = chain_of(fake->executables, executable);
        const auto found = std::ranges::find(chain.nodes, node);
        require(found != chain.nodes.end() && fake->graphs.contains(chain.origin), "no such node");
        if (refuses_graph_call()) return invalid_value;
        chain.launches[found - chain.nodes.begin()] = copy_launch(*parameters);
        return ++fake->node_updates, success;
    };
    driver.executable_launch = [](Executable executable, Queue queue) {
        if (refuses_graph_call()) return out_of_memory;
        for (const auto &launch : chain_of(fake->executables, executable).launches) enqueue_launch(launch, queue);
        return ++fake->graph_launches, success;
    };
    driver.graph_destroy = [](Graph graph) { return destroy_in(fake->graphs, graph); };
    driver.executable_destroy = [](Executable executable) { return destroy_in(fake->executables, executable); };
}

void add_devices(Driver &driver) {
    driver.error_name = [](Result, const char **name) { return *name = "CUDA_ERROR_FAKE", success; };
    driver.error_text = [](Result, const char **words) { return *words = "an injected fault", success; };
    driver.device_get = [](int *device, int ordinal) { return *device = ordinal, success; };
    driver.device_name = [](char *name, int size, int) { return std::strncpy(name, "Fake", size), success; };
    driver.device_uuid = [](Uuid *uuid, int) { return std::iota(uuid->bytes, uuid->bytes + 16, 0xa0), success; };
    driver.device_bus_id = [](char *id, int size, int) { return std::strncpy(id, "0000:3B:00.0", size), success; };
    driver.device_memory = [](size_t *bytes, int) { return *bytes = fake->memory_bytes, success; };
    driver.device_attribute = [](int *value, int which, int) {
        return *value = which == attribute_max_pitch ? fake->max_pitch : which == attribute_major ? 9 : 0, success;
    };
    driver.context_retain = [](Context *, int) { return fake->contexts += !fake->open_result, fake->open_result; };
    driver.context_release = [](int) { return --fake->contexts, success; };
    driver.device_reaches = [](int *can, int, int) { return *can = fake->has_peers, success; };
    driver.context_reach = [](Context, unsigned) { return in_context(); };
    driver.context_push = [](Context) { return ++fake->context_pushes, ++context_depth, success; };
    driver.context_pop = [](Context *) { return --context_depth, success; };
    driver.module_load = [](Module *module, const void *image) {
        ++fake->module_loads;
        *module = static_cast<Module>(const_cast<void *>(image));
        return fake->module_result ? fake->module_result : count_object(1);
    };
    driver.module_unload = [](Module) {
        require(fake->graphs.empty() && fake->executables.empty() && is_idle(), "its code is in use");
        return count_object(-1);
    };
    driver.module_function = [](Function *function, Module module, const char *) {
        return *function = reinterpret_cast<Function>(module), in_context();
    };
    driver.function_set = [](Function, int, int) { return in_context(); };
    driver.launch = launch;
}

void add_waits(Driver &driver) {
    driver.queue_create = [](Queue *queue, unsigned) {
        return *queue = reinterpret_cast<Queue>(&fake->lines.emplace_back()), count_object(1);
    };
    driver.queue_destroy = [](Queue) { return count_object(-1); };
    driver.queue_query = [](Queue queue) { return ++fake->queries, poll(end_of(queue)); };
    driver.queue_wait = [](Queue queue) { return run_until(end_of(queue)); };
    driver.queue_follow = [](Queue queue, Event event, unsigned) {
        return enqueue(queue, [mark = mark_of(event)] { run_until(mark); });
    };
    driver.event_create = [](Event *event, unsigned) {
        return *event = reinterpret_cast<Event>(&fake->events.emplace_back()), count_object(1);
    };
    driver.event_destroy = [](Event) { return count_object(-1); };
    driver.event_record = [](Event event, Queue queue) { return mark_of(event) = end_of(queue), in_context(); };
    driver.event_query = [](Event event) { return poll(mark_of(event)); };
    driver.event_wait = [](Event event) { return run_until(mark_of(event)); };
    driver.event_milliseconds = [](float *time, Event start, Event stop) {
        const auto [line, end] = mark_of(stop);
        *time = 0;
        for (long place = mark_of(start).place; place < end; ++place) *time += line->milliseconds[place];
        return is_reached({line, end}) ? in_context() : not_ready;
    };
}

void add_memory(Driver &driver) {
    driver.allocate = [](Address *address, size_t bytes) {
        long used = static_cast<long>(bytes);
        for (const auto &block : fake->device_memory) used += block.second;
        if (used > fake->memory_bytes) return out_of_memory;
        return ++fake->allocations, *address = allocate_in(fake->device_memory, bytes), success;
    };
    driver.free = [](Address address) { return free_in(fake->device_memory, address); };
    driver.pinned_allocate = [](void **data, size_t bytes, unsigned) {
        if (!fake->pins) return out_of_memory;
        return *data = reinterpret_cast<void *>(allocate_in(fake->pinned_memory, bytes)), success;
    };
    driver.pinned_free = [](void *data) { return free_in(fake->pinned_memory, address_of(data)); };
    driver.upload = [](Address to, const void *from, size_t n, Queue queue) {
        return enqueue_copy(on_device(to, n), pinned(from, n), n, queue);
    };
    driver.download = [](void *to, Address from, size_t n, Queue queue) {
        return enqueue_copy(pinned(to, n), on_device(from, n), n, queue);
    };
    driver.copy = [](Address to, Address from, size_t n, Queue queue) {
        return ++fake->copies_on_device, enqueue_copy(on_device(to, n), on_device(from, n), n, queue);
    };
    driver.copy_2d = [](const Copy2d *copy, Queue queue) {
        const bool refused = fake->refuses_odd_pitches && copy->from.side == copy->to.side && copy->to.pitch % 512 != 0;
        return refused ? invalid_value : enqueue_copy_2d(*copy, queue);
    };
    driver.copy_2d_unaligned = [](const Copy2d *copy) {
        require(fake->lines[1].pending.empty(), "the default queue does not wait for a non-blocking one");
        return enqueue_copy_2d(*copy, nullptr);
    };
    driver.set_8 = set<unsigned char>;
    driver.set_32 = set<unsigned>;
    driver.set_2d_8 = set_2d<unsigned char>;
    driver.set_2d_32 = set_2d<unsigned>;
}

const Driver &load() {
    static Driver driver;
    add_devices(driver);
    add_waits(driver);
    add_memory(driver);
    add_graphs(driver);
    if (!fake->has_graphs) driver.graph_add = nullptr;
    ++fake->driver_loads;
    return driver;
}

Result find_card(const char *name, Card *card) {
    constexpr Result not_found = 6;
    *card = reinterpret_cast<Card>(fake);
    return name == fake->card_name ? success : not_found;
}

const Nvml &load_nvml() {
    ++fake->nvml_loads;
    if (!fake->millijoules) fail("cannot load NVML");
    static const Nvml nvml{.card_by_uuid = find_card,
                           .card_by_bus_id = find_card,
                           .millijoules = [](Card, unsigned long long *count) { return fake->millijoules(*count); },
                           .milliwatts = [](Card, unsigned *power) { return *power = fake->milliwatts, success; }};
    return nvml;
}

} // namespace

FakeCuda::FakeCuda() { fake = this; }

/// What a faulty GPU could not free goes with it.
FakeCuda::~FakeCuda() {
    for (const auto &[address, bytes] : device_memory) std::free(reinterpret_cast<void *>(address));
    fake = nullptr;
}

void FakeCuda::queue_work(void *stream, std::function<void()> work) {
    FakeCuda::Line &line = line_of(static_cast<Queue>(stream));
    line.milliseconds[line.end()] = 1;
    enqueue(static_cast<Queue>(stream), std::move(work));
}

Hardware FakeCuda::hardware(const Settings &settings, int gpus) {
    Hardware hardware = cpu_only(settings);
    for (int gpu = 0; gpu < gpus; ++gpu)
        hardware.devices.push_back(make_cuda_device(load, load_nvml, gpu, *hardware.devices[0]));
    hardware.why_no_gpu.clear();
    return hardware;
}

} // namespace sprat::test
