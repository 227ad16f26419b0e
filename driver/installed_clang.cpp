#include "driver/installed_clang.h"

#include "driver/paths.h"

#include <cstdlib>
#include <fmt/format.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/Program.h>
#include <optional>
#include <stdexcept>
#include <unistd.h>

namespace sprat::driver {
namespace {

/// Clang finds its headers and its linker from its real place, so links are followed.
std::optional<fs::path> locate(const std::string &program) {
    const auto found = llvm::sys::findProgramByName(program);
    if (!found || access(found->c_str(), X_OK) != 0) return std::nullopt;
    std::error_code failure;
    fs::path real = fs::canonical(*found, failure);
    return fs::is_regular_file(real, failure) ? std::optional(std::move(real)) : std::nullopt;
}

/// The front end reads these headers, and they tell the version without the cost of starting Clang.
bool has_our_headers(const fs::path &clang) {
    const fs::path prefix = clang.parent_path().parent_path();
    const std::string header = fmt::format("clang/{}/include/stddef.h", LLVM_VERSION_MAJOR);
    std::error_code ignored;
    return fs::exists(prefix / "lib" / header, ignored) || fs::exists(prefix / "lib64" / header, ignored);
}

[[noreturn]] void refuse_clang(const std::string &finding) {
    throw std::runtime_error(fmt::format("Clang {0} is needed, but {1}. Install it (on Debian: apt-get install "
                                         "clang-{0} lld-{0}), or set SPRAT_CLANG to its path",
                                         LLVM_VERSION_MAJOR, finding));
}

} // namespace

fs::path find_clang(const fs::path &home) {
    if (const char *chosen = std::getenv("SPRAT_CLANG"); chosen && *chosen) {
        const std::optional<fs::path> clang = locate(chosen);
        if (!clang) refuse_clang(fmt::format("SPRAT_CLANG names '{}', which is not a program", chosen));
        if (!has_our_headers(*clang))
            refuse_clang(fmt::format("SPRAT_CLANG names '{}', which is another version or lacks its headers", chosen));
        return *clang;
    }

    std::optional<fs::path> unsuitable;
    for (const std::string &name : {std::string(SPRAT_CLANG), (home / "bin/clang").string(),
                                    fmt::format("clang-{}", LLVM_VERSION_MAJOR), std::string("clang")}) {
        const std::optional<fs::path> clang = locate(name);
        if (clang && has_our_headers(*clang)) return *clang;
        if (!unsuitable) unsuitable = clang;
    }
    refuse_clang(unsuitable ? unsuitable->string() + " is another version or lacks its headers"
                            : "it is neither at " SPRAT_CLANG " nor on the PATH");
}

} // namespace sprat::driver
