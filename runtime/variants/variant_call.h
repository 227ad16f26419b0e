#pragma once

#include "sprat/abi.h"

#include <string_view>

namespace sprat::runtime {

/// A call of a variant, with its arguments in one processor's memory.
struct VariantCall {
    const SpratVariant *variant = nullptr;
    long tune = 0;
    const void *const *arguments = nullptr;

    // For a simulated device, which takes its speed from the names.
    const char *kernel = nullptr;
    std::string_view name; ///< with its tune value. On a GPU, that of the variant for which this one stands in
    long length = 0;

    /// Throws Error if it fails or throws.
    void make(int threads, void *cuda_stream) const;
};

/// Marks the thread as running a user's variant or condition, which the runtime must neither wait for nor serve.
class InVariant {
public:
    InVariant() { active = true; }
    InVariant(const InVariant &) = delete;
    InVariant &operator=(const InVariant &) = delete;
    ~InVariant() { active = false; }

    static inline thread_local constinit bool active = false;
};

} // namespace sprat::runtime
