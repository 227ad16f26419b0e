#pragma once

namespace sprat::runtime {

/// Those of this program or library. Gives null, or why it could not.
[[gnu::visibility("hidden")]] const char *load_cuda_libraries();

} // namespace sprat::runtime
