#include "driver/outputs.h"

#include "driver/paths.h"

#include <fmt/format.h>
#include <llvm/Support/Process.h>
#include <system_error>
#include <unistd.h>

namespace sprat::driver {
namespace {

/// A device, a pipe or an open descriptor is written to, since it cannot be replaced.
bool is_stream(const fs::path &path) {
    const std::string &name = path.native();
    std::error_code ignored;
    return name == "-" || name == "/dev/stdout" || name == "/dev/stderr" || name.starts_with("/dev/fd/") ||
           name.starts_with("/proc/self/fd/") || fs::is_other(path, ignored);
}

/// A link stays, and the file that it leads to is replaced.
fs::path place_of(const fs::path &destination) {
    std::error_code failure;
    const fs::path place = fs::weakly_canonical(fs::absolute(destination), failure);
    if (failure) throw std::system_error(failure, fmt::format("cannot write '{}'", destination.string()));
    return place;
}

void check_apart(const fs::path &destination, const fs::path &input) {
    std::error_code ignored;
    if (destination != "-" && fs::equivalent(destination, input, ignored))
        throw std::runtime_error(
            fmt::format("writing '{}' would overwrite the input '{}'", destination.string(), input.string()));
}

} // namespace

fs::path Outputs::draft(const fs::path &destination) {
    for (const fs::path &input : inputs_) check_apart(destination, input);
    if (!is_stream(destination)) {
        const fs::path place = place_of(destination);
        const std::string refusal = fmt::format("cannot write '{}'", destination.string());
        if (fs::is_directory(place)) throw std::system_error(make_error_code(std::errc::is_a_directory), refusal);
        if (access(place.parent_path().c_str(), W_OK) != 0)
            throw std::system_error(errno, std::generic_category(), refusal);
        for (const Output &other : outputs_)
            if (!is_stream(other.destination) && place_of(other.destination) == place)
                throw std::runtime_error(fmt::format("two outputs would both be '{}'", destination.string()));
    }
    return outputs_.emplace_back(scratch_.file(".out"), destination).draft;
}

void Outputs::protect(const fs::path &input) {
    for (const Output &output : outputs_) check_apart(output.destination, input);
    inputs_.push_back(input);
}

void Outputs::publish() {
    // Only a file on the destination's own file system can take its place in one step.
    std::vector<std::pair<fs::path, fs::path>> moves;
    for (const auto &[draft, destination] : outputs_) {
        if (is_stream(destination)) {
            write_text(destination, read_text(draft));
            continue;
        }
        const fs::path place = place_of(destination);
        const fs::path beside =
            place.parent_path() / fmt::format(".spratc-{}-{:08x}", getpid(), llvm::sys::Process::GetRandomNumber());
        scratch_.adopt(beside);
        write_text(beside, read_text(draft), destination);
        std::error_code ignored; // Some file systems have no permissions
        fs::permissions(beside, fs::status(draft).permissions(), ignored);
        moves.emplace_back(beside, place);
    }
    for (const auto &[beside, place] : moves)
        if (std::rename(beside.c_str(), place.c_str()) != 0)
            throw std::system_error(errno, std::generic_category(), fmt::format("cannot write '{}'", place.string()));
}

} // namespace sprat::driver
