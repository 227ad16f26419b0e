// A library's functions have two callers. Those outside must get a status back, while the library's own code must stop
// with the first error, however deep. So at the link each function is renamed, in all the objects from .sprat files,
// and its name goes to a guard that calls it through sprat_guard.
#pragma once

#include "driver/library/note.h"

namespace sprat::driver {

/// All of these throw std::runtime_error.
class Guards {
public:
    explicit Guards(const Notes &notes);

    /// Adds spratInterface, which returns `interface`.
    void define_interface(const std::string &interface);

    /// Copies an object from a .sprat file, with the functions renamed.
    void write_renamed(const std::filesystem::path &object, const std::filesystem::path &output) const;
    void write_object(const std::filesystem::path &output);

private:
    llvm::LLVMContext context_;
    llvm::Module module_{"sprat-guards", context_};
    std::vector<std::string> names_;
};

} // namespace sprat::driver
