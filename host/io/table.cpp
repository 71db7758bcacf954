#include "host/io/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/io/cell.hpp"
#include "host/io/row_reader.hpp"

namespace glmsweep::io {
namespace {

std::string_view fault_of(std::string_view cell) {
  if (is_missing(cell)) return "is a missing value; fill it in, or leave out its row or column";
  std::string without_commas(cell);
  std::erase(without_commas, ',');
  if (parse_number(without_commas)) {
    return "has a comma; write numbers with a decimal point and no thousands separator";
  }
  return "is not a finite number; correct it, or recode the column as numbers (class labels too); "
         "a feature can be left out with --drop";
}

[[noreturn]] void refuse_cell(const FilePath& file, const Columns& columns, const Row& row,
                              Index column) {
  const std::string name = columns.named ? fmt::format(" ({})", quote(columns.name(column))) : "";
  refuse(file, fmt::format("line {}, column {}{}: {} {}", row.line(), column + 1, name,
                           quote(row[column]), fault_of(row[column])));
}

/// Passes each row of data to `visit`, and returns their number.
template <class Visit>
Index for_each_row(const FilePath& file, const TableLayout& layout, const Visit& visit) {
  RowReader reader(file, layout.separator);
  const Row* row = reader.next();
  const Index first_line = row != nullptr ? row->line() : 0;
  if (layout.columns.named) row = reader.next();

  const Index width = layout.columns.size();
  const Index first_size = row != nullptr ? row->size() : 0;
  Index rows = 0;
  for (; row != nullptr; row = reader.next(), ++rows) {
    // Empty cells may follow the last column only if they do on every row. On a single row they
    // may as well be its last cell, pushed along by a stray separator.
    if (row->size() < width || row->filled_size() > width || row->size() > first_size) {
      refuse(file, fmt::format("line {} has {} cells, but the table that starts on line {} has {} "
                               "columns; look for a stray separator, or a title or note",
                               row->line(), row->size(), first_line, width));
    }
    visit(*row);
  }
  if (rows == 0) refuse(file, "there is a header but no data");
  return rows;
}

}  // namespace

Matrix read_table(const FilePath& file, const TableLayout& layout, std::span<const Index> columns) {
  std::vector<double> values;
  const Index rows = for_each_row(file, layout, [&](const Row& row) {
    for (const Index column : columns) {
      const auto number = parse_number(row[column]);
      if (!number) refuse_cell(file, layout.columns, row, column);
      values.push_back(*number);
    }
  });
  return row_major_matrix(std::move(values), rows, std::ssize(columns));
}

void read_words(const FilePath& file, const TableLayout& layout, Index column,
                const std::function<void(std::string_view)>& visit) {
  for_each_row(file, layout, [&](const Row& row) {
    if (is_missing(row[column])) refuse_cell(file, layout.columns, row, column);
    visit(row[column]);
  });
}

}  // namespace glmsweep::io
