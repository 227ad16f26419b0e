// Changes source a token or a phrase at a time. Most changes to bytes would get no further than the parser.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// NOLINTBEGIN(*-identifier-naming): libFuzzer fixes these names
extern "C" [[gnu::weak]] std::size_t LLVMFuzzerMutate(std::uint8_t *data, std::size_t size, std::size_t most);

namespace {

using Tokens = std::vector<std::string_view>;

/// Each line holds alternatives, between `|` and spaces. A token that is one of them can become another.
constexpr std::string_view families[] = {
    // NOLINTNEXTLINE(bugprone-suspicious-missing-comma): one family, on three lines
    " int | float | double | long | char | short | unsigned | _Bool | void | unsigned char | unsigned long | const int"
    " | long double | __int128 | _Float16 | _Complex float | _BitInt(7) | volatile int | _Atomic int | stream<int>"
    " | __auto_type | enum { e } | struct { int a[2]; float x; } | typeof(int[2]) | typeof(int *) | static const int ",
    " in | out | inout | gather | gather(wrap) | gather(zero, mirror) | gather(halo) | scatter | scan | append ",
    " map | reduce | task ",
    " clamp | zero | wrap | mirror | halo ",
    " + | - | * | / | % | << | >> | & | ^ | && | || | < | > | <= | >= | == | != | ?: | , | min | max ",
    " = | += | -= | *= | /= | %= | <<= | >>= | &= | ^= ",
    " ++ | -- | ! | ~ | sizeof | __extension__ | __real__ | (void) ",
    " if | while | switch ",
    " break | continue | return | goto end ",
    " static | const | extern | inline | typedef | register | _Thread_local | __attribute__((aligned(64))) ",
    " struct | union | enum ",
    " indexof | extentof | abs | sqrtf | exp | floorf | __builtin_popcount | __builtin_isnan | printf ",
    " fmaxf | fmin | powf | frexp | ldexpf | modff | memcpy | __builtin_expect | __builtin_choose_expr ",
    " streamGet | streamSet | streamFill | streamRead | streamWrite | streamCopy | streamView | streamFree"
    " | streamAlloc | streamWrap | streamSlice | streamReshape | streamExtent | streamRank | streamLength "};

constexpr std::string_view numbers =
    " 0 | 1 | 2 | 3 | 4 | -1 | 31 | 32 | 64 | 255 | 1000 | 65536 | 2147483647 | (-2147483647 - 1) | 4294967295u"
    " | 9223372036854775807 | (-9223372036854775807 - 1) | 18446744073709551615u | 0.5f | -0.0 | 1e308 | NAN | 'a'"
    " | \"a\" | indexof(0) | extentof(1) | (int){1} | ({ 1; }) | {0} | {} ";

/// What a phrase can be put inside, at `@`.
constexpr std::string_view frames =
    " (@) | {@} | [@] | -@ | &@ | *@ | @++ | @[0] | @[[1]] | @.x | (@ ? @ : @) | (@, @) | (@ = @) | ({ @; })"
    " | (long)@ | (float)@ | sizeof(@) | (typeof(@)){@} | _Generic(@, default: @) | for (int i = 0; i < 3; i++) { @ }"
    " | do { @ } while (0); | if (indexof(0)) { @ } | switch (indexof(0)) { case 1: @ default: @ } | @ @ ";

Tokens alternatives(std::string_view line) {
    Tokens found;
    for (std::size_t cut = 0; (cut = line.find(" | ")) != std::string_view::npos; line.remove_prefix(cut + 2))
        found.push_back(line.substr(1, cut - 1));
    found.push_back(line.substr(1, line.size() - 2));
    return found;
}

bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

/// Comments are dropped. A newline is a token, for the preprocessor's sake.
Tokens split(std::string_view text) {
    constexpr std::string_view operators = "+-*/%<>=!&|^";
    Tokens tokens;
    while (!text.empty()) {
        std::size_t length = 1;
        const bool is_number = std::isdigit(static_cast<unsigned char>(text[0]));
        if (text.starts_with("//") || text[0] == '#')
            length = text.find('\n');
        else if (text[0] == '"')
            length = std::min(text.find('"', 1), text.size()) + 1;
        else if (is_in_word(text[0]))
            while (length < text.size() && (is_in_word(text[length]) || (is_number && text[length] == '.'))) ++length;
        else if (operators.find(text[0]) != std::string_view::npos)
            length = text.find_first_not_of(operators);
        length = std::min(length, text.size());
        if (text[0] != ' ' && !text.starts_with("//")) tokens.push_back(text.substr(0, length));
        text.remove_prefix(length);
    }
    return tokens;
}

std::string join(std::span<const std::string_view> tokens) {
    std::string text;
    for (const std::string_view token : tokens) text.append(token).append(token == "\n" ? "" : " ");
    return text;
}

class Mutator {
public:
    explicit Mutator(unsigned seed) : random_(seed) {}

