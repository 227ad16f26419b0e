#include "driver/variants/foreign.h"

#include "driver/scratch.h"
#include "driver/variants/symbols.h"
#include "ir/printer.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace sprat::driver {
namespace {

bool succeeds_quietly(const codegen::Command &command) {
    const int errors = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDERR_FILENO);
    const bool succeeded = codegen::run_command(command);
    dup2(errors, STDERR_FILENO);
    close(errors);
    close(nowhere);
    return succeeded;
}

} // namespace

bool may_be_left_out(const Input &source) {
    const std::string text = source.kind == InputKind::Cuda ? read_text(source.text) : "";
    return text.find("SpratContext") != std::string::npos || text.find("sprat/variant.h") != std::string::npos;
}

bool check_signatures(const Variants &variants, const std::filesystem::path &object, InputKind language,
                      const std::filesystem::path &epilogue, const codegen::Command &check) {
    const std::set<std::string> defined = symbols_defined_in(object);
    const bool is_c = language == InputKind::C;
    std::string sizes, declarations, conversions;
    for (const auto &variant : variants) {
        if (variant.declaration.empty() || !defined.contains(variant.name)) continue;
        for (const auto &[type, size] : variant.sizes)
            sizes += fmt::format(
                "#line {0} {1}\n{2}(sizeof({3}) == {4}, \"variant {5} takes a {3} of {4} bytes; define it in \""
                "\"a header that both files include\");\n",
                variant.line, ir::quoted(variant.file), is_c ? "_Static_assert" : "static_assert", type, size,
                variant.name);
        declarations += fmt::format("#line {} {}\n{}int {}({});\n", variant.line, ir::quoted(variant.file),
                                    is_c ? "" : "extern \"C\" ", variant.name, variant.parameters);
        conversions += fmt::format("static_assert(sizeof(static_cast<int (*)({})>({})), \"\");\n", variant.parameters,
                                   variant.name);
    }
    if (declarations.empty()) return true;
    const auto write = [&](const std::string &text) {
        write_text(epilogue, "#include <sprat/variant.h>\n#include <stdbool.h>\n" + sizes + text);
    };
    // A second declaration gives the better message and sees into namespaces, but objects to noexcept.
    if (!is_c && (write(conversions), succeeds_quietly(check))) return true;
    write(declarations);
    return codegen::run_command(check);
}

void report_unlinked(const Variants &variants, const std::vector<std::string> &for_linker) {
    std::set<std::string> defined;
    for (const std::string &word : for_linker) defined.merge(symbols_defined_in(word));
    for (const auto &variant : variants) {
        if (variant.declaration.empty() || !defined.insert(variant.name).second) continue;
        const std::string mangled = fmt::format("_Z{}{}", variant.name.size(), variant.name);
        const auto next = defined.lower_bound(mangled);
        fmt::print(stderr, "{}:{}: error: variant '{}' of kernel '{}' {} 'int {}({})'\n", variant.file, variant.line,
                   variant.name, variant.kernel,
                   next != defined.end() && next->starts_with(mangled)
                       ? "is defined as a C++ function; it must be extern \"C\", and be"
                       : "is not linked; a file of this build must define, and not as static,",
                   variant.name, variant.parameters);
    }
}

} // namespace sprat::driver
