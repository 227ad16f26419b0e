// An object from a .sprat file carries a note of its interface, so that a library can be made of objects as well as of
// sources. Linkers drop the note.
#pragma once

#include "frontend/frontend.h"

#include <filesystem>

namespace sprat::driver {

/// The notes of any number of objects.
struct Notes {
    std::vector<frontend::Interface> interfaces;
    std::vector<std::string> prototypes; ///< LLVM's declarations of the functions that can be guarded

    /// Whether any member of an archive has one.
    static bool are_in(const std::filesystem::path &archive);

    /// Returns false if the file is not an object from a .sprat file. Throws std::runtime_error for a damaged note.
    bool add_from(const std::filesystem::path &object);
};

/// Adds to the host code the note, and the general form of each kernel.
void add_interface(frontend::Unit &unit);

} // namespace sprat::driver
