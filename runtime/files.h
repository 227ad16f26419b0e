// Files that the runtime keeps for later runs. Nothing here fails: what can't be done is left undone.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace sprat::runtime {

void make_folders(const std::string &path);

/// A reader sees the old contents or the new, and never a part.
void replace_file(const std::string &path, std::span<const std::byte> contents);

/// The names in a folder, in order.
std::vector<std::string> names_in(const std::string &folder);

} // namespace sprat::runtime
