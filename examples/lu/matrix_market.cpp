#include "matrix_market.h"

#include "text_file.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

namespace {

enum class Field { Real, Integer, Pattern };
enum class Symmetry { General, Symmetric, Skew };

struct Entry {
    int row = 0, column = 0; ///< from 0
    double value = 0;
};

class Reader {
public:
    explicit Reader(const std::string &path) : file_(path) {}

    /// The whole file is checked before the matrix is allocated, so that a cut-off one fails quickly.
    Matrix read() {
        read_banner();
        read_size();
        read_entries();
        check_rows_are_given();
        Matrix matrix(order_);
        for (const auto &[row, column, value] : entries_) {
            matrix(row, column) += value;
            if (symmetry_ != Symmetry::General && row != column)
                matrix(column, row) += symmetry_ == Symmetry::Skew ? -value : value;
        }
        return matrix;
    }

private:
    void read_banner();
    void read_size();
    void read_entries();
    Entry coordinate_entry();
    Entry array_entry();
    void check_triangle(const Entry &entry);
    void check_rows_are_given() const;

    bool next_data_line();
    void expect_words(size_t count, const char *what) const;
    [[nodiscard]] double number(std::string_view word) const;
    [[nodiscard]] long whole(std::string_view word, const char *what, long least, long most) const;
    [[nodiscard]] double value(std::string_view word) const;

