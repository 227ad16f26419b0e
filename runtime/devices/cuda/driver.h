#pragma once

// The little of the CUDA driver's interface that is used, declared here so that building needs no toolkit.

#include <array>
#include <cstddef>
#include <functional>

namespace sprat::runtime::cuda {

using Result = int;
using Address = unsigned long long;
using Context = struct OpaqueContext *;
using Module = struct OpaqueModule *;
using Function = struct OpaqueFunction *;
using Queue = struct OpaqueQueue *; // CUDA's "stream"
using Event = struct OpaqueEvent *;
using Graph = struct OpaqueGraph *;
using Node = struct OpaqueNode *;
using Executable = struct OpaqueExecutable *; // an instantiated graph

constexpr Result success = 0, invalid_value = 1, out_of_memory = 2, not_ready = 600, out_of_resources = 701,
                 peer_enabled = 704;
constexpr unsigned queue_non_blocking = 1;
constexpr unsigned event_blocking = 1, event_untimed = 2;
constexpr unsigned pinned_device_mapped = 2;
constexpr int attribute_max_pitch = 11, attribute_major = 75, attribute_minor = 76;
constexpr int function_shared_bytes = 8; // the most that a launch may ask for

enum class Side : unsigned { Host = 1, Device = 2 };

/// CUuuid.
struct Uuid {
    unsigned char bytes[16];
};

/// CUDA_MEMCPY2D.
struct Copy2d {
    struct End {
        std::size_t x = 0, y = 0;
        Side side = Side::Device;
        const void *host = nullptr;
        Address device = 0;
        void *array = nullptr;
        std::size_t pitch = 0;
    };
    End from, to;
    std::size_t row_bytes, rows;
};

/// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelNode {
    Function function = nullptr;
    std::array<unsigned, 3> grid{}, block{};
    unsigned shared_bytes = 0;
    void **arguments = nullptr, **extra = nullptr;
    void *kernel = nullptr;
    Context context = nullptr;
};

inline Address address_of(const void *pointer) { return reinterpret_cast<Address>(pointer); }

