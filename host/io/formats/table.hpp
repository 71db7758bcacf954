// The columns that were read from one file, of whatever format.
#pragma once

#include <map>

#include "host/io/formats/matrix.hpp"
#include "host/io/text/columns.hpp"

namespace glmsweep::io {

/// What a column may hold.
enum class Reading {
  number,
  /// Anything but a number counts as missing.
  optional_number,
  /// Levels, even if they are numbers.
  category,
  /// The same, but numbers stay as they were written.
  text,
  /// Numbers if every cell is one, and else levels.
  label,
  /// The same, but what is unlikely to be meant as levels is refused.
  feature,
  target,
};

inline bool needs_numbers(Reading reading) {
  return reading == Reading::number || reading == Reading::optional_number;
}

struct WantedColumn {
  Index column;
  Reading reading;
  /// Whether it is a feature of numbers, which a sparse file then leaves sparse.
  bool may_be_sparse = false;
};

/// The cells of one kind in a column, and the first of them.
struct Sighting {
  void add(Index own_line, std::string_view cell) {
    if (count++ > 0) return;
    line = own_line;
    text = cell;
  }

  Index count = 0;
  Index line = 0;
  std::string text = {};
};

/// The distinct cells of a column: by value if all are numbers, and else bytewise.
using Levels = std::vector<Sighting>;

struct Table {
  Index rows() const { return cells.view.rows(); }
  double at(Index row, Index column) const {
    return is_sparse(column) ? sparse->view()(row, column) : cells.view(row, places[column]);
  }
  bool is_sparse(Index column) const { return places[column] == kSparse; }
  /// The columns must be all sparse or all dense.
  Matrix take(std::span<const Index> some) const;
  /// None for a column of numbers.
  std::vector<std::string> level_names(Index column) const;
  /// For messages: line 7, column 3 ("age").
  std::string locate(Index line, Index column) const;

  /// Leaves only these rows, which ascend, and the levels that they have.
  void keep_rows(std::span<const Index> kept);

  FilePath file;
  Columns columns;
  /// An array has rows where text has lines.
  bool is_text = true;
  /// A number, the place of a level among its column's, or NaN for a missing value.
  Matrix cells = {};
  /// For each column of the file that was read, its column of `cells`, or kSparse.
  std::vector<Index> places = {};
  static constexpr Index kSparse = -1;
  /// All columns of a sparse file.
  std::shared_ptr<detail::SparseRows> sparse = {};
  /// These two are by column of the file.
  std::map<Index, Levels> levels = {};
  std::map<Index, Sighting> missing = {};
  /// For each skipped empty row, which may be a row of missing values, the number of rows above.
  std::vector<Index> empty_rows = {};
  /// The decimal mark, if the numbers showed one.
  std::optional<char> decimal = {};
  std::vector<std::string> warnings = {};
  /// Unset for a data frame, whose messages must not advise the command's options.
  bool is_file = true;
};

struct ColumnFault {
  WantedColumn wanted;
  /// Worded to follow the column's name.
  std::string reason;
};

/// Throws InputError if there are faults. It lists them, so that they can be corrected in one go.
void refuse_columns(const Table& table, std::span<const ColumnFault> faults);

/// Drops from all the tables each row in which one of them lacks a value, and returns the rows that
/// remain. Throws InputError if none do, or if a value is missing and `may_drop` is not set.
std::vector<Index> keep_complete_rows(std::span<Table* const> tables, bool may_drop);

}  // namespace glmsweep::io
