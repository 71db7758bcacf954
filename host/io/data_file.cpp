#include "host/io/data_file.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <numeric>

#include "host/io/cell.hpp"
#include "host/io/npy.hpp"
#include "host/io/table.hpp"

namespace glmsweep::io {
namespace {

ColumnSet consecutive_columns(Index first, Index count) {
  ColumnSet columns(static_cast<std::size_t>(count));
  std::iota(columns.begin(), columns.end(), first);
  return columns;
}

Matrix row_as_column(const MatrixView& row) {
  std::vector<double> values(static_cast<std::size_t>(row.columns()));
  for (Index i = 0; i < row.columns(); ++i) values[i] = row(0, i);
  return row_major_matrix(std::move(values), row.columns(), 1);
}

/// Identifiers too long for a double stay text, so that two of them cannot round to one.
Label label_of(std::string_view cell) {
  const auto number = parse_number(cell);
  return number && std::abs(*number) < 0x1p53 ? Label(*number) : Label(std::string(cell));
}

}  // namespace

DataFile::DataFile(const FilePath& file, std::optional<bool> header, std::optional<Index> rows)
    : file_(file), rows_(rows) {
  if (!is_npy(file)) {
    layout_ = detect_layout(file, header, rows);
    return;
  }
  Matrix array = read_npy(file);
  if (array.view.rows() == 0) refuse(file, "the array has no rows");
  // Such as a run's folds.npy.
  if (array.view.rows() == 1 && array.view.columns() == rows) array = row_as_column(array.view);
  layout_.columns = Columns::unnamed(array.view.columns());
  array_ = std::move(array);
}

ColumnSet DataFile::value_columns() const {
  const Index first = columns().row_names ? 1 : 0;
  return consecutive_columns(first, columns().size() - first);
}

std::string DataFile::format() const {
  if (array_) {
    return array_->view.element() == Element::float32 ? ".npy, as float32" : ".npy, as float64";
  }
  const std::map<char, std::string_view> names = {
      {',', "comma"}, {';', "semicolon"}, {'\t', "tab"}, {' ', "space"}};
  return fmt::format("{}-separated, {}{}", names.at(layout_.separator),
                     columns().named ? "header" : "no header",
                     columns().row_names ? ", row names in column 1" : "");
}

std::vector<Matrix> DataFile::read(const std::vector<ColumnSet>& sets) const {
  std::vector<Matrix> matrices;
  matrices.reserve(sets.size());
  if (array_) {
    for (const ColumnSet& set : sets) matrices.push_back(take_columns(*array_, set));
    return matrices;
  }
  ColumnSet used;
  for (const ColumnSet& set : sets) used.insert(used.end(), set.begin(), set.end());
  const Matrix table = read_table(file_, layout_, used);
  Index first = 0;
  for (const ColumnSet& set : sets) {
    matrices.push_back(take_columns(table, consecutive_columns(first, std::ssize(set))));
    first += std::ssize(set);
  }
  return matrices;
}

void DataFile::read_labels(Index column, const std::function<void(const Label&)>& visit) const {
  if (!array_) {
    return read_words(file_, layout_, column,
                      [&](std::string_view cell) { visit(label_of(cell)); });
  }
  for (Index row = 0; row < array_->view.rows(); ++row) {
    const double value = array_->view(row, column);
    if (!(std::abs(value) < 0x1p53)) {
      refuse(file_, fmt::format("row {}, column {}: {} cannot be a label; use numbers of less "
                                "than 16 digits, or a text file",
                                row + 1, column + 1, value));
    }
    visit(value);
  }
}

Index DataFile::only_column(std::string_view option) const {
  const ColumnSet found = value_columns();
  if (found.size() == 1) return found.front();
  refuse(file_, fmt::format("{} takes one column, but there are {}", option, found.size()));
}

void DataFile::check_rows(Index found, std::string_view option) const {
  if (!rows_ || found == *rows_) return;
  refuse(file_, fmt::format("{} has {} rows, but its data has {}", option, found, *rows_));
}

Matrix read_vector(const FilePath& file, std::optional<Index> rows, std::string_view option) {
  const DataFile source(file, {}, rows);
  Matrix vector = source.read({ColumnSet{source.only_column(option)}}).front();
  source.check_rows(vector.view.rows(), option);
  return vector;
}

}  // namespace glmsweep::io
