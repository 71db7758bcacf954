// The fast way through a table: threads parse a block of lines straight into the matrix. A line
// that has anything but bare numbers in the wanted columns is left to RowReader.
#pragma once

#include <functional>

#include "host/io/formats/table.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/table_layout.hpp"

namespace glmsweep::io {

class PlainRows {
 public:
  /// The first two must outlive this. `threads` is as in Options.
  PlainRows(const TableLayout& layout, const MissingMarks& marks,
            std::span<const WantedColumn> wanted, int threads);

  /// Whether rows may end in a separator, after their last column.
  void allow_final_separator() { allows_final_separator_ = true; }

  /// Takes the plain lines that come next in the block, as rows from `out` on, and returns their
  /// number. There must be room for a row for each line left, and the caller may then write only
  /// the next row. `find_decimal` is called once a block; with no mark, only whole numbers are
  /// plain.
  Index take(LineReader& lines, double* out,
             const std::function<std::optional<char>()>& find_decimal);

 private:
  void parse_block(std::span<const std::string_view> lines, std::optional<char> decimal);
  bool parse(std::string_view line, char decimal, double* row) const;

  const MissingMarks& marks_;
  char separator_;
  int threads_;
  Index width_;
  /// For each column of the file, its place in a row, or -1.
  std::vector<Index> places_;
  bool allows_final_separator_ = false;
  /// The block that was last parsed: the lines before it, its rows, and which of them are plain.
  Index lines_before_ = 0;
  double* rows_ = nullptr;
  std::vector<char> is_plain_;
};

}  // namespace glmsweep::io
