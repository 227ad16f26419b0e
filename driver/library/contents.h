#pragma once

#include "driver/library/note.h"

#include <set>

namespace sprat::driver {

class Scratch;

/// What goes into a library. Objects from .sprat files are known by their notes, however the linker is told of them.
class Contents {
public:
    enum class Kind : std::uint8_t { Shared, Archive };

    Contents(Kind kind, const std::vector<std::string> &for_linker, Scratch &scratch);

    const Notes &notes() const { return notes_; }
    /// The linker's words, or the archive's members, with the guards in place.
    std::vector<std::string> with_guards() &&;

private:
    void add(const std::string &word);
    void add_archive(const std::filesystem::path &archive, const std::string &word);

    Kind kind_;
    Scratch &scratch_;
    Notes notes_;
    std::vector<std::string> words_, folders_;
    std::vector<std::size_t> noted_; ///< places in `words_`
    std::set<std::filesystem::path> archives_;
    bool takes_whole_archives_, only_static_ = false;
};

} // namespace sprat::driver
