#include "codegen/targets/cuda_toolkit.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Program.h>
#include <set>
#include <stdexcept>

namespace sprat::codegen {
namespace {

namespace fs = std::filesystem;

// Code for sm_X0 runs on every sm_Xy, and newer families compile the PTX when the program starts.
constexpr std::array default_architectures{75, 80, 90, 100, 120};
constexpr int oldest_architecture = 70;
constexpr int first_of_cuda_11_8 = 90;

std::optional<fs::path> find_nvcc() {
    // A variable that is set is the user's choice, so nothing else is tried.
    if (const char *nvcc = std::getenv("CUDACXX"); nvcc && *nvcc) {
        const auto found = llvm::sys::findProgramByName(nvcc);
        return found ? *found : nvcc;
    }
    for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
        if (const char *home = std::getenv(variable); home && *home) return fs::path(home) / "bin/nvcc";
    if (const auto found = llvm::sys::findProgramByName("nvcc")) return *found;
    if (const auto found = llvm::sys::findProgramByName("nvcc", {"/usr/local/cuda/bin"})) return *found;
    return std::nullopt;
}

std::optional<int> architecture_number(llvm::StringRef name) {
    int number = 0;
    name = name.trim();
    name.consume_front_insensitive("sm_");
    return name.getAsInteger(10, number) ? std::nullopt : std::optional(number);
}

std::set<int> known_architectures(const std::string &listing) {
    std::set<int> known;
    for (const llvm::StringRef line : llvm::split(listing, '\n'))
        if (const std::optional<int> number = architecture_number(line); number >= oldest_architecture)
            known.insert(*number);
    return known;
}

} // namespace

std::variant<CudaToolkit, std::string> CudaToolkit::find(const std::vector<std::string> &architectures) {
    const std::optional<fs::path> nvcc = find_nvcc();
    if (!nvcc) return "no CUDA toolkit was found (nvcc is not on the PATH or in /usr/local/cuda)";
    const std::optional<std::string> listing = output_of({*nvcc, "--list-gpu-code"});
    if (!listing) return fmt::format("{} is not a working CUDA compiler", nvcc->string());
    const std::set<int> known = known_architectures(*listing);
    if (!known.contains(first_of_cuda_11_8)) return fmt::format("{} is older than CUDA 11.8", nvcc->string());

    std::set<int> chosen;
    for (const std::string &name : architectures) {
        const int number = architecture_number(name).value_or(0);
        if (!known.contains(number))
            throw std::runtime_error(
                fmt::format("--cuda-arch: '{}' is not one of sm_{}", name, fmt::join(known, ", sm_")));
        chosen.insert(number);
    }
    if (chosen.empty())
        std::ranges::set_intersection(default_architectures, known, std::inserter(chosen, chosen.end()));
    return CudaToolkit(*nvcc, {chosen.begin(), chosen.end()});
}

Command CudaToolkit::object_command() const {
    // One pass to PTX serves all the architectures.
    const int oldest = architectures_.front();
    return {nvcc_, "--threads=0", "-Wno-deprecated-gpu-targets", fmt::format("-arch=compute_{}", oldest),
            fmt::format("-code=sm_{},compute_{}", fmt::join(architectures_, ",sm_"), oldest)};
}

Command CudaToolkit::kernels_command(const fs::path &source, const fs::path &include_folder, const Options &options,
                                     CudaOutput kind, const fs::path &output) const {
    Command command = object_command();
    if (kind == CudaOutput::Ptx)
        command.back() = "--ptx";
    else
        command.emplace_back("--fatbin");
    // Not --use_fast_math, whose pow and division mishandle values that the language keeps.
    if (options.fast_math)
        command.insert(command.end(),
                       {"--fmad=true", "--ftz=true", "--prec-div=false", "--prec-sqrt=false", "-DSPRAT_FAST_MATH"});
    else
        command.emplace_back("--fmad=false");
    if (options.debug) command.emplace_back("--generate-line-info");
    command.insert(command.end(), {"-std=c++17", "-w", "-I", include_folder, source, "-o", output});
    return command;
}

std::vector<std::string> CudaToolkit::link_flags() const {
    const std::vector<fs::path> folders = library_folders();
    if (folders.empty()) return {};
    return {"-L" + folders.front().string(), "-lcudart_static", "-lrt"};
}

std::vector<fs::path> CudaToolkit::library_folders() const {
    std::error_code ignored;
    const fs::path home = fs::canonical(nvcc_, ignored).parent_path().parent_path();
    for (const fs::path &folder : {home / "lib64", home / "lib", home / "lib/x86_64-linux-gnu"})
        if (fs::exists(folder / "libcudart_static.a", ignored)) return {folder, folder / "stubs"};
    return {};
}

} // namespace sprat::codegen
