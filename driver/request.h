// What a command line asks spratc to do.
#pragma once

#include "codegen/unit.h"

#include <filesystem>
#include <span>

namespace sprat::driver {

enum class Goal : std::uint8_t { Executable, Library, Archive, Objects, Run, Emit, Help, Version };
enum class Emitted : std::uint8_t { Cpp, Cuda, OpenCl, Ir, Llvm, Ptx };
enum class InputKind : std::uint8_t { Sprat, C, Cpp, Cuda, LinkerFile, LinkerFlag };

/// Files and linker flags keep their order, which matters to the linker.
struct Input {
    InputKind kind;
    std::string text;

    bool is_source() const { return kind < InputKind::LinkerFile; }
};

struct Request {
    Goal goal = Goal::Executable;
    Emitted emitted = Emitted::Cpp;
    std::vector<Input> inputs;
    std::optional<std::filesystem::path> output, header;
    std::vector<std::string> program_arguments;

    codegen::Options kernels;
    bool explain = false;
    bool cuda = true, mpi = false;
    std::vector<std::string> cuda_architectures;

    std::string optimisation = "-O2";
    std::vector<std::string> preprocessor_flags; ///< For every source
    std::vector<std::string> host_flags;         ///< For every source that Clang compiles
    std::vector<std::string> c_flags, cpp_flags;
    std::vector<std::string> sanitizer_flags; ///< For host code, kernels and the linker

    std::vector<std::string> dependency_flags; ///< -MD and its kin, less the two below
    std::optional<std::string> dependency_file;
    std::vector<std::string> dependency_targets;
};

/// Throws std::runtime_error, with a message for the user, if the words make no sense or name a missing file.
Request parse_request(std::span<const std::string> words);

/// The object that -c makes of a source, or else the program.
std::filesystem::path output_for(const Request &request, const Input &source);

std::string_view help_text();

} // namespace sprat::driver
