#pragma once

#include <filesystem>
#include <set>

namespace sprat::driver {

/// What an object or an archive offers to the linker. For any other file it is nothing.
std::set<std::string> symbols_defined_in(const std::filesystem::path &file);

struct SharedLibrary {
    std::string soname;
    std::set<std::string> functions;
};

/// Its `soname` is empty if the file is not one.
SharedLibrary read_shared_library(const std::filesystem::path &file);

} // namespace sprat::driver
