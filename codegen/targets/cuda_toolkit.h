// The CUDA toolkit, as the way from CUDA text to code for GPUs.
#pragma once

#include "codegen/plan.h"
#include "codegen/targets/process.h"

#include <filesystem>

namespace sprat::codegen {

enum class CudaOutput : std::uint8_t { FatBinary, Ptx };

class CudaToolkit {
public:
    /// The toolkit of $CUDACXX, $CUDA_HOME, $CUDA_PATH, the PATH or /usr/local/cuda, or why there is none.
    /// `architectures` are like "sm_90"; with none, it takes one of each family that the toolkit knows.
    /// Throws std::runtime_error for one that it does not know.
    static std::variant<CudaToolkit, std::string> find(const std::vector<std::string> &architectures);

    Command kernels_command(const std::filesystem::path &source, const std::filesystem::path &include_folder,
                            const Options &options, CudaOutput kind, const std::filesystem::path &output) const;

    /// The start of a command that compiles a user's own .cu file.
    Command object_command() const;

    /// What such a file's object needs from the linker.
    std::vector<std::string> link_flags() const;
    /// Where its libraries are, and then its stand-ins for the driver's. Empty if they are not to be found.
    std::vector<std::filesystem::path> library_folders() const;

private:
    CudaToolkit(std::filesystem::path nvcc, std::vector<int> architectures)
        : nvcc_(std::move(nvcc)), architectures_(std::move(architectures)) {}

    std::filesystem::path nvcc_;
    std::vector<int> architectures_; ///< Ascending
};

} // namespace sprat::codegen