    TextFile file_;
    std::vector<std::string_view> data_; ///< the current line's words before any comment
    bool is_array_ = false;
    Field field_ = Field::Real;
    Symmetry symmetry_ = Symmetry::General;
    long order_ = 0;
    long promised_ = 0;
    bool seen_above_ = false, seen_below_ = false;
    std::vector<Entry> entries_;
};

void Reader::read_banner() {
    const std::string example = "%%MatrixMarket matrix coordinate real general";
    const auto &words = file_.words();
    const auto is_banner = [&] { return words[0] == "%%matrixmarket" || words[0] == "%matrixmarket"; };
    if (!file_.next_line()) file_.fail("the file is empty");
    if (!is_banner() || words.size() != 5 || words[1] != "matrix")
        file_.fail("a Matrix Market file starts with a line such as '" + example + "'");

    is_array_ = words[2] == "array";
    if (!is_array_ && words[2] != "coordinate")
        file_.fail("the format must be coordinate or array, not " + in_quotes(words[2]));

    if (words[3] == "integer")
        field_ = Field::Integer;
    else if (words[3] == "pattern")
        field_ = Field::Pattern;
    else if (words[3] != "real" && words[3] != "double")
        file_.fail("the entries must be real, integer or pattern, not " + in_quotes(words[3]));
    if (is_array_ && field_ == Field::Pattern) file_.fail("a pattern needs the coordinate format, not array");

    if (words[4] == "symmetric")
        symmetry_ = Symmetry::Symmetric;
    else if (words[4] == "skew-symmetric" || words[4] == "skew")
        symmetry_ = Symmetry::Skew;
    else if (words[4] != "general")
        file_.fail("the symmetry must be general, symmetric or skew-symmetric, not " + in_quotes(words[4]));
}

void Reader::read_size() {
    constexpr long any_count = 1000000000000;
    if (!next_data_line()) file_.fail("the file is truncated: it ends before the line that gives the size");
    expect_words(is_array_ ? 2 : 3, is_array_ ? "the rows and columns" : "the rows, columns and entries");
    order_ = whole(data_[0], "the number of rows", 1, any_count);
    const long columns = whole(data_[1], "the number of columns", 1, any_count);
    const std::string shape = std::to_string(order_) + " x " + std::to_string(columns);
    if (columns != order_) file_.fail("the matrix is " + shape + ", which is not square");
    if (order_ > max_order)
        file_.fail("the matrix is " + shape + ", which is too large: the limit is order " + std::to_string(max_order));

    if (!is_array_)
        promised_ = whole(data_[2], "the number of entries", 0, any_count);
    else if (symmetry_ == Symmetry::General)
        promised_ = order_ * order_;
    else
        promised_ = order_ * (symmetry_ == Symmetry::Skew ? order_ - 1 : order_ + 1) / 2;
}

void Reader::read_entries() {
    const std::string promised = std::to_string(promised_);
    while (static_cast<long>(entries_.size()) < promised_) {
        if (!next_data_line())
            file_.fail("the file is truncated: it ends after " + std::to_string(entries_.size()) + " of " + promised +
                       " entries");
        entries_.push_back(is_array_ ? array_entry() : coordinate_entry());
    }
    if (next_data_line()) file_.fail("there are more entries than the " + promised + " that the size line calls for");
}

Entry Reader::coordinate_entry() {
    const bool pattern = field_ == Field::Pattern;
    expect_words(pattern ? 2 : 3, pattern ? "a row and a column" : "a row, a column and a value");
    const Entry entry{static_cast<int>(whole(data_[0], "the row", 1, order_) - 1),
                      static_cast<int>(whole(data_[1], "the column", 1, order_) - 1), pattern ? 1 : value(data_[2])};
    if (symmetry_ != Symmetry::General) check_triangle(entry);
    return entry;
}

/// Either triangle will do, but mirroring a file that holds both would double its entries.
void Reader::check_triangle(const Entry &entry) {
    seen_above_ |= entry.row < entry.column;
    seen_below_ |= entry.row > entry.column;
    if (seen_above_ && seen_below_)
        file_.fail("a symmetric or skew-symmetric file holds one triangle, but this one has entries in both; if it "
                   "holds the whole matrix, call it general");
    if (symmetry_ == Symmetry::Skew && entry.row == entry.column && entry.value != 0)
        file_.fail("a skew-symmetric matrix has zeros on its diagonal");
}

/// Three lines could otherwise call for gigabytes of zeros.
void Reader::check_rows_are_given() const {
    std::vector<bool> given(order_);
    for (const auto &[row, column, value] : entries_) {
        if (value == 0) continue;
        given[row] = true;
        if (symmetry_ != Symmetry::General) given[column] = true;
    }
    if (const auto empty = std::find(given.begin(), given.end(), false); empty != given.end())
        throw std::domain_error("the matrix is singular: row " + std::to_string(empty - given.begin() + 1) +
                                " is all zeros");
}

/// An array goes down each column in turn, from the top or from the diagonal.
Entry Reader::array_entry() {
    expect_words(1, "one value");
    const auto first_row = [&](int column) {
        return symmetry_ == Symmetry::General ? 0 : column + (symmetry_ == Symmetry::Skew ? 1 : 0);
    };
    if (entries_.empty()) return {first_row(0), 0, value(data_[0])};
    const Entry &last = entries_.back();
    if (last.row + 1 < order_) return {last.row + 1, last.column, value(data_[0])};
    return {first_row(last.column + 1), last.column + 1, value(data_[0])};
}

bool Reader::next_data_line() {
    data_.clear();
    while (data_.empty() && file_.next_line()) {
        const auto &words = file_.words();
        data_.assign(words.begin(), std::find_if(words.begin(), words.end(), [](auto word) { return word[0] == '%'; }));
    }
    return !data_.empty();
}

void Reader::expect_words(size_t count, const char *what) const {
    if (data_.size() == count) return;
    std::string line;
    for (const std::string_view word : data_) line.append(line.empty() ? "" : " ").append(word);
    file_.fail(std::string("expected ") + what + ", but found " + in_quotes(line) +
               (data_.size() < count ? "; separate them with spaces, and check that the file is not truncated" : ""));
}

double Reader::number(std::string_view word) const {
    std::string text(word);
    std::replace(text.begin(), text.end(), 'd', 'e'); // Fortran writes 1.5D+02
    char *end = nullptr;
    const double result = std::strtod(text.c_str(), &end);
    if (*end == ',') file_.fail(in_quotes(word) + " is not a number; use a decimal point, and no commas");
    if (*end != '\0' || text.find('x') != std::string::npos) file_.fail(in_quotes(word) + " is not a number");
    if (!std::isfinite(result)) file_.fail(in_quotes(word) + " is not a finite number in double precision");
    return result;
}

long Reader::whole(std::string_view word, const char *what, long least, long most) const {
    const double result = number(word);
    if (result != std::floor(result) || result < static_cast<double>(least) || result > static_cast<double>(most))
        file_.fail(std::string(what) + " is " + in_quotes(word) + ", but must be a whole number from " +
                   std::to_string(least) + " to " + std::to_string(most));
    return static_cast<long>(result);
}

double Reader::value(std::string_view word) const {
    const double result = number(word);
    if (field_ == Field::Integer && result != std::floor(result))
        file_.fail(in_quotes(word) + " is not an integer, as the first line says; call the entries real");
    return result;
}

} // namespace

Matrix read_matrix_market(const std::string &path) { return Reader(path).read(); }
