#include "host/io/input/feature_values.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "host/io/formats/data_file.hpp"
#include "host/io/formats/levels.hpp"
#include "host/io/input/pairs.hpp"
#include "host/io/text/cell.hpp"
#include "host/io/text/text_file.hpp"

namespace glmsweep::io {
namespace {

std::optional<double> parse_factor(std::string_view text) {
  const auto factor = parse_number(text);
  return factor && *factor >= 0 ? factor : std::nullopt;
}

std::optional<double> parse_bound(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  const std::wstring word =
      fold_case(std::string(text.substr(is_negative || text.starts_with('+') ? 1 : 0)));
  if (word == L"inf" || word == L"infinity") return is_negative ? -HUGE_VAL : HUGE_VAL;
  return parse_number(text);
}

std::vector<double> factors_from_file(const FilePath& file) {
  DataFile source(file);
  const ColumnSet column = {source.only_column("--penalty-factors")};
  const Matrix vector = source.read(column, Reading::number).take(column);
  std::vector<double> factors;
  for (Index row = 0; row < vector.view.rows(); ++row) {
    const double factor = vector.view(row);
    if (!std::isfinite(factor) || factor < 0) {
      refuse(file, fmt::format("penalty factor {} is {}, not a number from 0 up", row + 1, factor));
    }
    factors.push_back(factor);
  }
  return factors;
}

std::vector<double> values_from_pairs(const PairSyntax& syntax, const std::string& pairs,
                                      double unlisted, const Columns& columns,
                                      std::span<const Index> features) {
  std::map<Index, std::optional<double>> value_of;
  for (const Index column : features) value_of.emplace(column, std::nullopt);
  for (const auto& [name, value] : syntax.split(pairs)) {
    const auto entry = value_of.find(columns.require(name, syntax.option));
    if (entry == value_of.end()) syntax.refuse(name, "is a column, but not a feature");
    if (entry->second) syntax.refuse(name, "is given twice");
    entry->second = value;
  }
  std::vector<double> values;
  for (const Index column : features) values.push_back(value_of[column].value_or(unlisted));
  return values;
}

/// The cells of a file of one column. Words are values here, so the table's rules cannot tell a
/// header from the first of them. It is included, and the caller decides.
std::vector<std::string> cells_with_header(std::string_view option, const FilePath& file) {
  DataFile source(file);
  const ColumnSet only = {source.only_column(option)};
  std::vector<std::string> cells;
  if (is_npy(file)) {
    const Matrix array = read_npy(file);
    for (Index row = 0; row < array.view.rows(); ++row) {
      if (std::isnan(array.view(row))) refuse(file, fmt::format("value {} is NaN", row + 1));
      cells.push_back(fmt::format("{}", array.view(row)));
    }
    return cells;
  }
  const Table table = source.read(only, Reading::text);
  if (!table.missing.empty()) {
    refuse(file, fmt::format("line {} has no value, but {} needs one for each feature",
                             table.missing.at(only[0]).line, option));
  }
  if (table.columns.named && !table.columns.row_names) cells.push_back(table.columns.name(only[0]));
  const Levels& levels = table.levels.at(only[0]);
  for (Index row = 0; row < table.rows(); ++row)
    cells.push_back(levels[static_cast<Index>(table.at(row, only[0]))].text);
  return cells;
}

std::vector<double> bounds_from_file(std::string_view option, const FilePath& file) {
  std::vector<std::string> cells = cells_with_header(option, file);
  if (cells.size() > 1 && !parse_bound(cells[0])) cells.erase(cells.begin());
  std::vector<double> bounds;
  for (const std::string& cell : cells) {
    const auto bound = parse_bound(cell);
    if (!bound) {
      refuse(file, fmt::format("bound {} is {}, not a number, inf or -inf", bounds.size() + 1,
                               quote(cell)));
    }
    bounds.push_back(*bound);
  }
  return bounds;
}

bool is_whole_number(const std::string& cell) { return is_whole(parse_number(cell).value_or(0.5)); }

/// Drops a header, and throws unless a label is then left for each input or each feature.
void fit_to_features(std::vector<std::string>& cells, std::string_view option, const FilePath& file,
                     std::span<const Variable> inputs) {
  Index features = 0;
  for (const Variable& input : inputs) features += input.width();
  const auto fits = [&](Index count) { return count == std::ssize(inputs) || count == features; };
  const Index count = std::ssize(cells);
  const bool is_lone_word = !is_number(cells[0]) && std::ranges::count(cells, cells[0]) == 1;
  const bool heads_numbers = count > 1 && std::all_of(cells.begin() + 1, cells.end(), is_number);
  if (is_lone_word && !heads_numbers && fits(count) && fits(count - 1)) {
    refuse(file, fmt::format("{} could be a header or the first label; remove a header, or give "
                             "one label for each of the {} columns",
                             quote(cells[0]), inputs.size()));
  }
  if (is_lone_word && (heads_numbers || fits(count - 1))) cells.erase(cells.begin());
  if (fits(std::ssize(cells))) return;
  const bool has_indicators = inputs.size() > 1 && features != std::ssize(inputs);
  refuse(file, fmt::format("{} has {}, but the data has {}{}", option,
                           counted(std::ssize(cells), "label"), counted(features, "feature"),
                           has_indicators ? fmt::format(" from {} columns", inputs.size()) : ""));
}

}  // namespace

std::vector<double> read_penalty_factors(const std::string& value, const Columns& columns,
                                         std::span<const Index> features) {
  if (std::error_code ignored; std::filesystem::exists(value, ignored))
    return factors_from_file(value);
  const PairSyntax syntax{"--penalty-factors", "a file nor COLUMN=FACTOR", "a number from 0 up",
                          parse_factor};
  return values_from_pairs(syntax, value, 1, columns, features);
}

std::vector<double> read_bounds(std::string_view option, const std::string& value, double unbounded,
                                const Columns& columns, std::span<const Index> features) {
  if (const auto bound = parse_bound(value)) return {*bound};
  if (std::error_code ignored; std::filesystem::exists(value, ignored))
    return bounds_from_file(option, value);
  const PairSyntax syntax{option, "a number, a file nor COLUMN=VALUE", "a number, inf or -inf",
                          parse_bound};
  return values_from_pairs(syntax, value, unbounded, columns, features);
}

FeatureLabels read_feature_labels(std::string_view option, const FilePath& file,
                                  std::span<const Variable> inputs) {
  std::vector<std::string> cells = cells_with_header(option, file);
  fit_to_features(cells, option, file, inputs);
  FeatureLabels labels;
  if (std::ranges::all_of(cells, is_whole_number)) {
    for (const std::string& cell : cells)
      labels.numbers.push_back(static_cast<Index>(parse_number(cell).value_or(0)));
  } else {
    std::map<std::string, Index> number_of;
    for (const std::string& cell : cells) number_of[cell];
    for (auto& [name, number] : number_of) {
      if (!is_utf8(name)) refuse(file, "a label is not valid UTF-8; save the file as UTF-8");
      number = std::ssize(labels.names);
      labels.names.push_back(name);
    }
    for (const std::string& cell : cells) labels.numbers.push_back(number_of[cell]);
  }
  labels.numbers = spread_over_indicators(std::move(labels.numbers), inputs);
  return labels;
}

std::vector<Index> groups_of_categories(std::span<const Variable> inputs) {
  std::vector<Index> groups;
  for (const Variable& input : inputs) {
    for (Index k = 0; k < input.width(); ++k) {
      const bool starts_group = k == 0 || input.levels.empty();
      groups.push_back(groups.empty() ? 0 : groups.back() + (starts_group ? 1 : 0));
    }
  }
  return groups;
}

}  // namespace glmsweep::io
