#include "driver/driver.h"

#include "driver/build.h"
#include "driver/messages.h"
#include "driver/paths.h"
#include "driver/supervisor.h"

#include <algorithm>
#include <fcntl.h>
#include <llvm/Config/llvm-config.h>
#include <system_error>
#include <unistd.h>

namespace sprat::driver {
namespace {

fs::path home() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

bool build(const Request &request, Scratch &scratch, const fs::path &program) {
    return supervise(scratch.folder(), [&] {
        Build build(request, home(), scratch);
        const bool is_made = request.goal == Goal::Emit      ? build.emit()
                             : request.goal == Goal::Objects ? build.make_objects()
                                                             : build.make_program(program);
        if (is_made) build.publish();
        return is_made;
    });
}

/// The program is run through a descriptor, so its temporary folder can be removed first.
[[noreturn]] void become(int program, const Request &request) {
    const auto first =
        std::ranges::find_if(request.inputs, [](const Input &input) { return input.kind != InputKind::LinkerFlag; });
    std::vector<std::string> words{request.output.value_or(fs::path(first->text).stem())};
    words.insert(words.end(), request.program_arguments.begin(), request.program_arguments.end());
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    if (program >= 0) fexecve(program, arguments.data(), environ);
    throw std::system_error(errno, std::generic_category(), "cannot run the program");
}

bool carry_out(const Request &request) {
    if (request.goal == Goal::Help) return write_text("-", help_text()), true;
    if (request.goal == Goal::Version)
        return write_text("-", "spratc " SPRAT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n"), true;
    int program = -1;
    {
        const HeldSignals held;
        Scratch scratch;
        const fs::path path =
            request.output.value_or(request.goal == Goal::Run ? scratch.folder() / "program" : "a.out");
        if (!build(request, scratch, path)) return false;
        if (request.goal != Goal::Run) return true;
        program = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    }
    become(program, request);
}

} // namespace

int run(const std::vector<std::string> &arguments) {
    try {
        return reporting_errors([&] { return carry_out(parse_request(arguments)); }) ? 0 : 1;
    } catch (const Interruption &interruption) {
        raise(interruption.signal); // so that a shell or make sees why, and stops too
        return 1;
    }
}

} // namespace sprat::driver
