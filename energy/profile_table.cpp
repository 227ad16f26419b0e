#include "energy/profile_table.h"

#include "energy/text.h"

// Some of the parser's assertions are false on malformed text, which the code after them reports properly. They must
// neither abort nor, as they would under NDEBUG, become assumptions.
#undef NDEBUG
#define TOML_ASSERT(condition) static_assert(true)
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace sprat::energy {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view unquoted(std::string_view value) {
    const size_t first = value.find_first_not_of("\"' ");
    return first == std::string_view::npos ? "" : value.substr(first, value.find_last_not_of("\"' ") - first + 1);
}

std::string comma_advice(const std::string &key, std::string_view value) {
    const std::string_view digits = value.substr(0, value.find_first_not_of("0123456789,.eE+-"));
    std::string pointed(digits);
    std::string joined(digits);
    std::ranges::replace(pointed, ',', '.');
    std::erase(joined, ',');
    if (std::ranges::count(pointed, '.') > 1) return "a number has no commas, and at most one decimal point";
    const bool may_be_thousands = digits.size() - digits.find(',') == 4 && !digits.starts_with('0');
    return "use a decimal point, not a comma: " + key + " = " + shown(pointed) +
           (may_be_thousands ? " (or " + shown(joined) + ", if the comma marks thousands)" : "");
}

/// How to mend a value that was meant as a number, if it looks like one.
std::optional<std::string> number_advice(const std::string &key, std::string_view written) {
    const std::string_view value = unquoted(written);
    double number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    if (error != std::errc() || !std::isfinite(number)) return std::nullopt;
    const std::string_view rest = trimmed(value.substr(end - value.data()));
    const std::string mended = key + " = " + number_text(number);
    if (rest.size() > 1 && rest[0] == ',' && is_digit(rest[1])) return comma_advice(key, value);
    if (rest.empty() && value != written) return "write the number without quotes: " + mended;
    if (rest.empty() || rest == "," || rest == ";") return "write " + mended;
    if (rest.find_first_of("0123456789") != std::string_view::npos) return "write one number, without separators";
    const std::string unit = lower_case(rest);
    if (unit == "w" || unit == "s" || unit.starts_with("watt") || unit.starts_with("sec"))
        return "write the number without its unit: " + mended;
    return "write the number alone, without " + in_quotes(rest) + ", in the unit that the key names";
}

/// The parser describes what it saw; this says what the line's author most likely meant.
std::string syntax_message(std::string_view statement, std::string_view description) {
    const std::string seen = " (" + shown(description, 200) + ")";
    if (description.find("redefine") != std::string_view::npos)
        return in_quotes(trimmed(statement.substr(0, statement.find('=')))) + " is given twice; keep one";
    if (statement.starts_with('['))
        return "cannot read " + in_quotes(statement) + "; a table starts with a line such as [cpu]" + seen;
    const size_t equals = statement.find('=');
    if (equals == std::string_view::npos)
        return "cannot read " + in_quotes(statement) + "; write key = value, or start a comment with #" + seen;

    const std::string_view key = trimmed(statement.substr(0, equals));
    const std::string_view value = trimmed(statement.substr(equals + 1));
    if (description.find("parsing key") != std::string_view::npos && key.find(' ') != std::string_view::npos)
        return "cannot read the key " + in_quotes(key) + "; join its words with _, or start a comment with #";
    if (value.empty()) return in_quotes(key) + " has no value; give it one, or remove the line";
    const std::string fault = "cannot read the value " + in_quotes(value) + " of " + in_quotes(key);
    if (const auto advice = number_advice(shown(key), value)) return fault + "; " + *advice;
    if (lower_case(key) == "objective") return fault + "; put it in plain double quotes, as in objective = \"time\"";
    return fault + "; write a number such as 12.5 or 4e-6" + seen;
}

std::optional<std::string> range_fault(double value, Range range) {
    if (!std::isfinite(value)) return "must be a finite number";
    if (value < 0 && range.least == 0) return "cannot be negative; write 0 or more";
    if (value < range.least) return "must be at least " + number_text(range.least);
    if (value > range.most) return "must be at most " + number_text(range.most);
    if (range.whole && value != std::floor(value)) return "must be a whole number";
    return std::nullopt;
}

} // namespace

