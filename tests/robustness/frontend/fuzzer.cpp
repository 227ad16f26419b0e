// Source text through the front end, the passes and the printers. Text is either refused with an error, or gives
// well-formed host code and kernels.

#include "fuzzer.h"

#include "codegen/explain.h"
#include "codegen/sources.h"
#include "frontend/frontend.h"
#include "ir/printer.h"

#include <fcntl.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

using namespace sprat;
using fuzz::require;

/// Clang's library is not instrumented, so it would never unpoison what its inline allocators poison here.
extern "C" const char *__asan_default_options() { // NOLINT(*-reserved-identifier, *-identifier-naming)
    return "allow_user_poisoning=0:detect_leaks=0";
}

namespace {

/// Reading the C library's headers would take most of the time, so their guards are defined and Clang declares the
/// functions itself.
const std::vector<std::string> flags{"-D_STDIO_H",
                                     "-D_STDLIB_H",
                                     "-D_STRING_H",
                                     "-D_MATH_H",
                                     "-DNAN=__builtin_nanf(\"\")",
                                     "-DINFINITY=__builtin_inff()",
                                     "-Disnan=__builtin_isnan",
                                     "-Wno-implicit-function-declaration",
                                     "-fno-caret-diagnostics",
                                     "-fno-spell-checking",
                                     "-Xclang",
                                     "-disable-llvm-passes"};

/// Takes what Clang prints, and leaves standard error to the fuzzer.
class Messages {
public:
    Messages() { redirect(open(file_.path().c_str(), O_WRONLY), true); }
    Messages(const Messages &) = delete;
    Messages &operator=(const Messages &) = delete;
    ~Messages() { redirect(STDERR_FILENO, false); }

    std::string text() const { return (*llvm::MemoryBuffer::getFile(file_.path()))->getBuffer().str(); }

private:
    static void redirect(int descriptor, bool owns_it) {
        llvm::raw_fd_ostream *stream = &llvm::errs();
        std::destroy_at(stream);
        std::construct_at(stream, descriptor, owns_it, /*unbuffered=*/true);
    }

    fuzz::MemoryFile file_{""};
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    const fuzz::MemoryFile source(fuzz::as_text(data, size));
    const Messages messages;
    const std::optional<frontend::Unit> unit =
        frontend::translate({source.path(), SPRAT_CLANG, SPRAT_INCLUDE_DIR, flags});
    if (!unit) {
        require(messages.text().find("error: ") != std::string::npos, "a refusal has a reason", messages.text());
        return 0;
    }
    const bool is_broken = llvm::verifyModule(*unit->host, &llvm::errs());
    require(!is_broken, "the host code is well formed", messages.text());
    for (const ir::Kernel &kernel : unit->program.kernels) ir::to_string(kernel);

    // The length chooses the options, so that an input is plain source.
    const codegen::Plan plan = codegen::make_plan(
        unit->program,
        {.check = size % 5 == 0, .fast_math = size % 3 == 0, .debug = size % 2 == 0, .optimise = size % 11 != 0});
    codegen::explain(plan, std::nullopt);
    codegen::cpp_source(plan, std::nullopt);
    codegen::cuda_source(plan);
    return 0;
}
