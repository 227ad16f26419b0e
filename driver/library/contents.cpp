#include "driver/library/contents.h"

#include "driver/library/archive.h"
#include "driver/library/guards.h"
#include "driver/library/header.h"
#include "driver/messages.h"
#include "driver/paths.h"
#include "driver/scratch.h"

#include <llvm/ADT/StringExtras.h>

namespace sprat::driver {
namespace {

constexpr std::string_view guards_member = "sprat-guards.o";

} // namespace

Contents::Contents(Kind kind, const std::vector<std::string> &for_linker, Scratch &scratch)
    : kind_(kind), scratch_(scratch), takes_whole_archives_(kind == Kind::Archive) {
    std::vector<std::string> words;
    for (const std::string &word : for_linker) {
        if (!word.starts_with("-Wl,"))
            words.push_back(word);
        else
            for (const llvm::StringRef part : llvm::split(llvm::StringRef(word).substr(4), ','))
                if (!part.empty()) words.insert(words.end(), {"-Xlinker", part.str()});
    }
    for (const std::string &word : words)
        if (word.starts_with("-L")) folders_.push_back(word.substr(2));
    for (const std::string &word : words) add(word);
}

void Contents::add(const std::string &word) {
    if (word.ends_with("-whole-archive")) takes_whole_archives_ = !word.ends_with("-no-whole-archive");
    if (word == "-Bstatic" || word == "-Bdynamic") only_static_ = word == "-Bstatic";
    if (word.starts_with("-l"))
        if (const auto archive = find_archive(word.substr(2), folders_, only_static_))
            return add_archive(*archive, word);
    std::error_code ignored;
    if (fs::is_regular_file(word, ignored)) {
        if (is_archive(word)) return add_archive(word, word);
        if (notes_.add_from(word)) noted_.push_back(words_.size());
    }
    words_.push_back(word);
}

// The linker takes from an archive only what is called, so it is the library's own only if it is to be taken whole, or
// was made as a library itself.
void Contents::add_archive(const fs::path &archive, const std::string &word) {
    const bool is_new = archives_.insert(fs::canonical(archive)).second;
    if (kind_ == Kind::Shared && !(is_new && Notes::are_in(archive))) return words_.push_back(word);

    std::vector<std::string> members = extract_members(archive, scratch_);
    const bool had_guards =
        std::erase_if(members, [](const fs::path member) { return member.filename() == guards_member; }) > 0;
    if (takes_whole_archives_) {
        if (!words_.empty() && words_.back() == "-Xlinker") words_.pop_back();
        for (const std::string &member : members) add(member);
        return;
    }
    if (had_guards) {
        for (const std::string &member : members)
            if (Notes().add_from(member)) add(member);
    } else {
        print_warning(fmt::format("what '{}' has from .sprat files is left out of the library's header, and its "
                                  "functions do not stop at an error when C calls them; put -Wl,--whole-archive before "
                                  "it and -Wl,--no-whole-archive after it, or make it with --archive",
                                  archive.string()));
    }
    words_.push_back(word);
}

std::vector<std::string> Contents::with_guards() && {
    Guards guards(notes_);
    for (const std::size_t place : noted_) {
        const fs::path original = words_[place];
        guards.write_renamed(original, words_[place] = scratch_.file_named(original.filename()));
    }
    if (kind_ == Kind::Shared) guards.define_interface(interface_json(merged_interface(notes_.interfaces)));
    guards.write_object(words_.emplace_back(scratch_.file_named(guards_member)));
    return std::move(words_);
}

} // namespace sprat::driver
