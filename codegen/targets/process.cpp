#include "codegen/targets/process.h"

#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <stdexcept>

namespace sprat::codegen {
namespace {

int execute(const Command &command, llvm::ArrayRef<std::optional<llvm::StringRef>> redirects, std::string &why_not) {
    const std::vector<llvm::StringRef> words(command.begin(), command.end());
    return llvm::sys::ExecuteAndWait(command.front(), words, std::nullopt, redirects, 0, 0, &why_not);
}

} // namespace

bool run_command(const Command &command) {
    std::string why_not;
    const int status = execute(command, {}, why_not);
    if (status < 0) throw std::runtime_error("cannot run " + command.front() + ": " + why_not);
    return status == 0;
}

bool is_plain_to_shell(std::string_view word) {
    return std::ranges::all_of(
        word, [](char letter) { return llvm::isAlnum(letter) || llvm::StringRef("/._-+=").contains(letter); });
}

std::optional<std::string> output_of(const Command &command) {
    llvm::SmallString<128> path;
    if (llvm::sys::fs::createTemporaryFile("spratc", "txt", path)) return std::nullopt;
    const llvm::FileRemover remover(path);
    std::string why_not;
    if (execute(command, {"", path.str(), ""}, why_not) != 0) return std::nullopt;
    const auto contents = llvm::MemoryBuffer::getFile(path);
    return contents ? std::optional((*contents)->getBuffer().str()) : std::nullopt;
}

} // namespace sprat::codegen
