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
    std::string declarations, conversions;
    for (const auto &variant : variants) {
        if (variant.declaration.empty() || !defined.contains(variant.name)) continue;
        declarations += fmt::format("#line {} {}\n{}int {}({});\n", variant.line, ir::quoted(variant.file),
                                    is_c ? "" : "extern \"C\" ", variant.name, variant.parameters);
        conversions +=
            fmt::format("static_assert(sizeof(static_cast<int (*)({})>({})), \"\");\n", variant.parameters, variant.name);
    }
    if (declarations.empty()) return true;
    const auto write = [&](const std::string &text) {
        write_text(epilogue, "#include <sprat/variant.h>\n#include <stdbool.h>\n" + text);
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
                       : "is not linked; add the file that defines",
                   variant.name, variant.parameters);
    }
}

} // namespace sprat::driver
