#pragma once

#include "runtime/calls/tiling.h"
#include "runtime/streams/stream.h"

#include <pthread.h>

namespace sprat::runtime {

/// The bytes of a launch. Its memory is kept from one use to the next.
class LaunchBlock {
public:
    void resize(long bytes) {
        if (std::ssize(words_) * SPRAT_LAUNCH_ALIGNMENT < bytes)
            words_.resize(divide_up(bytes, SPRAT_LAUNCH_ALIGNMENT));
    }
    std::byte *data() { return words_.data()->bytes; }
    template <class T> T &at(long offset) { return *reinterpret_cast<T *>(data() + offset); }
    SpratDomain &domain() { return at<SpratDomain>(0); }

private:
    struct alignas(SPRAT_LAUNCH_ALIGNMENT) Word {
        std::byte bytes[SPRAT_LAUNCH_ALIGNMENT];
    };
    std::vector<Word> words_;
};

inline std::span<const SpratParameter> parameters_of(const SpratKernel &kernel) {
    return {kernel.parameters, static_cast<std::size_t>(kernel.parameter_count)};
}

/// What a kernel does to an argument. Fusion, chains and transfers all rest on this, so a new mode must state its own.
struct ModeTraits {
    bool spans_domain, reads, writes;
};

constexpr ModeTraits traits_of(SpratMode mode) {
    switch (mode) {
    case SPRAT_VALUE:
    case SPRAT_GATHER: return {false, true, false};
    case SPRAT_IN: return {true, true, false};
    case SPRAT_OUT:
    case SPRAT_SCAN: return {true, false, true};
    case SPRAT_INOUT: return {true, true, true};
    case SPRAT_REDUCE: return {false, false, true};
    case SPRAT_SCATTER:
    case SPRAT_APPEND: return {false, true, true}; // what they do not write is kept
    }
    __builtin_unreachable();
}

constexpr bool spans_domain(SpratMode mode) { return traits_of(mode).spans_domain; }
constexpr bool reads(SpratMode mode) { return traits_of(mode).reads; }
constexpr bool writes(SpratMode mode) { return traits_of(mode).writes; }

/// Of its operand in a launch; for a value, without the value's own.
constexpr long operand_bytes(SpratMode mode) {
    switch (mode) {
    case SPRAT_VALUE: return sizeof(SpratValue);
    case SPRAT_GATHER: return sizeof(SpratWindow);
    case SPRAT_SCAN: return sizeof(SpratScan);
    case SPRAT_SCATTER: return sizeof(SpratScatter);
    case SPRAT_APPEND: return sizeof(SpratAppend);
    default: return sizeof(SpratElements);
    }
}

inline bool is_task(const SpratKernel &kernel) { return kernel.flags & SPRAT_KERNEL_TASK; }

inline bool appends(const SpratKernel &kernel) {
    return (kernel.flags & SPRAT_KERNEL_IRREGULAR) &&
           std::ranges::count(parameters_of(kernel), SPRAT_APPEND, &SpratParameter::mode) > 0;
}

/// Of a kernel that appends.
inline int append_index(const SpratKernel &kernel) {
    const auto parameters = parameters_of(kernel);
    return static_cast<int>(std::ranges::find(parameters, SPRAT_APPEND, &SpratParameter::mode) - parameters.begin());
}

/// How a call runs on the device that it is placed on.
enum class Way : std::uint8_t {
    Whole,
    Split,  ///< with the other processors
    Chunks, ///< from the host's memory, some rows at a time
};

struct Argument : View {
    void *result = nullptr; ///< for a reduce parameter without a stream: where the host wants it, if it does
    bool last_use = false;  ///< nothing will read what its stream holds after this call
};

struct Frame;
struct Implementation;
struct KernelRecord;

/// A call that has been checked and waits in the window.
struct Operation {
    enum class Kind {
        Call,
        Fill,    ///< its argument, with the element in `launch`
        Copy,    ///< to its first argument, from its second
        Release, ///< its argument's stream
    };

    Kind kind = Kind::Call;
    SpratSite site{};
    const char *name = nullptr; ///< as the program wrote it
    bool host_waits = false;
    pthread_t caller{};
    std::optional<Error> *failure = nullptr; ///< where a caller that waits is told of one
    std::vector<Argument> arguments;
    LaunchBlock launch; ///< a kernel's values are already in place

    // Kernel calls.
    const SpratKernel *kernel = nullptr;
    Axes extent{};
    int rank = 0;
    KeptAxes kept{};
    int sweeps = 0;             ///< of a pass
    long *appended = nullptr;   ///< where the host wants the count. Without it, pushes that do not fit are no error
    std::uint64_t variants = 0; ///< a bit for each of the kernel's that may be used, in the order of its list
    bool is_part = false;       ///< of a call that several ranks share, and so pushes that do not fit are no error
    const Frame *frame = nullptr;

    // What the engine has settled about a call, perhaps ahead of its turn.
    KernelRecord *record = nullptr;
    long length = 0; ///< as the kernel's models take it, once `record` is set
    std::optional<int> device;
    Way way = Way::Whole;
    const Implementation *variant = nullptr; ///< null for the generated code
    bool done = false;                       ///< it ran with an earlier one

    template <class T> T &operand(int index) { return launch.at<T>(kernel->parameters[index].offset); }

    /// The bytes of a value parameter.
    std::byte *value(int index) { return launch.data() + kernel->parameters[index].offset + SPRAT_VALUE_OFFSET; }

    /// Becomes a call of a proposed kernel, on the domain of `first` and with no arguments yet.
    void begin_like(const Operation &first, const SpratKernel &proposed) {
        site = first.site;
        name = first.name;
        kernel = &proposed;
        extent = first.extent;
        rank = first.rank;
        kept = {};
        arguments.resize(proposed.parameter_count);
        for (Argument &argument : arguments) argument.stream = nullptr, argument.result = nullptr;
        launch.resize(proposed.launch_size);
    }
};

} // namespace sprat::runtime
