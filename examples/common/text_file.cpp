#include "text_file.h"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace {

constexpr size_t longest_line = size_t{1} << 20;
constexpr std::string_view spaces = " \t\f\v\x1a\xC2\xA0"; // with DOS's end mark, and the no-break space's bytes
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

} // namespace

TextFile::TextFile(std::string path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb"), std::fclose) {
    if (!file_) fail(std::string("cannot open the file: ") + std::strerror(errno));
    const int first = std::getc(file_.get());
    if (first == 0x1F) fail("the file is compressed; unpack it first");
    if (first == 0xFF || first == 0xFE) {
        encoding_ = first == 0xFF ? Encoding::Utf16Little : Encoding::Utf16Big;
        std::getc(file_.get());
    } else {
        std::ungetc(first, file_.get());
    }
    if (!next_line()) fail("the file is empty");
}

int TextFile::next_character() {
    const int first = getc_unlocked(file_.get());
    if (encoding_ == Encoding::Bytes) return first;
    const int second = getc_unlocked(file_.get());
    if (second == EOF) return EOF;
    const int unit = encoding_ == Encoding::Utf16Little ? second << 8 | first : first << 8 | second;
    return unit <= 0xFF ? unit : '?';
}

bool TextFile::read_line() {
    int c = next_character();
    if (c == '\n' && after_return_) c = next_character();
    if (std::ferror(file_.get()) != 0) fail(std::string("cannot read the file: ") + std::strerror(errno));
    if (c == EOF) return false;
    number_++;
    for (line_.clear(); c != EOF && c != '\n' && c != '\r'; c = next_character()) {
        if (c == 0) fail("this is not a text file");
        if (line_.size() == longest_line) fail("a line may hold at most 1 MiB");
        line_ += static_cast<char>(std::tolower(c));
    }
    after_return_ = c == '\r';
    if (line_.compare(0, utf8_mark.size(), utf8_mark) == 0) line_.erase(0, utf8_mark.size());
    return true;
}

bool TextFile::next_line() {
    words_.clear();
    while (words_.empty() && read_line()) {
        const std::string_view line = line_;
        for (size_t start = line.find_first_not_of(spaces); start != std::string_view::npos;) {
            const size_t end = line.find_first_of(spaces, start);
            words_.push_back(line.substr(start, end - start));
            start = line.find_first_not_of(spaces, end);
        }
    }
    return !words_.empty();
}

void TextFile::expect_words(const Words &found, size_t count, const char *what) const {
    if (found.size() == count) return;
    std::string line;
    for (const std::string_view word : found) line.append(line.empty() ? "" : " ").append(word);
    fail(std::string("expected ") + what + ", but found " + in_quotes(line) +
         (found.size() < count ? "; separate them with spaces, and check that the file is not truncated" : ""));
}

double TextFile::number(std::string_view word) const {
    std::string text(word);
    std::replace(text.begin(), text.end(), 'd', 'e'); // Fortran writes 1.5D+02
    char *end = nullptr;
    const double result = std::strtod(text.c_str(), &end);
    if (*end == ',') fail(in_quotes(word) + " is not a number; use a decimal point, and no commas");
    if (*end != '\0' || text.find('x') != std::string::npos) fail(in_quotes(word) + " is not a number");
    if (!std::isfinite(result)) fail(in_quotes(word) + " is not a finite number in double precision");
    return result;
}

long TextFile::whole(std::string_view word, const char *what, long least, long most) const {
    const double result = number(word);
    if (result != std::floor(result) || result < static_cast<double>(least) || result > static_cast<double>(most))
        fail(std::string(what) + " is " + in_quotes(word) + ", but must be a whole number from " +
             std::to_string(least) + " to " + std::to_string(most));
    return static_cast<long>(result);
}

void TextFile::fail(const std::string &message) const {
    throw std::runtime_error(path_ + (number_ > 0 ? ":" + std::to_string(number_) : "") + ": error: " + message);
}

std::string in_quotes(std::string_view word) {
    constexpr size_t longest = 40;
    std::string shown(word.substr(0, longest));
    std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return std::isprint(c) == 0; }, '?');
    return "'" + shown + (word.size() > longest ? "...'" : "'");
}
