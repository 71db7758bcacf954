// Works out a text table's separator, title, header and row names from its first rows.
#pragma once

#include <set>

#include "host/io/text/columns.hpp"
#include "host/io/text/row_reader.hpp"
#include "host/io/text/text_file.hpp"
#include "host/io/text/text_options.hpp"

namespace glmsweep::io {

/// What is known of a file that accompanies another, such as that of --y, or of new rows for a
/// model.
struct Expectation {
  /// Whether a vector of this length is one row rather than a column.
  bool is_one_row(Index length) const;
  bool is_header(const Row& row) const;
  bool is_level(std::string_view cell) const;

  /// Its number of rows, which settles whether a doubtful first row is a header. If it is set, the
  /// file may also be one column of phrases with spaces.
  std::optional<Index> rows = {};
  /// The other file's decimal mark.
  std::optional<char> decimal = {};
  /// A first row that has all of these is a header, even if they are numbers.
  std::vector<std::string> names = {};
  /// The numbers of columns that the model can take by position.
  std::set<Index> widths = {};
  /// The level_key() of each value of the model's text features.
  std::set<std::wstring> levels = {};
};

struct TableLayout {
  /// ' ' stands for any run of spaces and tabs.
  char separator = ',';
  /// Above the header, or above the data if there is none.
  Index skipped_lines = 0;
  Columns columns = {};
  /// The mark that is taken as decimal even if it might separate thousands.
  std::optional<char> expected_decimal = {};
  bool has_known_rows = false;
};

/// Throws InputError, as for a first row that could be either names or data.
TableLayout detect_layout(const TextFile& file, const TextOptions& options = {},
                          const Expectation& expected = {});

}  // namespace glmsweep::io
