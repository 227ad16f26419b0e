#include "driver/dependencies.h"

#include "driver/paths.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sprat::driver {
namespace {

bool asks_for(const Request &request, std::string_view flag) {
    return std::ranges::count(request.dependency_flags, flag) > 0;
}

std::string for_make(std::string_view path) {
    std::string word;
    for (const char letter : path) {
        if (letter == ' ' || letter == '\t' || letter == '#') word += '\\';
        if (letter == '$') word += '$';
        word += letter;
    }
    return word;
}

} // namespace

std::vector<std::string> prerequisites_in(std::string_view rules) {
    std::vector<std::string> files(1);
    rules.remove_prefix(rules.find(':') + 1);
    while (!rules.empty() && rules.front() != '\n') {
        const std::string_view pair = rules.substr(0, 2);
        const bool is_escape = pair == "\\ " || pair == "\\#" || pair == "$$", is_break = pair == "\\\n";
        if (is_break || rules.front() == ' ')
            files.emplace_back();
        else
            files.back() += rules[is_escape ? 1 : 0];
        rules.remove_prefix(is_escape || is_break ? 2 : 1);
    }
    std::erase(files, "");
    return files;
}

std::optional<fs::path> dependency_file_for(const Request &request, const Input &source) {
    if (!asks_for(request, "-MD") && !asks_for(request, "-MMD")) return std::nullopt;
    if (request.dependency_file) return *request.dependency_file;
    return request.output.value_or(fs::path(source.text).filename()).replace_extension(".d");
}

std::string dependency_rule(const Request &request, const Input &source, const std::vector<std::string> &files) {
    std::vector<std::string> targets;
    targets.reserve(request.dependency_targets.size());
    for (const std::string &flag : request.dependency_targets)
        targets.push_back(flag.starts_with("-MQ") ? for_make(flag.substr(3)) : flag.substr(3));
    if (targets.empty()) targets.push_back(for_make(output_for(request, source).string()));

    std::string rule = fmt::format("{}: {}", fmt::join(targets, " "), for_make(source.text)), phonies;
    for (const std::string &file : files) {
        if (std::error_code ignored; fs::equivalent(file, source.text, ignored)) continue;
        rule += " \\\n  " + for_make(file);
        if (asks_for(request, "-MP")) phonies += for_make(file) + ":\n";
    }
    return rule + "\n" + phonies;
}

} // namespace sprat::driver
