// The options that take a column or a file with a value for each row, such as --weights.
#pragma once

#include <deque>

#include "host/base/extra_names.hpp"
#include "host/io/formats/data_file.hpp"

namespace glmsweep::io {

/// Some columns of the data file or of a file beside it.
struct TablePart {
  Matrix take() const { return table != nullptr ? table->take(columns) : Matrix(); }

  Table* table = nullptr;
  ColumnSet columns = {};
};

/// Where the values of one such option are.
struct RowSource {
  /// `value` is a column if `columns` has such a one, and else a file. Throws InputError, naming
  /// the option, if it is neither.
  static RowSource find(const Columns& columns, const std::string& option, const std::string& value,
                        Reading reading);

  /// Adds its column to those that are to be read from the data file, unless it is there already.
  void add_to(std::vector<WantedColumn>& wanted) const;
  /// `tables` starts with that of the data file. A file of its own is read, and appended.
  TablePart open(std::deque<Table>& tables, const TextOptions& text) const;

  std::string option;
  Reading reading = Reading::number;
  /// Unset for a file.
  std::optional<Index> column = {};
  FilePath file = {};
};

inline Reading reading_of(const detail::ExtraName& extra) {
  return extra.predicts() ? Reading::number : Reading::category;
}

/// Views of the extras that were read.
RowExtras views_of(const detail::ByExtra<Matrix>& extras);

/// keep_complete_rows() for all of these tables.
std::vector<Index> keep_complete_rows(std::deque<Table>& tables, bool may_drop);

}  // namespace glmsweep::io
