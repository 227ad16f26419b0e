#pragma once

#include <filesystem>

namespace sprat::driver {

/// The clang of spratc's own LLVM version: $SPRAT_CLANG if that is set, else the one that spratc was built with,
/// else one in `home`/bin or on the PATH. Throws std::runtime_error, saying what to install, if there is none.
std::filesystem::path find_clang(const std::filesystem::path &home);

} // namespace sprat::driver
