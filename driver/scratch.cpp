#include "driver/scratch.h"

#include "codegen/targets/process.h"
#include "driver/paths.h"

#include <fmt/format.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <system_error>
#include <unistd.h>

namespace sprat::driver {
namespace {

constexpr std::string_view stray_ending = ".stray";

fs::path temporary_folder() {
    const char *variable = std::getenv("TMPDIR");
    const char *chosen = variable && *variable ? variable : "/tmp";
    std::error_code failure;
    const fs::path folder = fs::canonical(chosen, failure);
    if (failure)
        throw std::system_error(failure, fmt::format("cannot make a temporary folder in '{}' (TMPDIR)", chosen));
    if (codegen::is_plain_to_shell(folder.native())) return folder;
    for (const char *usual : {"/tmp", "/var/tmp", "/dev/shm"})
        if (access(usual, W_OK) == 0) return usual;
    return folder;
}

} // namespace

Scratch::Scratch() {
    const fs::path parent = temporary_folder();
    std::string name = parent / "spratc-XXXXXX";
    if (!mkdtemp(name.data()))
        throw std::system_error(errno, std::generic_category(),
                                fmt::format("cannot make a temporary folder in '{}' (TMPDIR)", parent.string()));
    folder_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder_, ignored))
        if (entry.path().extension() == stray_ending) fs::remove(fs::read_symlink(entry, ignored), ignored);
    fs::remove_all(folder_, ignored);
}

fs::path Scratch::file(std::string_view ending) { return folder_ / fmt::format("{}{}", files_++, ending); }

fs::path Scratch::file_named(const fs::path &name) {
    const fs::path folder = file("");
    fs::create_directory(folder);
    return folder / name;
}

void Scratch::adopt(const fs::path &stray) { fs::create_symlink(stray, file(stray_ending)); }

void write_text(const fs::path &file, std::string_view text, const fs::path &known_as) {
    std::error_code failure;
    llvm::raw_fd_ostream stream(file.string(), failure);
    if (!failure) {
        stream << text;
        if (file == "-")
            stream.flush();
        else
            stream.close();
        failure = stream.error();
        stream.clear_error();
    }
    if (!failure) return;
    const std::string name = known_as.empty() ? file : known_as;
    throw std::system_error(failure, name == "-" ? "cannot write to standard output" : "cannot write '" + name + "'");
}

std::string read_text(const fs::path &file) {
    const auto contents = llvm::MemoryBuffer::getFile(file.string());
    if (!contents) throw std::system_error(contents.getError(), "cannot read " + file.string());
    return (*contents)->getBuffer().str();
}

} // namespace sprat::driver
