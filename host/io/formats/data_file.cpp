#include "host/io/formats/data_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "host/base/batches.hpp"
#include "host/base/views.hpp"
#include "host/io/formats/levels.hpp"
#include "host/io/formats/matrix_market.hpp"
#include "host/io/formats/npz.hpp"
#include "host/io/formats/parquet.hpp"
#include "host/io/formats/text_table.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

Matrix row_as_column(const MatrixView& row) {
  std::vector<double> values(static_cast<std::size_t>(row.columns()));
  for (Index i = 0; i < row.columns(); ++i) values[i] = row(0, i);
  return row_major_matrix(std::move(values), row.columns(), 1);
}

/// A fast check of an array with no gaps. x * 0 is NaN unless x is finite.
bool is_all_finite(const MatrixView& array, const ArrayAccess& access) {
  const Index count = array.rows() * array.columns();
  const Index end = count * (access.rank + 1) / access.ranks;
  return access.on_all_ranks(detail::with_data(array, [&]<class T>(const T* values) {
    const MatrixView all = MatrixView::row_major(values, count, 1).in(array.storage());
    const Index step = detail::block_rows(all);
    std::common_type_t<T, float> sum = 0;
    for (Index first = count * access.rank / access.ranks; first < end; first += step) {
      const Index last = std::min(first + step, end);
#pragma omp simd reduction(+ : sum)
      for (Index k = first; k < last; ++k) sum += values[k] * 0.0F;
      detail::drop_pages(all, first, last - first);
    }
    return sum == 0;
  }));
}

}  // namespace

DataFile::DataFile(const FilePath& file, TextOptions options, const Expectation& expected,
                   std::optional<LibsvmShape> shape, ArrayAccess access)
    : path_(file), options_(std::move(options)), expected_(expected), access_(std::move(access)) {
  if (is_npy(file)) {
    array_ = read_npy(file, access_.maps, [&](Index size) { return expected.is_one_row(size); });
    if (array_.view.rows() == 0) refuse(file, "the array has no rows");
    // A single row, such as a run's folds.npy, stands for a column.
    if (array_.view.rows() == 1 && array_.view.columns() == expected.rows) {
      array_ = row_as_column(array_.view);
    }
    layout_.columns = Columns::unnamed(array_.view.columns());
    return;
  }
  if (is_parquet(file)) {
    frame_ = open_parquet(file);
    layout_.columns = frame_->columns;
    return;
  }
  if (is_npz(file)) {
    take_sparse(read_npz(file, access_.room), "sparse .npz");
    return;
  }
  if (is_matrix_market(file)) {
    take_sparse(read_matrix_market(file, access_.room), "Matrix Market");
    return;
  }
  const TextFile text(file, options_.encoding);
  const Index skipped = options_.skip.value_or(0);
  if (options_.separator || expected.rows || !is_libsvm(text, skipped, shape)) {
    layout_ = detect_layout(text, options_, expected);
    text_ = text;
    return;
  }
  libsvm_ = read_libsvm(text, skipped, shape, access_.room);
  take_sparse(std::move(libsvm_->cells),
              fmt::format("LIBSVM, indices from {}", libsvm_->shape.first_index));
  layout_.columns = Columns::with_label(libsvm_->shape.features);
}

DataFile::DataFile(Frame frame, TextOptions options)
    : path_(frame.name),
      options_(std::move(options)),
      layout_{.columns = frame.columns},
      frame_(std::move(frame)) {}

void DataFile::take_sparse(detail::SparseRows rows, std::string format) {
  if (rows.rows() == 0) refuse(path_, "the matrix has no rows");
  layout_.columns = Columns::unnamed(rows.columns);
  sparse_ = std::make_shared<detail::SparseRows>(std::move(rows));
  sparse_format_ = std::move(format);
}

ColumnSet DataFile::value_columns() const {
  ColumnSet all = detail::sequence(columns().size());
  if (columns().row_names) all.erase(all.begin());
  return all;
}

Index DataFile::only_column(std::string_view option) const {
  const ColumnSet found = value_columns();
  if (found.size() == 1) return found.front();
  refuse(path_, fmt::format("{} takes one column, but there are {}", option, found.size()));
}

std::optional<LibsvmShape> DataFile::libsvm_shape() const {
  return libsvm_ ? std::optional(libsvm_->shape) : std::nullopt;
}

