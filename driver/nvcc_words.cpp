#include "driver/nvcc_words.h"

#include "codegen/targets/process.h"
#include "driver/paths.h"
#include "driver/scratch.h"

#include <algorithm>
#include <fmt/format.h>

namespace sprat::driver {
namespace {

std::string include_line(const fs::path &file) {
    const std::string name = fs::exists(file) ? fs::absolute(file) : file;
    if (name.find_first_of("\"\n") == std::string::npos) return fmt::format("#include \"{}\"\n", name);
    if (name.find_first_of(">\n") == std::string::npos) return fmt::format("#include <{}>\n", name);
    throw std::runtime_error(
        fmt::format("nvcc cannot read '{}': its path has a line break, or both '\"' and '>'", name));
}

/// As GCC and Clang read it from a response file.
std::string escaped(std::string_view word) {
    std::string text;
    for (const char letter : word) text += {'\\', letter};
    return text;
}

} // namespace

std::vector<std::string> words_for_nvcc(const fs::path &source, const std::vector<std::string> &flags,
                                        fs::path temporary) {
    std::vector<std::string> words = flags;
    words.push_back(source);
    if (std::ranges::all_of(words, codegen::is_plain_to_shell) &&
        codegen::is_plain_to_shell(fs::weakly_canonical(source).native()))
        return words;

    std::string options, includes;
    for (std::size_t i = 0; i + 1 < flags.size(); i += 2) {
        if (flags[i] == "-include")
            includes += include_line(flags[i + 1]);
        else
            options += fmt::format("{} {}\n", flags[i], escaped(flags[i + 1]));
    }
    const fs::path response = temporary.replace_extension(".flags"), wrapper = temporary.replace_extension(".cu");
    write_text(response, options);
    write_text(wrapper, includes + include_line(source));
    return {"-Xcompiler", "@" + response.string(), wrapper};
}

bool nvcc_can_name(const fs::path &file) { return fs::absolute(file).native().find('"') == std::string::npos; }

} // namespace sprat::driver
