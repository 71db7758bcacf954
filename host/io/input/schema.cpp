#include "host/io/input/schema.hpp"

#include <fmt/format.h>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// For each of a column's levels, its indicator among the variable's, or -1 if it sets none.
std::vector<Index> find_indicators(const Table& table, Index column, const Variable& input,
                                   std::vector<std::string>& warnings) {
  // Among a few levels, a new one is likely to be a slip. Among postcodes, it is to be expected.
  constexpr size_t kMaxClosedLevels = 250;
  const Levels& levels = table.levels.at(column);
  std::vector<Index> indicators;
  Sighting unseen;
  for (const std::optional<Index> place : match_levels(levels, input)) {
    const Sighting& level = levels[indicators.size()];
    if (!place && input.levels.size() <= kMaxClosedLevels) {
      refuse(table.file,
             fmt::format("{}: the category {} ({}) is not in the training data, which has {}; "
                         "correct it, or {}",
                         table.locate(level.line, column), quote(level.text),
                         counted(level.count, "row"), quote_some(input.levels),
                         table.is_file ? "list it in --na and give --drop-na to pass over its rows"
                                       : "drop its rows"));
    }
    if (!place && unseen.count == 0) {
      unseen = level;
    } else if (!place) {
      unseen.count += level.count;
    }
    indicators.push_back(place ? *place - input.first_indicator() : -1);
  }
  if (unseen.count > 0) {
    warnings.push_back(fmt::format(
        "{}: the category {} is not in the training data; in {} with such a category, none of "
        "this column's indicators is set",
        table.locate(unseen.line, column), quote(unseen.text), counted(unseen.count, "row")));
  }
  return indicators;
}

/// The k-th that a variable becomes.
std::string name_of_feature(const Variable& input, Index k) {
  if (!input.levels.empty()) return input.name + '=' + input.levels[input.first_indicator() + k];
  return input.count > 1 ? positional_name(input.column.value_or(0) + k) : input.name;
}

}  // namespace

std::vector<std::string> Schema::feature_names() const {
  std::vector<std::string> names;
  for (const Variable& input : inputs) {
    for (Index k = 0; k < input.width(); ++k) names.push_back(name_of_feature(input, k));
  }
  return names;
}

std::string Schema::feature_name(Index feature) const {
  auto input = inputs.begin();
  for (; feature >= input->width(); ++input) feature -= input->width();
  return name_of_feature(*input, feature);
}

Index Schema::input_columns() const {
  Index total = 0;
  for (const Variable& input : inputs) total += input.count;
  return total;
}

std::string Schema::default_target_name(Index k) const {
  if (is_survival) return k == 0 ? "time" : "event";
  return targets.size() == 1 ? "y" : fmt::format("y{}", k + 1);
}

std::string Schema::class_name(double label) const {
  return has_text_labels() ? targets[0].levels.at(static_cast<std::size_t>(label))
                           : fmt::format("{}", label);
}

std::vector<std::optional<Index>> match_levels(const Levels& levels, const Variable& variable) {
  // A file in which a column happens to hold only numbers has "7" for the training data's "07".
  // The exact text comes first, since a model may have both "7" and "07", or "true" and "True".
  std::map<std::string, Index> exact;
  std::map<std::wstring, std::optional<Index>> by_value;
  for (Index k = 0; k < std::ssize(variable.levels); ++k) {
    exact.emplace(variable.levels[k], k);
    const auto [entry, is_new] = by_value.emplace(level_key(variable.levels[k]), k);
    if (!is_new) entry->second.reset();
  }
  std::vector<std::optional<Index>> places;
  for (const Sighting& level : levels) {
    const auto same = exact.find(level.text);
    places.push_back(same != exact.end() ? same->second : by_value[level_key(level.text)]);
  }
  return places;
}

Matrix encode_features(const Table& table, const ColumnSet& columns,
                       std::span<const Variable> inputs, std::vector<std::string>& warnings) {
  if (std::ranges::all_of(inputs, [](const Variable& own) { return own.levels.empty(); })) {
    return table.take(columns);
  }
  // An input fills at most one feature of a row, so beyond this the rows are mostly zeros.
  constexpr Index kMaxFeaturesPerInput = 8;
  Index width = 0;
  std::vector<Index> first_features(table.places.size(), -1);
  std::map<Index, std::vector<Index>> indicators;
  ColumnSet dense;
  for (size_t k = 0; k < inputs.size(); ++k) {
    if (!inputs[k].levels.empty())
      indicators[columns[k]] = find_indicators(table, columns[k], inputs[k], warnings);
    if (!table.is_sparse(columns[k])) dense.push_back(columns[k]);
    first_features[columns[k]] = std::exchange(width, width + inputs[k].width());
  }
  std::vector<const std::vector<Index>*> of_dense;
  for (const Index column : dense)
    of_dense.push_back(indicators.contains(column) ? &indicators[column] : nullptr);
  const auto encode_row = [&](Index row, auto put) {
    for (size_t k = 0; k < dense.size(); ++k) {
      const double cell = table.at(row, dense[k]);
      const Index own = of_dense[k] != nullptr ? (*of_dense[k])[static_cast<Index>(cell)] : 0;
      if (own >= 0) put(first_features[dense[k]] + own, of_dense[k] != nullptr ? 1 : cell);
    }
    if (!table.sparse) return;
    detail::for_each_entry(table.sparse->view(), row, [&](Index column, double value) {
      if (table.is_sparse(column)) put(first_features[column], value);
    });
  };

  if (table.sparse || width > kMaxFeaturesPerInput * std::ssize(inputs)) {
    const auto rows = std::make_shared<detail::SparseRows>(detail::SparseRows{width});
    for (Index row = 0; row < table.rows(); ++row) {
      encode_row(row, [&](Index feature, double value) { rows->add(feature, value); });
      rows->end_unsorted_row();
    }
    return sparse_matrix(rows);
  }
  require_room(table.file, table.rows(), width);
  std::vector<double> values(table.rows() * width);
  for (Index row = 0; row < table.rows(); ++row)
    encode_row(row, [&](Index feature, double value) { values[row * width + feature] = value; });
  return row_major_matrix(std::move(values), table.rows(), width);
}

}  // namespace glmsweep::io
