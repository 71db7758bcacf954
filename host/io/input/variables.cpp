#include "host/io/input/variables.hpp"

#include <fmt/format.h>

#include "host/io/formats/levels.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/unicode.hpp"

namespace glmsweep::io {
namespace {

constexpr std::string_view kEncodingAdvice =
    "is not valid UTF-8; give its encoding, such as --encoding cp1252, or save it as UTF-8";

bool numbers_the_rows(const Table& table, const Variable& input) {
  const std::wstring name = fold_case(input.name);
  const bool is_so_named = name == L"id" || name.ends_with(L"_id") || name.ends_with(L" id") ||
                           input.name.ends_with("Id") || input.name.ends_with("ID") ||
                           name == L"index" || name == L"#" || name.starts_with(L"unnamed: ");
  if (!is_so_named || !input.levels.empty() || table.rows() < 10) return false;
  for (Index row = 1; row < table.rows(); ++row) {
    const double value = table.at(row, *input.column);
    if (!is_whole(value) || value <= table.at(row - 1, *input.column)) return false;
  }
  return true;
}

}  // namespace

void check_names(const DataFile& file, const ColumnSet& columns) {
  if (!file.columns().named) return;
  std::map<std::string_view, Index> column_named;
  for (const Index column : columns) {
    const std::string& name = file.columns().names[column];
    if (!is_utf8(name)) {
      refuse(file.path(), fmt::format("the name of column {} {}", column + 1, kEncodingAdvice));
    }
    if (column_named.emplace(name, column).first->second != column) {
      refuse(file.path(), fmt::format("columns {} and {} are both named {}; rename or remove one",
                                      column_named[name] + 1, column + 1, quote(name)));
    }
  }
}

std::vector<Variable> variables_of(const TablePart& part, bool joins) {
  const Table& table = *part.table;
  std::vector<Variable> variables;
  for (const Index column : part.columns) {
    if (joins && !variables.empty() &&
        column == *variables.back().column + variables.back().count) {
      ++variables.back().count;
      continue;
    }
    variables.push_back({table.columns.name(column), column, table.level_names(column)});
    for (size_t k = 0; k < variables.back().levels.size(); ++k) {
      const Sighting& level = table.levels.at(column)[k];
      if (is_utf8(level.text)) continue;
      refuse(table.file, fmt::format("{} {}", table.locate(level.line, column), kEncodingAdvice));
    }
  }
  return variables;
}

void choose_baselines(std::span<Variable> inputs, bool has_constant) {
  for (Variable& input : inputs) {
    if (!input.levels.empty()) input.has_baseline = std::exchange(has_constant, true);
  }
}

void warn_of_cells(const Table& table, std::vector<std::string>& warnings) {
  warnings.insert(warnings.end(), table.warnings.begin(), table.warnings.end());
  for (const auto& entry : table.levels) {
    if (auto warning = warn_of_look_alikes(table, entry.first)) warnings.push_back(*warning);
  }
}

void warn_of_row_numbers(const Table& table, std::span<const Variable> inputs,
                         std::vector<std::string>& warnings) {
  for (const Variable& input : inputs) {
    if (!numbers_the_rows(table, input)) continue;
    warnings.push_back(
        fmt::format("the feature {} seems to number the rows; unless their order matters, {} it",
                    quote(input.name), table.is_file ? "--drop" : "drop"));
  }
}

}  // namespace glmsweep::io