struct ProfileTable::Source {
    std::shared_ptr<const toml::table> document;
    const toml::table *table = nullptr;

    /// A key written exactly so comes first, since kernels' names may differ in case alone.
    [[nodiscard]] const toml::node *find(std::string_view key) const {
        if (const toml::node *exact = table->get(key)) return exact;
        for (const auto &[written, node] : *table)
            if (lower_case(written.str()) == key) return &node;
        return nullptr;
    }
};

ProfileTable::ProfileTable(const ProfileText &text, std::shared_ptr<const Source> source, std::string name)
    : text_(&text), source_(std::move(source)), name_(std::move(name)) {}

ProfileTable ProfileTable::parse(const ProfileText &text) {
    try {
        const auto document = std::make_shared<const toml::table>(toml::parse(text.text()));
        return {text, std::make_shared<const Source>(Source{document, document.get()}), ""};
    } catch (const toml::parse_error &error) {
        size_t line = error.source().begin.line;
        // A table given twice is noticed only at the start of the next line.
        if (line > 1 && error.description().find("table header: cannot redefine") != std::string_view::npos &&
            error.source().begin.column == 1 && text.statement(line - 1).starts_with('[') &&
            !text.statement(line).starts_with('['))
            line--;
        text.fail(line, syntax_message(text.statement(line), error.description()));
    }
}

bool ProfileTable::has(std::string_view key) const { return present() && source_->find(key) != nullptr; }

std::vector<std::string> ProfileTable::keys() const {
    if (!present()) return {};
    std::vector<std::pair<size_t, std::string_view>> by_line;
    for (const auto &[key, node] : *source_->table) by_line.emplace_back(node.source().begin.line, key.str());
    std::ranges::sort(by_line);
    std::vector<std::string> result;
    result.reserve(by_line.size());
    for (const auto &[line, key] : by_line) result.emplace_back(key);
    return result;
}

std::optional<double> ProfileTable::number(std::string_view key, Range range) const {
    if (!has(key)) return std::nullopt;
    const toml::node &node = *source_->find(key);
    if (!node.is_number()) {
        const auto advice = number_advice(std::string(key), '"' + node.value_or(std::string()) + '"');
        fail(key, describe(key) + " must be a number" + (advice ? "; " + *advice : ""));
    }
    const auto *integer = node.as_integer();
    const double value = integer != nullptr ? static_cast<double>(integer->get()) : node.as_floating_point()->get();
    if (const auto fault = range_fault(value, range))
        fail(key, describe(key) + " is " + number_text(value) + ", but " + *fault);
    return value;
}

std::optional<size_t> ProfileTable::choice(std::string_view key, std::span<const std::string_view> choices) const {
    if (!has(key)) return std::nullopt;
    const auto written = source_->find(key)->value<std::string>();
    if (!written) fail(key, describe(key) + " must be a word in quotes; the valid ones are " + listed(choices));
    const auto found = std::ranges::find(choices, lower_case(trimmed(*written)));
    if (found == choices.end())
        fail(key, describe(key) + " is " + in_quotes(*written) + "; the valid values are " + listed(choices));
    return found - choices.begin();
}

ProfileTable ProfileTable::table(std::string_view key) const {
    if (!has(key)) return {*text_, nullptr, inner_name(key)};
    const toml::table *inner = source_->find(key)->as_table();
    if (inner == nullptr)
        fail(key, describe(key) + " must be a table; start it with the line [" + inner_name(key) + "]");
    return {*text_, std::make_shared<const Source>(Source{source_->document, inner}), inner_name(key)};
}

std::string ProfileTable::inner_name(std::string_view key) const {
    return name_ + (name_.empty() ? "" : ".") + shown(key);
}

std::string ProfileTable::describe(std::string_view key) const {
    return in_quotes(key) + (name_.empty() ? "" : " in [" + name_ + "]");
}

void ProfileTable::fail(std::string_view key, const std::string &message) const {
    text_->fail(has(key) ? source_->find(key)->source().begin.line : 1, message);
}

void ProfileTable::fail_unknown(std::string_view key, const std::string &advice) const {
    const bool is_table = has(key) && source_->find(key)->is_table();
    fail(key, (is_table ? "unknown table [" + inner_name(key) + "]" : "unknown key " + describe(key)) + "; " + advice);
}

} // namespace sprat::energy
