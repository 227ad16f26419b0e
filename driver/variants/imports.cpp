#include "driver/variants/imports.h"

#include "codegen/targets/llvm_backend.h"
#include "driver/paths.h"
#include "driver/variants/symbols.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>
#include <llvm/TargetParser/Host.h>

namespace sprat::driver {
namespace {

/// "cublas", of -lcublas or of a path to libcublas.so.13; or nothing.
std::string library_name(const std::string &word) {
    if (word.starts_with("-l")) return word.substr(2);
    const std::string file = fs::path(word).filename();
    const std::size_t end = file.find(".so");
    return file.starts_with("lib") && end != std::string::npos ? file.substr(3, end - 3) : "";
}

fs::path find_shared(const std::string &word, const std::vector<fs::path> &folders) {
    if (!word.starts_with("-l")) return word;
    std::error_code ignored;
    for (const fs::path &folder : folders)
        if (fs::path file = folder / ("lib" + library_name(word) + ".so"); fs::exists(file, ignored)) return file;
    return {};
}

std::string bytes_of(std::string_view text) {
    std::string numbers;
    for (const unsigned char letter : text) numbers += fmt::format("{}, ", letter);
    return numbers + "0";
}

/// The layouts are those of Library and Import in the runtime. The linker drops the jumps that nothing takes.
std::string jumps_to(const SharedLibrary &library, const fs::path &file, std::set<std::string> &done) {
    const bool only_links = file.parent_path().filename() == "stubs";
    const std::string number = llvm::toHex(library.soname);
    std::string text = fmt::format(R"(.section .rodata
.Lsoname{0}: .byte {1}
.Lpath{0}: .byte {2}
.section sprat_libraries, "awR"
.balign 8
.Llibrary{0}: .quad .Lsoname{0}, .Lpath{0}
)",
                                   number, bytes_of(library.soname),
                                   bytes_of(only_links ? library.soname : fs::canonical(file).string()));
    for (const std::string &name : library.functions) {
        const bool is_word = std::ranges::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; });
        if (!is_word || name == "_init" || name == "_fini" || !done.insert(name).second) continue;
        text += fmt::format(R"(.section .text.{0}, "ax"
.weak {0}
.hidden {0}
.type {0}, @function
{0}: endbr64
leaq .Limport_{0}(%rip), %r11
jmp *(%r11)
.section .data.{0}, "aw"
.balign 8
.Limport_{0}: .quad sprat_bind_import, .Llibrary{1}, 1f
1: .asciz "{0}"
)",
                            name, number);
    }
    return text;
}

} // namespace

bool names_cuda_library(const std::string &word) {
    static const llvm::Regex names("^(cuda|(cudart|cublas|cusolver|cusparse|cufft|curand|cudnn|cutensor|cudss|nccl|"
                                   "npp|nvrtc|nvJitLink|nvjpeg).*)$");
    return names.match(library_name(word));
}

void import_cuda_libraries(std::vector<std::string> &for_linker, const std::vector<fs::path> &toolkit_folders,
                           const fs::path &object) {
    std::vector<fs::path> folders;
    for (const std::string &word : for_linker)
        if (word.starts_with("-L")) folders.emplace_back(word.substr(2));
    folders.insert(folders.end(), toolkit_folders.begin(), toolkit_folders.end());
    folders.insert(folders.end(), {"/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"});

    std::string text;
    std::set<std::string> sonames, functions;
    std::erase_if(for_linker, [&](const std::string &word) {
        if (!names_cuda_library(word)) return false;
        if (library_name(word) == "cudart") return true; // its static form is linked in
        const fs::path file = find_shared(word, folders);
        const SharedLibrary library = read_shared_library(file);
        if (library.soname.empty()) return false;
        if (sonames.insert(library.soname).second) text += jumps_to(library, file, functions);
        return true;
    });
    if (text.empty()) return;
    llvm::LLVMContext context;
    llvm::Module module("", context);
    module.setTargetTriple(llvm::sys::getDefaultTargetTriple());
    module.setModuleInlineAsm(text);
    codegen::write_object(module, false, object);
    for_linker.push_back(object);
}

} // namespace sprat::driver
