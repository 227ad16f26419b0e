#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// Reads a text file as lines of lower-case words, whatever its line ends and whether it is UTF-8 or UTF-16.
/// Every fault is a std::runtime_error that names the file and the line.
class TextFile {
public:
    using Words = std::vector<std::string_view>;

    /// Starts on the first line that is not blank.
    explicit TextFile(std::string path);

    /// Moves to the next line that is not blank. Returns false at the end of the file.
    bool next_line();

    /// The words of the current line; they last until the next one is read.
    [[nodiscard]] const Words &words() const { return words_; }

    /// Each of these fails at the current line unless it finds what it expects. `what` names that in the message.
    void expect_words(const Words &found, size_t count, const char *what) const;
    [[nodiscard]] double number(std::string_view word) const;
    [[nodiscard]] long whole(std::string_view word, const char *what, long least, long most) const;

    [[noreturn]] void fail(const std::string &message) const;

private:
    enum class Encoding { Bytes, Utf16Little, Utf16Big };

    int next_character();
    bool read_line();

    std::string path_;
    std::unique_ptr<std::FILE, int (*)(std::FILE *)> file_;
    Encoding encoding_ = Encoding::Bytes;
    bool after_return_ = false;
    long number_ = 0;
    std::string line_;
    Words words_;
};

/// A word from a file, made fit for a message.
std::string in_quotes(std::string_view word);
