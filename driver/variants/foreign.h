// Variants whose functions are defined in C, C++ or CUDA files.
#pragma once

#include "codegen/targets/process.h"
#include "driver/request.h"
#include "frontend/interface/interface.h"

#include <algorithm>

namespace sprat::driver {

using Variants = std::vector<frontend::Interface::Variant>;

inline bool has_cuda(const Variants &variants) {
    return std::ranges::any_of(variants, &frontend::Interface::Variant::is_cuda);
}

/// Whether a CUDA file has variants, and so can be left out of a build that has no toolkit.
bool may_be_left_out(const Input &source);

/// Whether those of `variants` that `object` defines have their kernels' signatures. If not, the compiler has said why.
/// `check` compiles the text that this writes to `epilogue`, as if it came at the end of the object's source.
bool check_signatures(const Variants &variants, const std::filesystem::path &object, InputKind language,
                      const std::filesystem::path &epilogue, const codegen::Command &check);

/// After a link has failed: names each variant that none of its files defines.
void report_unlinked(const Variants &variants, const std::vector<std::string> &for_linker);

} // namespace sprat::driver
