#include "driver/mpi.h"

#include "codegen/targets/process.h"

#include <fmt/format.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

namespace sprat::driver {
namespace {

std::string find_wrapper() {
    const char *named = std::getenv("MPICC");
    const std::string name = named && *named ? named : "mpicc";
    const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
    if (!path || !llvm::sys::fs::can_execute(*path))
        throw std::runtime_error(
            fmt::format("--mpi needs '{}', which was not found; install Open MPI (Debian's libopenmpi-dev), "
                        "load its module, or set MPICC",
                        name));
    return *path;
}

} // namespace

std::vector<std::string> link_to_mpi(const std::filesystem::path &include_folder, const std::filesystem::path &object) {
    const std::string wrapper = find_wrapper();
    if (!codegen::run_command({wrapper, "-O2", "-fPIC", "-c", include_folder / "sprat/mpi.c", "-o", object}))
        throw std::runtime_error(
            fmt::format("'{}' did not compile the link to MPI, which needs MPI 3 or later", wrapper));
    const std::optional<std::string> command = codegen::output_of({wrapper, "-show"});
    if (!command) throw std::runtime_error(fmt::format("'{} -show' did not say how to link MPI", wrapper));

    llvm::BumpPtrAllocator memory;
    llvm::StringSaver saver(memory);
    llvm::SmallVector<const char *> words;
    llvm::cl::TokenizeGNUCommandLine(*command, saver, words);
    std::vector<std::string> for_linker{object};
    for (const llvm::StringRef word : words)
        if (word.starts_with("-l") || word.starts_with("-L") || word.starts_with("-Wl,"))
            for_linker.push_back(word.str());
    return for_linker;
}

} // namespace sprat::driver
