#pragma once

#include "text_file.h"

/// The entries of a square matrix in a Matrix Market file, one at a time: coordinate or array; real, integer or
/// pattern; general, symmetric or skew-symmetric. Faults are thrown by the TextFile.
class MarketFile {
public:
    enum class Symmetry { General, Symmetric, Skew };

    struct Entry {
        int row = 0, column = 0; ///< from 0
        double value = 0;        ///< 1 in a pattern
    };

    /// Reads from the banner, which is `file`'s current line, to the line that gives the size.
    MarketFile(TextFile &file, long most_order);

    /// Whether a file that starts with this word calls itself Matrix Market.
    static bool is_banner(std::string_view word);

    /// Moves to the next entry as it is stored, without its mirror image. Returns false after the last.
    bool next_entry();

    [[nodiscard]] const Entry &entry() const { return entry_; }
    [[nodiscard]] long order() const { return order_; }
    [[nodiscard]] long promised() const { return promised_; } ///< the number of entries, by the size line
    [[nodiscard]] bool is_array() const { return is_array_; }
    [[nodiscard]] Symmetry symmetry() const { return symmetry_; }

private:
    enum class Field { Real, Integer, Pattern };

    void read_banner();
    void read_size(long most_order);
    Entry coordinate_entry();
    Entry array_entry();
    void check_triangle(const Entry &entry);
    bool next_data_line();
    [[nodiscard]] double value(std::string_view word) const;

    TextFile &file_;
    TextFile::Words data_; ///< the current line's words before any comment
    bool is_array_ = false;
    Field field_ = Field::Real;
    Symmetry symmetry_ = Symmetry::General;
    long order_ = 0, promised_ = 0, count_ = 0;
    bool seen_above_ = false, seen_below_ = false;
    Entry entry_;
};
