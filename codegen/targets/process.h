#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sprat::codegen {

/// A program's path, then its arguments. No shell reads it.
using Command = std::vector<std::string>;

/// Runs it, with this process's standard streams, and says whether it succeeded.
/// Throws std::runtime_error if it could not be started or was killed, as then it has said nothing itself.
bool run_command(const Command &command);

/// Whether a word can be given to nvcc, which splits some at commas and pastes them all into commands for a shell.
bool is_plain_to_shell(std::string_view word);

/// What it prints, if it succeeds.
std::optional<std::string> output_of(const Command &command);

} // namespace sprat::codegen
