#include "energy/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>
#include <vector>

namespace sprat::energy {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); j++) {
            const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = std::exchange(row[j], best);
        }
    }
    return row.back();
}

} // namespace

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view spaces = " \t\r\n";
    const size_t first = text.find_first_not_of(spaces);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char &c : result)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return result;
}

std::string shown(std::string_view text, size_t longest) {
    std::string start(text.substr(0, longest));
    std::ranges::replace_if(start, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    return text.size() > longest ? start + "..." : start;
}

std::string in_quotes(std::string_view text) { return "'" + shown(text) + "'"; }

std::string listed(std::span<const std::string_view> names) {
    std::string result;
    for (size_t i = 0; i < names.size(); i++) {
        if (i > 0) result += i + 1 == names.size() ? " and " : ", ";
        result += names[i];
    }
    return result;
}

std::string number_text(double value) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> names) {
    word = word.substr(0, longest_quotation);
    const std::string_view first_word = word.substr(0, word.find_first_of("_- "));
    std::optional<std::string_view> best;
    size_t least = 0;
    for (const std::string_view name : names) {
        const size_t distance = edit_distance(word, name);
        const bool close =
            distance <= std::max<size_t>(2, name.size() / 3) || (first_word.size() > 2 && name.starts_with(first_word));
        if (close && (!best || distance < least)) {
            best = name;
            least = distance;
        }
    }
    return best;
}

} // namespace sprat::energy
