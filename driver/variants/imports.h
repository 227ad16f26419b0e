// A program with CUDA variants must start where CUDA's libraries are absent, so it is not linked to them. Each of their
// functions becomes a jump, which runtime/variants/imports.cpp aims when it is first taken.
#pragma once

#include <filesystem>
#include <vector>

namespace sprat::driver {

/// Whether a word for the linker names one of CUDA's libraries, as -lcublas or a path does.
bool names_cuda_library(const std::string &word);

/// Puts `object`, which it makes, in the place of the shared ones among `for_linker`. They are looked for as the linker
/// would, and in the toolkit's folders.
void import_cuda_libraries(std::vector<std::string> &for_linker,
                           const std::vector<std::filesystem::path> &toolkit_folders,
                           const std::filesystem::path &object);

} // namespace sprat::driver
