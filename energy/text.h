#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Small pieces of text handling for settings and their messages. None depends on the program's locale.
namespace sprat::energy {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

constexpr std::size_t longest_quotation = 60;

/// The user's text as a message may hold it: cut short if long, and with control characters replaced.
std::string shown(std::string_view text, std::size_t longest = longest_quotation);

/// The same, in single quotes.
std::string in_quotes(std::string_view text);

/// "a, b and c".
std::string listed(std::span<const std::string_view> names);

/// The shortest digits that read back as `value`.
std::string number_text(double value);

/// The name that `word` is most likely a slip for, if any is close.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> names);

} // namespace sprat::energy
