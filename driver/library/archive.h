#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace sprat::driver {

class Scratch;

/// By its content, whatever its name.
bool is_archive(const std::filesystem::path &file);

/// Copies of its members, under their own names. Like `write_archive`, it throws std::runtime_error.
std::vector<std::string> extract_members(const std::filesystem::path &archive, Scratch &scratch);
void write_archive(const std::vector<std::string> &members, const std::filesystem::path &archive);

/// The archive that -lNAME stands for in one of `folders`, if the linker would not take a shared library first.
std::optional<std::filesystem::path> find_archive(const std::string &name, const std::vector<std::string> &folders,
                                                  bool only_static);

} // namespace sprat::driver
