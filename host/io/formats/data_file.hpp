// A text table, a .npy array, a sparse matrix (LIBSVM, .npz, Matrix Market), a Parquet file or a
// data frame, read by its columns.
#pragma once

#include "host/io/formats/frame.hpp"
#include "host/io/formats/libsvm.hpp"
#include "host/io/formats/npy.hpp"
#include "host/io/formats/table.hpp"
#include "host/io/text/table_layout.hpp"

namespace glmsweep::io {

/// Every member throws InputError for a fault in the file.
class DataFile {
 public:
  /// With expected rows, an array of one row may stand for a column. `shape` is for LIBSVM text.
  explicit DataFile(const FilePath& file, TextOptions options = {},
                    const Expectation& expected = {}, std::optional<LibsvmShape> shape = {},
                    ArrayAccess access = {});
  explicit DataFile(Frame frame, TextOptions options = {});

  const FilePath& path() const { return path_; }
  const Columns& columns() const { return layout_.columns; }
  bool is_text() const { return text_.has_value(); }
  /// All columns but row names.
  ColumnSet value_columns() const;
  /// The one column of a file that `option` takes as a vector.
  Index only_column(std::string_view option) const;
  /// Set for LIBSVM text, whose last column is the label.
  std::optional<LibsvmShape> libsvm_shape() const;

  /// How the file was understood, for the user to check: "comma-separated, no header".
  std::string format(const Table& table) const;

  /// It may be called once. `option` names the file if it does not have the expected rows.
  Table read(std::span<const WantedColumn> wanted, std::string_view option = {});
  Table read(const ColumnSet& columns, Reading reading, std::string_view option = {});

 private:
  void take_sparse(detail::SparseRows rows, std::string format);
  Index line_of(Index row) const { return libsvm_ ? libsvm_->lines[row] : row + 1; }
  /// The values that count as missing, beside NaN.
  std::vector<double> marks() const;
  /// Whether a value is missing, which is then noted. Throws InputError for an infinity.
  bool is_missing(Table& table, Index row, WantedColumn wanted, double value,
                  std::span<const double> marks) const;
  /// Finds the missing values and the levels of the columns in Table::cells.
  void read_cells(Table& table, std::span<const WantedColumn> wanted) const;
  Table read_array(std::span<const WantedColumn> wanted) const;
  Table read_sparse(std::span<const WantedColumn> wanted) const;

  FilePath path_;
  TextOptions options_;
  Expectation expected_;
  ArrayAccess access_;
  TableLayout layout_;
  /// A text table uses text_, a .npy file array_, Parquet frame_, and a sparse file the rest.
  std::optional<TextFile> text_;
  Matrix array_;
  std::optional<Frame> frame_;
  std::shared_ptr<detail::SparseRows> sparse_;
  std::string sparse_format_;
  std::optional<Libsvm> libsvm_;
};

/// Opens the file of an option such as --y, which must have as many rows as `data`. Of `options`,
/// only those about cells apply to it; its layout is inferred.
DataFile open_companion(const FilePath& file, const TextOptions& options, const Table& data);

}  // namespace glmsweep::io
