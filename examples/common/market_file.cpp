#include "market_file.h"

#include <algorithm>
#include <cmath>

MarketFile::MarketFile(TextFile &file, long most_order) : file_(file) {
    read_banner();
    read_size(most_order);
}

bool MarketFile::is_banner(std::string_view word) { return word == "%%matrixmarket" || word == "%matrixmarket"; }

void MarketFile::read_banner() {
    const std::string example = "%%MatrixMarket matrix coordinate real general";
    const auto &words = file_.words();
    if (!is_banner(words[0]) || words.size() != 5 || words[1] != "matrix")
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

void MarketFile::read_size(long most_order) {
    constexpr long any_count = 1000000000000;
    if (!next_data_line()) file_.fail("the file is truncated: it ends before the line that gives the size");
    file_.expect_words(data_, is_array_ ? 2 : 3, is_array_ ? "the rows and columns" : "the rows, columns and entries");
    order_ = file_.whole(data_[0], "the number of rows", 1, any_count);
    const long columns = file_.whole(data_[1], "the number of columns", 1, any_count);
    const std::string shape = std::to_string(order_) + " x " + std::to_string(columns);
    if (columns != order_) file_.fail("the matrix is " + shape + ", which is not square");
    if (order_ > most_order)
        file_.fail("the matrix is " + shape + ", which is too large: the limit is order " + std::to_string(most_order));

    if (!is_array_)
        promised_ = file_.whole(data_[2], "the number of entries", 0, any_count);
    else if (symmetry_ == Symmetry::General)
        promised_ = order_ * order_;
    else
        promised_ = order_ * (symmetry_ == Symmetry::Skew ? order_ - 1 : order_ + 1) / 2;
}

bool MarketFile::next_entry() {
    const bool more = next_data_line();
    if (!more && count_ < promised_)
        file_.fail("the file is truncated: it ends after " + std::to_string(count_) + " of " +
                   std::to_string(promised_) + " entries");
    if (!more) return false;
    if (count_ == promised_)
        file_.fail("there are more entries than the " + std::to_string(promised_) + " that the size line calls for");
    entry_ = is_array_ ? array_entry() : coordinate_entry();
    count_++;
    return true;
}

MarketFile::Entry MarketFile::coordinate_entry() {
    const bool pattern = field_ == Field::Pattern;
    file_.expect_words(data_, pattern ? 2 : 3, pattern ? "a row and a column" : "a row, a column and a value");
    const Entry entry{static_cast<int>(file_.whole(data_[0], "the row", 1, order_) - 1),
                      static_cast<int>(file_.whole(data_[1], "the column", 1, order_) - 1),
                      pattern ? 1 : value(data_[2])};
    if (symmetry_ != Symmetry::General) check_triangle(entry);
    return entry;
}

/// Either triangle will do, but mirroring a file that holds both would double its entries.
void MarketFile::check_triangle(const Entry &entry) {
    seen_above_ |= entry.row < entry.column;
    seen_below_ |= entry.row > entry.column;
    if (seen_above_ && seen_below_)
        file_.fail("a symmetric or skew-symmetric file holds one triangle, but this one has entries in both; if it "
                   "holds the whole matrix, call it general");
    if (symmetry_ == Symmetry::Skew && entry.row == entry.column && entry.value != 0)
        file_.fail("a skew-symmetric matrix has zeros on its diagonal");
}

/// An array goes down each column in turn, from the top or from the diagonal.
MarketFile::Entry MarketFile::array_entry() {
    file_.expect_words(data_, 1, "one value");
    const auto first_row = [&](int column) {
        return symmetry_ == Symmetry::General ? 0 : column + (symmetry_ == Symmetry::Skew ? 1 : 0);
    };
    if (count_ == 0) return {first_row(0), 0, value(data_[0])};
    if (entry_.row + 1 < order_) return {entry_.row + 1, entry_.column, value(data_[0])};
    return {first_row(entry_.column + 1), entry_.column + 1, value(data_[0])};
}

bool MarketFile::next_data_line() {
    data_.clear();
    while (data_.empty() && file_.next_line()) {
        const auto &words = file_.words();
        data_.assign(words.begin(), std::find_if(words.begin(), words.end(), [](auto word) { return word[0] == '%'; }));
    }
    return !data_.empty();
}

double MarketFile::value(std::string_view word) const {
    const double result = file_.number(word);
    if (field_ == Field::Integer && result != std::floor(result))
        file_.fail(in_quotes(word) + " is not an integer, as the first line says; call the entries real");
    return result;
}
