#include "driver/toolchain.h"

#include "driver/installed_clang.h"
#include "driver/nvcc_words.h"
#include "driver/paths.h"

#include <algorithm>
#include <fmt/format.h>
#include <stdexcept>

namespace sprat::driver {
namespace {

using codegen::Command;

void append(std::vector<std::string> &words, const std::vector<std::string> &more) {
    words.insert(words.end(), more.begin(), more.end());
}

} // namespace

Toolchain::Toolchain(const Request &request, const fs::path &home)
    : request_(request), clang_(find_clang(home)), include_folder_(home / "include"), library_folder_(home / "lib") {
    if (!fs::exists(include_folder_ / "sprat/abi.h"))
        throw std::runtime_error(fmt::format("{} is missing; spratc needs the include and lib folders beside its own",
                                             (include_folder_ / "sprat/abi.h").string()));
}

const codegen::CudaToolkit *Toolchain::cuda() {
    if (!cuda_)
        cuda_ = request_.cuda ? codegen::CudaToolkit::find(request_.cuda_architectures) : "it was built with --no-cuda";
    return std::get_if<codegen::CudaToolkit>(&*cuda_);
}

std::optional<std::string> Toolchain::why_no_cuda() {
    return cuda() ? std::nullopt : std::optional(std::get<std::string>(*cuda_));
}

// The list is wanted even without -MD, so that no output replaces a header.
std::vector<std::string> Toolchain::dependency_flags(const fs::path &list) const {
    return {std::ranges::count(request_.dependency_flags, "-MMD") > 0 ? "-MMD" : "-MD", "-MF", list, "-MT", "object"};
}

std::vector<std::string> Toolchain::language_flags(const Input &source) const {
    std::vector<std::string> flags{request_.optimisation, "-fPIC", "-ffp-contract=off"};
    for (const auto &more : {request_.preprocessor_flags, request_.host_flags, request_.sanitizer_flags,
                             source.kind == InputKind::Cpp ? request_.cpp_flags : request_.c_flags})
        append(flags, more);
    return flags;
}

std::vector<std::string> Toolchain::clang_flags(const Input &source, const fs::path &list_of_reads,
                                                const SideFiles &beside) const {
    std::vector<std::string> flags = language_flags(source);
    append(flags, dependency_flags(list_of_reads));
    append(flags, beside.clang_flags());
    return flags;
}

Command Toolchain::compile_command(const Input &source, const fs::path &object, const fs::path &list_of_reads,
                                   const SideFiles &beside) {
    Command command;
    if (source.kind != InputKind::Cuda) {
        command = {clang_, source.kind == InputKind::Cpp ? "-xc++" : "-xc"};
        append(command, clang_flags(source, list_of_reads, beside));
        append(command, {"-I", include_folder_, source.text});
    } else if (cuda()) {
        command = cuda()->object_command();
        append(command, {request_.kernels.optimise ? "-O2" : "-O0", "-Xcompiler=-fPIC"});
        if (request_.kernels.debug) append(command, {"-g"});
        if (request_.kernels.debug && nvcc_can_name(source.text)) append(command, {"--generate-line-info"});
        std::vector<std::string> flags = request_.preprocessor_flags;
        append(flags, {"-I", include_folder_});
        for (const auto &more :
             {request_.cpp_flags, dependency_flags(list_of_reads), words_for_nvcc(source.text, flags, object)})
            append(command, more);
    } else {
        throw std::runtime_error(fmt::format("cannot compile '{}': {}", source.text,
                                             request_.cuda ? *why_no_cuda() : "--no-cuda was given"));
    }
    append(command, {"-c", "-o", object});
    return command;
}

Command Toolchain::check_command(const Input &source, const fs::path &epilogue) {
    std::vector<std::string> flags{"-I", include_folder_, "-include", fs::absolute(source.text)};
    if (source.kind != InputKind::Cuda) {
        Command command{clang_, source.kind == InputKind::Cpp ? "-xc++" : "-xc", "-fsyntax-only"};
        for (const auto &more : {language_flags(source), flags, {"-w", epilogue}}) append(command, more);
        return command;
    }
    flags.insert(flags.begin(), request_.preprocessor_flags.begin(), request_.preprocessor_flags.end());
    const fs::path output = fs::path(epilogue).replace_filename("checked.ptx");
    Command command = cuda()->object_command();
    command.back() = "--ptx"; // for one architecture, with no host compiler after it
    for (const auto &more : {request_.cpp_flags, words_for_nvcc(epilogue, flags, output), {"-w", "-o", output}})
        append(command, more);
    return command;
}

Command Toolchain::linker() const {
    Command command{clang_, "--driver-mode=g++"};
    if (fs::exists(clang_.parent_path() / "ld.lld")) command.emplace_back("-fuse-ld=lld");
    return command;
}

Command Toolchain::merge_command(const std::vector<std::string> &objects, const fs::path &merged) const {
    Command command = linker();
    append(command, objects);
    append(command, {"-r", "-nostdlib", "-o", merged});
    return command;
}

// These come before the user's own, which can undo them. runtime/entries/entries.h says how libraries share a runtime.
std::vector<std::string> Toolchain::library_flags() const {
    // It is never unloaded, since queued calls and the runtime's threads run its code.
    return {"-shared",
            "-Wl,-z,defs,-z,nodelete,-Bsymbolic-functions",
            "-Wl,--exclude-libs=libsprat_runtime.a:libsprat_energy.a:libstdc++.a:libcudart_static.a",
            "-Wl,--whole-archive",
            library_folder_ / "libsprat_library.a",
            "-Wl,--no-whole-archive"};
}

Command Toolchain::link_command(const std::vector<std::string> &inputs, const fs::path &program,
                                bool has_cuda_variants) {
    Command command = linker();
    append(command, request_.goal == Goal::Library
                        ? library_flags()
                        : Command{"-Wl,--wrap=main,--wrap=exit,--export-dynamic-symbol=sprat_entries"});
    append(command, inputs);
    append(command, request_.sanitizer_flags);
    // A sanitizer's own code is in the program, even where GCC would have linked it to the library.
    if (request_.goal == Goal::Library && !request_.sanitizer_flags.empty()) command.emplace_back("-Wl,-z,undefs");
    append(command, {library_folder_ / "libsprat_runtime.a", library_folder_ / "libsprat_energy.a"});
    // An object may have come from a .cu file, and only one that did takes anything from CUDA's library.
    const auto may_be_cuda = [](const Input &input) {
        return input.kind == InputKind::Cuda || input.kind == InputKind::LinkerFile;
    };
    if ((has_cuda_variants || std::ranges::any_of(request_.inputs, may_be_cuda)) && cuda())
        append(command, cuda()->link_flags());
    append(command, {"-Wl,--gc-sections,--as-needed", "-static-libstdc++", "-pthread", "-ldl", "-lm", "-o", program});
    return command;
}

} // namespace sprat::driver