// Member, symbol and parameters. A symbol without _v2, where there is one with it, is the 32-bit interface.
#define SPRAT_CUDA_FUNCTIONS(F)                                                                                        \
    F(init, cuInit, unsigned)                                                                                          \
    F(error_name, cuGetErrorName, Result, const char **)                                                               \
    F(error_text, cuGetErrorString, Result, const char **)                                                             \
    F(device_get, cuDeviceGet, int *, int)                                                                             \
    F(device_name, cuDeviceGetName, char *, int, int)                                                                  \
    F(device_uuid, cuDeviceGetUuid, Uuid *, int)                                                                       \
    F(device_bus_id, cuDeviceGetPCIBusId, char *, int, int)                                                            \
    F(device_memory, cuDeviceTotalMem_v2, std::size_t *, int)                                                          \
    F(device_attribute, cuDeviceGetAttribute, int *, int, int)                                                         \
    F(context_retain, cuDevicePrimaryCtxRetain, Context *, int)                                                        \
    F(context_release, cuDevicePrimaryCtxRelease_v2, int)                                                              \
    F(context_push, cuCtxPushCurrent_v2, Context)                                                                      \
    F(context_pop, cuCtxPopCurrent_v2, Context *)                                                                      \
    F(device_reaches, cuDeviceCanAccessPeer, int *, int, int)                                                          \
    F(context_reach, cuCtxEnablePeerAccess, Context, unsigned)                                                         \
    F(queue_create, cuStreamCreate, Queue *, unsigned)                                                                 \
    F(queue_destroy, cuStreamDestroy_v2, Queue)                                                                        \
    F(queue_query, cuStreamQuery, Queue)                                                                               \
    F(queue_wait, cuStreamSynchronize, Queue)                                                                          \
    F(queue_follow, cuStreamWaitEvent, Queue, Event, unsigned)                                                         \
    F(event_create, cuEventCreate, Event *, unsigned)                                                                  \
    F(event_destroy, cuEventDestroy_v2, Event)                                                                         \
    F(event_record, cuEventRecord, Event, Queue)                                                                       \
    F(event_query, cuEventQuery, Event)                                                                                \
    F(event_wait, cuEventSynchronize, Event)                                                                           \
    F(event_milliseconds, cuEventElapsedTime, float *, Event, Event)                                                   \
    F(module_load, cuModuleLoadData, Module *, const void *)                                                           \
    F(module_unload, cuModuleUnload, Module)                                                                           \
    F(module_function, cuModuleGetFunction, Function *, Module, const char *)                                          \
    F(function_set, cuFuncSetAttribute, Function, int, int)                                                            \
    F(launch, cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Queue,   \
      void **, void **)                                                                                                \
    F(allocate, cuMemAlloc_v2, Address *, std::size_t)                                                                 \
    F(free, cuMemFree_v2, Address)                                                                                     \
    F(pinned_allocate, cuMemHostAlloc, void **, std::size_t, unsigned)                                                 \
    F(pinned_free, cuMemFreeHost, void *)                                                                              \
    F(upload, cuMemcpyHtoDAsync_v2, Address, const void *, std::size_t, Queue)                                         \
    F(download, cuMemcpyDtoHAsync_v2, void *, Address, std::size_t, Queue)                                             \
    F(copy, cuMemcpyDtoDAsync_v2, Address, Address, std::size_t, Queue)                                                \
    F(copy_2d, cuMemcpy2DAsync_v2, const Copy2d *, Queue)                                                              \
    F(copy_2d_unaligned, cuMemcpy2DUnaligned_v2, const Copy2d *)                                                       \
    F(set_8, cuMemsetD8Async, Address, unsigned char, std::size_t, Queue)                                              \
    F(set_32, cuMemsetD32Async, Address, unsigned, std::size_t, Queue)                                                 \
    F(set_2d_8, cuMemsetD2D8Async, Address, std::size_t, unsigned char, std::size_t, std::size_t, Queue)               \
    F(set_2d_32, cuMemsetD2D32Async, Address, std::size_t, unsigned, std::size_t, std::size_t, Queue)

// These are null in a driver older than CUDA 12.
#define SPRAT_CUDA_GRAPH_FUNCTIONS(F)                                                                                  \
    F(graph_create, cuGraphCreate, Graph *, unsigned)                                                                  \
    F(graph_destroy, cuGraphDestroy, Graph)                                                                            \
    F(graph_add, cuGraphAddKernelNode_v2, Node *, Graph, const Node *, std::size_t, const KernelNode *)                \
    F(graph_instantiate, cuGraphInstantiateWithFlags, Executable *, Graph, unsigned long long)                         \
    F(executable_update, cuGraphExecKernelNodeSetParams_v2, Executable, Node, const KernelNode *)                      \
    F(executable_launch, cuGraphLaunch, Executable, Queue)                                                             \
    F(executable_destroy, cuGraphExecDestroy, Executable)

struct Driver {
#define SPRAT_CUDA_MEMBER(member, symbol, ...) Result (*member)(__VA_ARGS__) = nullptr;
    SPRAT_CUDA_FUNCTIONS(SPRAT_CUDA_MEMBER)
    SPRAT_CUDA_GRAPH_FUNCTIONS(SPRAT_CUDA_MEMBER)
#undef SPRAT_CUDA_MEMBER

    [[nodiscard]] bool has_graphs() const;

    /// Throws an Error that says what could not be done, and why.
    void check(Result result, const char *action) const {
        if (result != success) fail_to(action, result);
    }
    [[noreturn]] void fail_to(const char *action, Result result) const;
};

/// Gives a started driver, or throws Error.
using DriverSource = std::function<const Driver &()>;

/// Loads and starts libcuda.so.1 the first time.
const Driver &system_driver();

} // namespace sprat::runtime::cuda
