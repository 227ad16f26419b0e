#pragma once

#include <filesystem>
#include <vector>

namespace sprat::driver {

/// The words that give nvcc a user's .cu file and its preprocessor flags, each an option and then its value.
/// Those that nvcc's shell would misread reach the preprocessor through files, which are made beside `temporary`.
std::vector<std::string> words_for_nvcc(const std::filesystem::path &source, const std::vector<std::string> &flags,
                                        std::filesystem::path temporary);

/// Whether a file can stand in the line tables of GPU code, where nvcc does not escape a quotation mark.
bool nvcc_can_name(const std::filesystem::path &file);

} // namespace sprat::driver
