#include "host/io/run/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "host/io/run/json_files.hpp"
#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

/// A sort key that puts larger values first, and NaN last.
double largest_first(double value) { return std::isnan(value) ? HUGE_VAL : -value; }

/// Keeps the `most` items with the least keys, in the order of their keys.
template <class Item, class Key>
void keep_first(std::vector<Item>& items, Index most, Key key) {
  const auto end = items.begin() + std::min(most, std::ssize(items));
  std::ranges::partial_sort(items, end, {}, key);
  items.erase(end, items.end());
}

}  // namespace

Index most_predictable_target(const Permutations& permutations) {
  const std::vector<double>& p_values = permutations.family_wise_p_values;
  const auto least_first = [](double p) { return std::isnan(p) ? HUGE_VAL : p; };
  return std::ranges::min_element(p_values, {}, least_first) - p_values.begin();
}

double overall_p_value(const Permutations& permutations) {
  return permutations.p_values.size() == 1
             ? permutations.p_values[0]
             : permutations.family_wise_p_values[most_predictable_target(permutations)];
}

bool is_stable(const Stability& stability, Index term) {
  return stability.highest[term] >= stability.threshold;
}

Index count_stable(const Stability& stability) {
  Index count = 0;
  for (Index term = 0; term < std::ssize(stability.highest); ++term)
    count += is_stable(stability, term) ? 1 : 0;
  return count;
}

double frequency_at(const Stability& stability, Index point, Index term) {
  return stability.frequencies[point * std::ssize(stability.highest) + term];
}

std::vector<Index> most_stable_terms(const Stability& stability, Index most) {
  std::vector<Index> terms(stability.highest.size());
  std::iota(terms.begin(), terms.end(), 0);
  keep_first(terms, most, [&](Index term) {
    return std::tuple(largest_first(stability.highest[term]),
                      largest_first(frequency_at(stability, stability.point, term)), term);
  });
  return terms;
}

std::vector<InferenceRow> bootstrap_rows(const Run& run) {
  const Bootstrap& bootstrap = run.result.bootstrap.value();
  const Model& model = run.result.model;
  const Index width = 1 + std::ssize(model.terms);
  std::vector<InferenceRow> rows;
  rows.reserve(model.coefficients.size());
  for (Index k = 0; k < std::ssize(model.coefficients); ++k) {
    if (k % width == 0 && !run.has_intercept()) continue;
    rows.push_back({.output = k / width,
                    .term = k % width - 1,
                    .coefficient = model.coefficients[k],
                    .se = bootstrap.se[k],
                    .statistic = NAN,
                    .p_value = NAN,
                    .low = bootstrap.low[k],
                    .high = bootstrap.high[k]});
  }
  return rows;
}

double term_scale(const Result& result, const InferenceRow& row) {
  return result.term_scales.at(row.term);
}

std::vector<InferenceRow> largest_rows(const Result& result, std::span<const InferenceRow> rows,
                                       Index most) {
  // All the outputs of a model with classes belong to its one target.
  const bool has_one_target = result.chosen.size() == 1;
  std::vector<InferenceRow> largest;
  for (const InferenceRow& row : rows) {
    if (row.term >= 0 && (has_one_target || row.output == 0)) largest.push_back(row);
  }
  keep_first(largest, most, [&](const InferenceRow& row) {
    const double scale = term_scale(result, row);
    return std::tuple(largest_first(std::abs(row.coefficient) * scale),
                      largest_first(row.se * scale), row.output, row.term);
  });
  return largest;
}

std::string row_label(const Run& run, const InferenceRow& row) {
  const Model& model = run.result.model;
  std::string label =
      row.term < 0 ? kInterceptName : printable(term_name(model.terms[row.term], run.schema));
  if (model.outputs() == 1) return label;
  if (model.classes.empty()) return label + " for " + quote(run.schema.targets[row.output].name);
  return label + " for class " + printable(run.schema.class_name(model.classes[row.output]));
}

}  // namespace glmsweep::io
