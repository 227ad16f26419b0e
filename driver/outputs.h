#pragma once

#include "driver/scratch.h"

#include <vector>

namespace sprat::driver {

/// The files that a build leaves. Each is drafted in the scratch folder, and none takes its place until all are made.
class Outputs {
public:
    explicit Outputs(Scratch &scratch) : scratch_(scratch) {}

    /// Where to write what will become `destination`, which may be "-" for standard output.
    std::filesystem::path draft(const std::filesystem::path &destination);

    /// The build reads this file, so nothing may take its place.
    void protect(const std::filesystem::path &input);

    /// Replaces each destination whole. Like the others, it throws std::runtime_error rather than overwrite an input.
    void publish();

private:
    struct Output {
        std::filesystem::path draft, destination;
    };

    Scratch &scratch_;
    std::vector<Output> outputs_;
    std::vector<std::filesystem::path> inputs_;
};

} // namespace sprat::driver