    bool one_in(std::size_t count) { return below(count) == 0; }

    /// Changes one place in `text`, perhaps with something from `donor`.
    std::string change(std::string_view text, std::string_view donor) {
        const Tokens tokens = split(text), others = split(donor);
        if (tokens.empty() || others.empty()) return std::string(text);
        const bool takes_statement = one_in(4);
        std::span<const std::string_view> old = takes_statement ? statement(tokens) : operand(tokens);
        std::string made;
        if (!takes_statement && one_in(2)) {
            old = std::span(tokens).subspan(below(tokens.size()), 1);
            made = relative(old[0], others);
        } else if (one_in(3)) {
            for (const char letter : any(alternatives(frames))) made += letter == '@' ? join(old) : std::string{letter};
        } else if (!one_in(8)) {
            made = takes_statement ? join(statement(others)) + (one_in(2) ? join(old) : "") : join(operand(others));
        }
        return join({tokens.data(), old.data()}) + made + " " +
               join({old.data() + old.size(), tokens.data() + tokens.size()});
    }

private:
    std::size_t below(std::size_t count) { return random_() % count; }
    std::string_view any(const Tokens &tokens) { return tokens[below(tokens.size())]; }

    std::string_view relative(std::string_view token, const Tokens &others) {
        for (const std::string_view family : families)
            if (const Tokens kin = alternatives(family); std::ranges::count(kin, token) > 0) return any(kin);
        if (std::isdigit(static_cast<unsigned char>(token[0]))) return any(alternatives(numbers));
        return is_in_word(token[0]) ? operand(others)[0] : token;
    }

    /// Just past the token at `first`, or past its partner if it opens a bracket.
    static std::size_t past(const Tokens &tokens, std::size_t first) {
        int depth = 0;
        do {
            depth += tokens[first] == "(" || tokens[first] == "[" || tokens[first] == "{";
            depth -= tokens[first] == ")" || tokens[first] == "]" || tokens[first] == "}";
        } while (++first < tokens.size() && depth > 0);
        return first;
    }

    /// A name or number that follows punctuation, with its calls and subscripts.
    std::span<const std::string_view> operand(const Tokens &tokens) {
        std::size_t first = below(tokens.size());
        while (first > 0 && (!is_in_word(tokens[first][0]) || is_in_word(tokens[first - 1][0]))) --first;
        std::size_t last = first + 1;
        while (last < tokens.size() && (tokens[last] == "(" || tokens[last] == "[")) last = past(tokens, last);
        return std::span(tokens).subspan(first, last - first);
    }

    std::span<const std::string_view> statement(const Tokens &tokens) {
        const auto ends_one = [&](std::size_t index) { return tokens[index] == ";" || tokens[index] == "}"; };
        std::size_t first = below(tokens.size());
        while (first > 0 && !ends_one(first - 1) && tokens[first - 1] != "{") --first;
        std::size_t last = past(tokens, first);
        while (last < tokens.size() && !ends_one(last - 1)) last = past(tokens, last);
        return std::span(tokens).subspan(first, last - first);
    }

    std::minstd_rand random_;
};

std::string_view as_text(const std::uint8_t *data, std::size_t size) {
    return {reinterpret_cast<const char *>(data), size};
}

std::size_t put(const std::string &text, std::uint8_t *data, std::size_t most) {
    return text.copy(reinterpret_cast<char *>(data), most);
}

} // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t *data, std::size_t size, std::size_t most, unsigned seed) {
    Mutator mutator(seed);
    if (mutator.one_in(8)) return LLVMFuzzerMutate(data, size, most);
    return put(mutator.change(as_text(data, size), as_text(data, size)), data, most);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t *data, std::size_t size, const std::uint8_t *donor,
                                                 std::size_t donor_size, std::uint8_t *made, std::size_t most,
                                                 unsigned seed) {
    return put(Mutator(seed).change(as_text(data, size), as_text(donor, donor_size)), made, most);
}
// NOLINTEND(*-identifier-naming)
