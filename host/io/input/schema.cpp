#include "host/io/input/schema.hpp"

#include <fmt/format.h>

#include "host/io/formats/levels.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// For each of a column's levels, its indicator among the variable's, or -1 for the baseline.
std::vector<Index> find_indicators(const Table& table, Index column, const Variable& input) {
  const Levels& levels = table.levels.at(column);
  std::vector<Index> indicators;
  for (const std::optional<Index> place : match_levels(levels, input)) {
    const Sighting& level = levels[indicators.size()];
    if (!place) {
      refuse(table.file,
             fmt::format("{}: the category {} ({}) is not in the training data, which has {}; "
                         "correct it, or list it in --na and give --drop-na to pass over its rows",
                         table.locate(level.line, column), quote(level.text),
                         counted(level.count, "row"), quote_some(input.levels)));
    }
    indicators.push_back(*place - input.first_indicator());
  }
  return indicators;
}

}  // namespace

std::vector<std::string> Schema::feature_names() const {
  std::vector<std::string> names;
  for (const Variable& input : inputs) {
    if (input.levels.empty()) names.push_back(input.name);
    for (Index k = input.first_indicator(); k < std::ssize(input.levels); ++k) {
      names.push_back(input.name + '=' + input.levels[k]);
    }
  }
  return names;
}

std::string Schema::class_name(double label) const {
  return has_text_labels() ? targets[0].levels.at(static_cast<std::size_t>(label))
                           : fmt::format("{}", label);
}

std::vector<std::optional<Index>> match_levels(const Levels& levels, const Variable& variable) {
  // A file in which a column happens to hold only numbers has "7" for the training data's "07".
  std::map<std::string, Index> exact;
  std::map<std::string, std::optional<Index>> by_value;
  for (Index k = 0; k < std::ssize(variable.levels); ++k) {
    exact.emplace(variable.levels[k], k);
    const auto [entry, is_new] = by_value.emplace(plain_number(variable.levels[k]), k);
    if (!is_new) entry->second.reset();
  }
  std::vector<std::optional<Index>> places;
  for (const Sighting& level : levels) {
    const auto same = exact.find(level.text);
    places.push_back(same != exact.end() ? same->second : by_value[plain_number(level.text)]);
  }
  return places;
}

Matrix encode_features(const Table& table, const ColumnSet& columns,
                       std::span<const Variable> inputs) {
  if (std::ranges::all_of(inputs, [](const Variable& own) { return own.levels.empty(); })) {
    return table.take(columns);
  }
  Index width = 0;
  std::vector<std::vector<Index>> indicators(inputs.size());
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (!inputs[k].levels.empty()) indicators[k] = find_indicators(table, columns[k], inputs[k]);
    width += inputs[k].width();
  }
  require_room(table.file, table.rows(), width);
  std::vector<double> values(table.rows() * width);
  for (Index row = 0, next = 0; row < table.rows(); ++row) {
    for (size_t k = 0; k < inputs.size(); next += inputs[k++].width()) {
      const double cell = table.at(row, columns[k]);
      if (inputs[k].levels.empty()) {
        values[next] = cell;
      } else if (const Index indicator = indicators[k][static_cast<Index>(cell)]; indicator >= 0) {
        values[next + indicator] = 1;
      }
    }
  }
  return row_major_matrix(std::move(values), table.rows(), width);
}

}  // namespace glmsweep::io
