#include "host/io/input/row_values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"

namespace glmsweep::io {

RowSource RowSource::find(const Columns& columns, const std::string& option,
                          const std::string& value, Reading reading) {
  if (const auto column = columns.find(value, option)) return {option, reading, column};
  std::error_code ignored;
  if (std::filesystem::exists(value, ignored)) return {option, reading, {}, value};
  throw InputError(fmt::format("{}: \"{}\" is neither a column nor a file", option, value));
}

void RowSource::add_to(std::vector<WantedColumn>& wanted) const {
  if (column && std::ranges::count(wanted, *column, &WantedColumn::column) == 0)
    wanted.push_back({*column, reading});
}

TablePart RowSource::open(std::deque<Table>& tables, const TextOptions& text) const {
  if (column) return {&tables[0], {*column}};
  DataFile source = open_companion(file, text, tables[0]);
  const ColumnSet only = {source.only_column(option)};
  return {&tables.emplace_back(source.read(only, reading, option)), only};
}

RowExtras views_of(const detail::ByExtra<Matrix>& extras) {
  RowExtras views;
  for (const detail::ExtraName& extra : detail::kExtraNames) {
    if (extras.contains(extra.name)) views.*extra.view = extras.at(extra.name).view;
  }
  return views;
}

std::vector<Index> keep_complete_rows(std::deque<Table>& tables, bool may_drop) {
  std::vector<Table*> all;
  for (Table& table : tables) all.push_back(&table);
  return keep_complete_rows(all, may_drop);
}

}  // namespace glmsweep::io
