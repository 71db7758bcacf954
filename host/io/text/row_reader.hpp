// Splits a text file into rows of cells, through libcsv.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/text/text_file.hpp"

struct csv_parser;  // NOLINT(readability-identifier-naming): libcsv's

namespace glmsweep::io {

/// Cells without their quotes and padding. They share one buffer, which the next row reuses.
class Row {
 public:
  Index size() const { return std::ssize(ends_); }
  /// Empty past the end of the row.
  std::string_view operator[](Index column) const;
  /// The number of cells up to the last that is not empty.
  Index filled_size() const;
  /// The line of the file on which the row starts, from 1.
  Index line() const { return line_; }
  /// What was passed over just before it: rows of empty cells, and lines with no cell at all.
  Index empty_rows_before() const { return empty_rows_; }
  Index blank_lines_before() const { return blank_lines_; }

 private:
  friend class RowReader;

  std::string text_;
  std::vector<std::size_t> ends_;
  Index line_ = 0;
  Index empty_rows_ = 0;
  Index blank_lines_ = 0;
};

class RowReader {
 public:
  /// A separator of ' ' stands for any run of spaces and tabs. `file` must outlive this.
  RowReader(const TextFile& file, char separator, Index skipped_lines);

  /// The next row that has any text, valid until the next call, or null at the end of the file.
  /// Throws InputError for a misplaced quote or bytes that are not text.
  const Row* next();
  /// Between rows, lines may be taken from it.
  LineReader& lines() { return lines_; }

 private:
  struct FreeParser {
    void operator()(csv_parser* parser) const;
  };

  static void add_cell(void* text, std::size_t size, void* reader);
  static void end_row(int terminator, void* reader);
  bool parse_line();

  FilePath file_;
  LineReader lines_;
  char separator_;
  std::unique_ptr<csv_parser, FreeParser> parser_;
  std::string buffer_;
  Row row_;
  bool row_ended_ = false;
};

}  // namespace glmsweep::io
