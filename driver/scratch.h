#pragma once

#include <filesystem>

namespace sprat::driver {

/// A temporary folder that is removed with its contents. nvcc's shell would misread none of its paths.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;
    ~Scratch();

    const std::filesystem::path &folder() const { return folder_; }

    /// A path that nothing else has.
    std::filesystem::path file(std::string_view ending);
    /// Likewise, in a folder of its own.
    std::filesystem::path file_named(const std::filesystem::path &name);

    /// A file elsewhere is to be removed too. That is noted in the folder, so it holds if this process is killed.
    void adopt(const std::filesystem::path &stray);

private:
    std::filesystem::path folder_;
    int files_ = 0;
};

/// "-" is standard output. Throws std::runtime_error if it cannot be written, and there calls it `known_as`, if given.
void write_text(const std::filesystem::path &file, std::string_view text, const std::filesystem::path &known_as = {});
std::string read_text(const std::filesystem::path &file);

} // namespace sprat::driver
