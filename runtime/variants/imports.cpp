// What each program or library does for itself, whichever runtime serves it: listing its variants, and loading the CUDA
// libraries that driver/variants/imports.h left unlinked.

#include "runtime/text.h"
#include "sprat/abi.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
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

namespace {

const char *load_libraries() {
    static const std::string *const problem = []() -> const std::string * {
        for (const Library &library : std::span(+__start_sprat_libraries, +__stop_sprat_libraries))
            if (!open_library(library))
                return new std::string(sprat::runtime::text("cannot load ", library.soname, ": ", dlerror()));
        return nullptr;
    }();
    return problem ? problem->c_str() : nullptr;
}

/// A header may declare a variant to several files.
bool are_alike(const SpratVariant &a, const SpratVariant &b) {
    return a.site.sprat_line == b.site.sprat_line && a.is_cuda == b.is_cuda && std::strcmp(a.name, b.name) == 0 &&
           std::strcmp(a.site.sprat_file, b.site.sprat_file) == 0 && !a.run == !b.run && a.tune_count == b.tune_count &&
           (a.tune_count == 0 || *a.tunes == *b.tunes);
}

} // namespace

extern "C" [[gnu::visibility("hidden")]] void sprat_add_variant(SpratVariant *variant) {
    if (variant->kernel->abi_version != SPRAT_ABI_VERSION) return; // its first call says so
    SpratVariant **end = variant->kernel->variants;
    for (; *end; end = &(*end)->next)
        if (are_alike(**end, *variant)) return;
    variant->load = load_libraries;
    *end = variant;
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
