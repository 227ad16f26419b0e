// Dependency files, in Make's syntax. The tools write them to say what they read, and spratc writes the user's own.
#pragma once

#include "driver/request.h"

namespace sprat::driver {

/// The files that the first rule depends on.
std::vector<std::string> prerequisites_in(std::string_view rules);

/// Where the rule for a source goes, if one was asked for.
std::optional<std::filesystem::path> dependency_file_for(const Request &request, const Input &source);

/// The rule that -MD and its kin ask for.
std::string dependency_rule(const Request &request, const Input &source, const std::vector<std::string> &files);

} // namespace sprat::driver
