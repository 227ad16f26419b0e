// Loads the CUDA libraries that driver/variants/imports.h left unlinked.
#include "runtime/variants/imports.h"

#include "runtime/text.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <span>

namespace {

struct Library {
    const char *soname, *path; ///< the latter is where it was at the link
};

struct Import {
    void *target;
    const Library *library;
    const char *name;
};

void *open_library(const Library &library) {
    void *handle = dlopen(library.soname, RTLD_LAZY);
    return handle ? handle : dlopen(library.path, RTLD_LAZY);
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses these names
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const Library __start_sprat_libraries[], __stop_sprat_libraries[];
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

const char *sprat::runtime::load_cuda_libraries() {
    static const std::string *const problem = []() -> const std::string * {
        for (const Library &library : std::span(+__start_sprat_libraries, +__stop_sprat_libraries))
            if (!open_library(library))
                return new std::string(sprat::runtime::text("cannot load ", library.soname, ": ", dlerror()));
        return nullptr;
    }();
    return problem ? problem->c_str() : nullptr;
}

/// Variants run only once the libraries have loaded, so this can fail only where the program calls them itself.
extern "C" [[gnu::used, gnu::visibility("hidden")]] void *sprat_resolve_import(Import *import) {
    void *library = open_library(*import->library);
    void *target = library ? dlsym(library, import->name) : nullptr;
    if (!target) {
        std::fprintf(stderr, "sprat: error: cannot call %s: %s\n", import->name, dlerror());
        std::exit(1);
    }
    __atomic_store_n(&import->target, target, __ATOMIC_RELEASE);
    return target;
}

// An import's first target. %r11 holds the Import, and all the arguments must reach the real function.
asm(R"(
.pushsection .text.sprat_bind_import, "ax", @progbits
.globl sprat_bind_import
.hidden sprat_bind_import
.type sprat_bind_import, @function
sprat_bind_import:
    .cfi_startproc
    endbr64
    subq $184, %rsp
    .cfi_adjust_cfa_offset 184
    .set .Lplace, 128
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    movq %\register, .Lplace(%rsp)
    .set .Lplace, .Lplace + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\number, 16 * \number(%rsp)
    .endr
    movq %r11, %rdi
    call sprat_resolve_import
    movq %rax, %r11
    .set .Lplace, 128
    .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    movq .Lplace(%rsp), %\register
    .set .Lplace, .Lplace + 8
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16 * \number(%rsp), %xmm\number
    .endr
    addq $184, %rsp
    .cfi_adjust_cfa_offset -184
    jmp *%r11
    .cfi_endproc
.size sprat_bind_import, . - sprat_bind_import
.popsection
)");
