#pragma once

#include "codegen/targets/cuda_toolkit.h"
#include "driver/request.h"
#include "driver/side_files.h"

namespace sprat::driver {

/// The programs and files that spratc works with, and the commands that use them.
class Toolchain {
public:
    /// `home` holds bin, include and lib.
    Toolchain(const Request &request, const std::filesystem::path &home);

    const std::filesystem::path &clang() const { return clang_; }
    const std::filesystem::path &include_folder() const { return include_folder_; }

    /// Null if there is none, or none is wanted. It is looked for when first asked for.
    const codegen::CudaToolkit *cuda();
    std::optional<std::string> why_no_cuda();

    /// The flags that compile a .sprat, .c or .cpp file as the request asks, and list the files that it reads.
    std::vector<std::string> clang_flags(const Input &source, const std::filesystem::path &list_of_reads,
                                         const SideFiles &beside) const;

    /// For a source that is not SPRAT.
    codegen::Command compile_command(const Input &source, const std::filesystem::path &object,
                                     const std::filesystem::path &list_of_reads, const SideFiles &beside);

    /// Compiles `epilogue` as if it came at the end of such a source, for its errors alone. Other files are made beside
    /// it.
    codegen::Command check_command(const Input &source, const std::filesystem::path &epilogue);

    /// Makes one object of several.
    codegen::Command merge_command(const std::vector<std::string> &objects, const std::filesystem::path &merged) const;

    codegen::Command link_command(const std::vector<std::string> &inputs, const std::filesystem::path &program,
                                  bool has_cuda_variants);

private:
    std::vector<std::string> dependency_flags(const std::filesystem::path &list) const;
    std::vector<std::string> language_flags(const Input &source) const;
    codegen::Command linker() const;
    std::vector<std::string> library_flags() const;

    const Request &request_;
    std::filesystem::path clang_, include_folder_, library_folder_;
    std::optional<std::variant<codegen::CudaToolkit, std::string>> cuda_;
};

} // namespace sprat::driver
