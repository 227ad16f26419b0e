#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sprat::driver {

/// Compiles the runtime's link to MPI as `object`, with $MPICC or else mpicc. Returns the words for the linker.
/// Throws std::runtime_error, with a message for the user.
std::vector<std::string> link_to_mpi(const std::filesystem::path &include_folder, const std::filesystem::path &object);

} // namespace sprat::driver
