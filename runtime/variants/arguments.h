#pragma once

#include "runtime/calls/operation.h"

namespace sprat::runtime {

/// A call's arguments as its variants and their conditions take them. Its memory is kept from one use to the next.
class VariantArguments {
public:
    /// The arrays have shapes, and no data yet.
    void describe(Operation &call);
    void locate(int index, const Strided &place);

    [[nodiscard]] const void *const *pointers() const { return pointers_.data(); }

private:
    std::vector<SpratArray> arrays_;
    std::vector<const void *> pointers_;
};

/// Sets a checked call's `variants`. Throws Error for a task that none could run, on a machine with or without GPUs.
void find_variants(Operation &call, VariantArguments &arguments, const Settings &settings, bool has_gpu);

} // namespace sprat::runtime
