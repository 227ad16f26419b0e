#include "driver/library/archive.h"

#include "driver/paths.h"
#include "driver/scratch.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/Path.h>

namespace sprat::driver {
namespace {

void check_archive(llvm::Error failure, const fs::path &archive) {
    if (failure) throw std::runtime_error("cannot use '" + archive.string() + "': " + toString(std::move(failure)));
}

template <class T> T value_from(llvm::Expected<T> result, const fs::path &archive) {
    check_archive(result.takeError(), archive);
    return std::move(*result);
}

} // namespace

bool is_archive(const fs::path &file) {
    llvm::file_magic magic;
    return !llvm::identify_magic(file.string(), magic) && magic == llvm::file_magic::archive;
}

std::vector<std::string> extract_members(const fs::path &archive, Scratch &scratch) {
    const auto file = value_from(llvm::object::createBinary(archive.string()), archive);
    std::vector<llvm::object::Archive::Child> children;
    llvm::Error failure = llvm::Error::success();
    for (const auto &child : llvm::cast<llvm::object::Archive>(file.getBinary())->children(failure))
        children.push_back(child);
    check_archive(std::move(failure), archive);

    std::vector<std::string> members;
    for (const auto &child : children) {
        members.push_back(scratch.file_named(fs::path(value_from(child.getName(), archive).str()).filename()));
        write_text(members.back(), value_from(child.getBuffer(), archive));
    }
    return members;
}

void write_archive(const std::vector<std::string> &members, const fs::path &archive) {
    std::vector<llvm::NewArchiveMember> contents;
    for (const std::string &member : members) {
        contents.push_back(value_from(llvm::NewArchiveMember::getFile(member, /*Deterministic=*/true), member));
        contents.back().MemberName = llvm::sys::path::filename(member);
    }
    check_archive(llvm::writeArchive(archive.string(), contents, llvm::SymtabWritingMode::NormalSymtab,
                                     llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false),
                  archive);
}

std::optional<fs::path> find_archive(const std::string &name, const std::vector<std::string> &folders,
                                     bool only_static) {
    std::error_code ignored;
    const bool is_exact = name.starts_with(':');
    for (const fs::path folder : folders) {
        if (!is_exact && !only_static && fs::exists(folder / ("lib" + name + ".so"), ignored)) break;
        if (const fs::path file = folder / (is_exact ? name.substr(1) : "lib" + name + ".a"); is_archive(file))
            return file;
    }
    return std::nullopt;
}

} // namespace sprat::driver
