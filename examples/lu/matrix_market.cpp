#include "matrix_market.h"

#include "../common/market_file.h"

#include <algorithm>
#include <stdexcept>

namespace {

using Entry = MarketFile::Entry;
using Symmetry = MarketFile::Symmetry;

/// Three lines could otherwise call for gigabytes of zeros.
void check_rows_are_given(const MarketFile &market, const std::vector<Entry> &entries) {
    std::vector<bool> given(market.order());
    for (const auto &[row, column, value] : entries) {
        if (value == 0) continue;
        given[row] = true;
        if (market.symmetry() != Symmetry::General) given[column] = true;
    }
    if (const auto empty = std::find(given.begin(), given.end(), false); empty != given.end())
        throw std::domain_error("the matrix is singular: row " + std::to_string(empty - given.begin() + 1) +
                                " is all zeros");
}

} // namespace

/// The whole file is checked before the matrix is allocated, so that a cut-off one fails quickly.
Matrix read_matrix_market(const std::string &path) {
    TextFile file(path);
    MarketFile market(file, max_order);
    std::vector<Entry> entries;
    while (market.next_entry()) entries.push_back(market.entry());
    check_rows_are_given(market, entries);

    Matrix matrix(market.order());
    for (const auto &[row, column, value] : entries) {
        matrix(row, column) += value;
        if (market.symmetry() != Symmetry::General && row != column)
            matrix(column, row) += market.symmetry() == Symmetry::Skew ? -value : value;
    }
    return matrix;
}
