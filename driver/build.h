#pragma once

#include "driver/jobs.h"
#include "driver/outputs.h"
#include "driver/toolchain.h"
#include "driver/variants/foreign.h"

namespace sprat::codegen {
struct CppCompilation;
}

namespace sprat::driver {

struct Notes;

/// One run of the compiler. Its steps give false, having printed why, or throw.
class Build {
public:
    Build(const Request &request, const std::filesystem::path &home, Scratch &scratch);

    bool emit();
    bool make_objects();
    /// Or a library.
    bool make_program(const std::filesystem::path &program);

    /// Puts what those made in its place.
    void publish();

private:
    struct Translated;
    using Objects = std::vector<std::string>;

    std::optional<Translated> translate(const Input &source);
    std::string text_of(const Translated &translated);
    std::optional<Objects> start_compiling(const Input &source);
    Objects start_compiling(const Translated &translated);
    Objects start_compiling_foreign(const Input &source);
    std::optional<std::vector<Objects>> start_compiling_all();
    bool link(std::vector<std::string> for_linker, const std::filesystem::path &program);
    void note_cpu_only();
    void compile_cuda(const codegen::Plan &plan, codegen::CudaOutput kind, const std::filesystem::path &source,
                      const std::filesystem::path &output);
    void write_header(const Notes &notes);
    codegen::CppCompilation cpp_compilation() const;
    std::filesystem::path list_of_reads(const Input *source);

    const Request &request_;
    Toolchain tools_;
    Scratch &scratch_;
    Outputs outputs_;
    Jobs jobs_;
    /// Where a tool lists the files that it read, with the source that it compiled, or null for the linker.
    std::vector<std::pair<const Input *, std::filesystem::path>> lists_of_reads_;
    std::vector<SideFiles> side_files_;
    Variants variants_; ///< of the .sprat files and objects so far
    bool said_cpu_only_ = false;
};

} // namespace sprat::driver