std::string DataFile::format(const Table& table) const {
  if (sparse_) return sparse_format_;
  if (frame_) return columns().row_names ? "Parquet, row names in column 1" : "Parquet";
  // In the order of Element.
  constexpr std::array kElements = {"float32", "float64", "int8", "uint8"};
  if (!text_)
    return fmt::format(".npy, as {}",
                       kElements.at(static_cast<std::size_t>(array_.view.element())));
  const std::map<char, std::string_view> names = {
      {',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {' ', "space"}, {'|', "bar"}};
  std::string text = columns().size() == 1
                         ? "one column"
                         : fmt::format("{}-separated", names.at(layout_.separator));
  if (layout_.skipped_lines > 0) text += ", " + counted(layout_.skipped_lines, "line") + " skipped";
  text += columns().named ? ", header" : ", no header";
  if (columns().row_names) text += ", row names in column 1";
  if (table.decimal == ',') text += ", decimal commas";
  return text;
}

std::vector<double> DataFile::marks() const {
  std::vector<double> numbers = MissingMarks(options_.missing).numbers();
  if (array_.view.element() == Element::float32) {
    for (double& mark : numbers) mark = static_cast<float>(std::clamp(mark, -3e38, 3e38));
  }
  return numbers;
}

bool DataFile::is_missing(Table& table, Index row, WantedColumn wanted, double value,
                          std::span<const double> marks) const {
  if (std::isfinite(value) && std::ranges::count(marks, value) == 0) return false;
  if (std::isinf(value) && wanted.reading != Reading::optional_number) {
    refuse(path_, fmt::format("{}: {} is not a finite number",
                              table.locate(line_of(row), wanted.column), value));
  }
  table.missing[wanted.column].add(line_of(row), fmt::format("{}", value));
  return true;
}

void DataFile::read_cells(Table& table, std::span<const WantedColumn> wanted) const {
  const std::vector<double> own_marks = marks();
  const bool is_complete = !sparse_ && own_marks.empty() && is_all_finite(array_.view, access_);
  for (Index row = 0; !is_complete && row < table.rows(); ++row) {
    for (const WantedColumn& own : wanted) {
      if (is_missing(table, row, own, table.at(row, own.column), own_marks))
        table.cells.set(row, table.places[own.column], NAN);
    }
  }
  for (const auto& [column, reading, may_be_sparse] : wanted) {
    if (reading != Reading::category && reading != Reading::text) continue;
    LevelFinder finder;
    for (Index row = 0; row < table.rows(); ++row) {
      const double value = table.at(row, column);
      if (std::isnan(value)) continue;
      if (std::abs(value) >= 0x1p53) {
        refuse(path_, fmt::format("{}: {} cannot be a label; use numbers of less than 16 digits, "
                                  "or a text table",
                                  table.locate(line_of(row), column), value));
      }
      table.cells.set(row, table.places[column],
                      finder.add(line_of(row), fmt::format("{}", value)));
    }
    std::move(finder).finish(table, column, reading);
  }
}

Table DataFile::read_array(std::span<const WantedColumn> wanted) const {
  Table table{path_, columns(), false, array_, detail::sequence(columns().size())};
  read_cells(table, wanted);
  return table;
}

Table DataFile::read_sparse(std::span<const WantedColumn> wanted) const {
  constexpr Index kUnread = -2;
  const std::vector<double> own_marks = marks();
  const bool are_zeros_missing = std::ranges::count(own_marks, 0) > 0;
  Table table{path_,  columns(), libsvm_.has_value(), {}, std::vector(columns().size(), kUnread),
              sparse_};
  std::vector<WantedColumn> dense;
  for (const WantedColumn& own : wanted) {
    const bool is_sparse = own.may_be_sparse && !are_zeros_missing;
    table.places[own.column] = is_sparse ? Table::kSparse : std::ssize(dense);
    if (!is_sparse) dense.push_back(own);
  }
  const Index rows = sparse_->rows();
  const Index width = std::ssize(dense);
  require_room(path_, rows, width);
  std::vector<double> cells(rows * width);
  for (Index row = 0; row < rows; ++row) {
    for (Index k = sparse_->starts[row]; k < sparse_->starts[row + 1]; ++k) {
      const Index column = sparse_->indices[k];
      double& value = sparse_->values[k];
      if (table.places[column] >= 0) cells[row * width + table.places[column]] = value;
      if (table.is_sparse(column) &&
          is_missing(table, row, {column, Reading::number}, value, own_marks)) {
        value = NAN;
      }
    }
  }
  table.cells = row_major_matrix(std::move(cells), rows, width);
  read_cells(table, dense);
  if (libsvm_ && libsvm_->ignored > 0) {
    table.warnings.push_back(
        fmt::format("{} has {} at indices that the training data never had, which are ignored",
                    path_.filename().string(), counted(libsvm_->ignored, "value")));
  }
  return table;
}

Table DataFile::read(std::span<const WantedColumn> wanted, std::string_view option) {
  Table table = text_     ? read_text_table(*text_, layout_, options_, wanted)
                : frame_  ? read_frame(*frame_, options_, wanted)
                : sparse_ ? read_sparse(wanted)
                          : read_array(wanted);
  if (expected_.rows && table.rows() != *expected_.rows) {
    refuse(path_, fmt::format("{} has {} rows, but its data has {}{}", option, table.rows(),
                              *expected_.rows,
                              text_ && table.rows() < *expected_.rows
                                  ? "; empty lines are skipped, so write NA for a missing value"
                                  : ""));
  }
  return table;
}

Table DataFile::read(const ColumnSet& columns, Reading reading, std::string_view option) {
  std::vector<WantedColumn> wanted;
  for (const Index column : columns) wanted.push_back({column, reading});
  return read(wanted, option);
}

DataFile open_companion(const FilePath& file, const TextOptions& options, const Table& data) {
  return DataFile(file,
                  {.decimal = options.decimal,
                   .encoding = options.encoding,
                   .missing = options.missing,
                   .threads = options.threads},
                  {data.rows(), data.decimal});
}

}  // namespace glmsweep::io
