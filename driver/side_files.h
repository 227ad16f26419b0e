#pragma once

#include "driver/outputs.h"
#include "driver/request.h"

namespace sprat::driver {

/// What Clang writes beside an object for flags such as -gsplit-dwarf and --coverage. The object has a temporary name,
/// but these must end up where cc would put them, and the object must look for them there.
class SideFiles {
public:
    SideFiles(const Request &request, const Input &source, std::filesystem::path object);

    const std::vector<std::string> &clang_flags() const { return flags_; }
    /// Once the object is made.
    void add_to(Outputs &outputs) const;

private:
    std::filesystem::path draft(std::string_view ending) const;

    std::filesystem::path object_;
    std::string stem_; ///< of their destinations
    std::vector<std::string> flags_;
};

} // namespace sprat::driver
