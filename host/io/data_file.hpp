// A text table or a .npy array, read by its columns.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "host/io/matrix.hpp"
#include "host/io/table_layout.hpp"

namespace glmsweep::io {

/// Positions of columns, from 0.
using ColumnSet = std::vector<Index>;

/// A cell that names something: a number if it is one, else its text.
using Label = std::variant<double, std::string>;

/// Every member throws InputError for a fault in the file.
class DataFile {
 public:
  /// `header` is for text only. `rows` is for a file that accompanies another and so should have
  /// as many: it settles a doubtful header, and lets an array of one row stand for a column.
  explicit DataFile(const FilePath& file, std::optional<bool> header = {},
                    std::optional<Index> rows = {});

  const FilePath& path() const { return file_; }
  const Columns& columns() const { return layout_.columns; }
  /// All columns but row names.
  ColumnSet value_columns() const;
  /// How the file was understood, for the user to check: "comma-separated, no header".
  std::string format() const;

  /// A matrix for each set, from one pass over the file.
  std::vector<Matrix> read(const std::vector<ColumnSet>& sets) const;
  /// Passes each row's cell of a column to `visit`.
  void read_labels(Index column, const std::function<void(const Label&)>& visit) const;

  /// The one column of a file that `option` takes as a vector.
  Index only_column(std::string_view option) const;
  /// Refuses a count of rows that was read for `option` unless it is the expected one.
  void check_rows(Index found, std::string_view option) const;

 private:
  FilePath file_;
  std::optional<Index> rows_;
  TableLayout layout_;
  /// Unset for a text table.
  std::optional<Matrix> array_;
};

/// One column, from a .npy vector or a text file with a value a line. Throws InputError, naming
/// `option`, unless it has `rows` values.
Matrix read_vector(const FilePath& file, std::optional<Index> rows, std::string_view option);

}  // namespace glmsweep::io
