#include "host/solvers/core/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace glmsweep::detail {

namespace {

/// Every term, with a spread of 0 if nearly all of the sample has one value.
std::vector<OutlyingTerm> measure_typical_rows(const Problem& problem, const Scaling& full_fit,
                                               Index rows) {
  const ColumnScaling raw(std::ssize(full_fit.sd) - kTileExtras);
  constexpr Index kMinForSpread = 3;
  const RowSample sample = problem.sample(*problem.matrix.scaled(raw), raw.size(), 0,
                                          problem.partition.segments(), rows);
  std::vector<double> centre(raw.terms(), 0);
  if (problem.options.intercept) {
    for (Index j = 0; j < raw.terms(); ++j) centre[j] = median(sample.entries(j));
  }
  std::vector<double> spread(raw.terms(), 0);
  for (Index j = 0; j < raw.terms(); ++j) {
    std::vector<double> distances = sample.entries(j);
    for (double& value : distances) value = std::abs(value - centre[j]);
    // An indicator that was computed may have zeros such as 3e-16, which are not a spread.
    const double size = std::max(std::abs(centre[j]), std::min(1.0, 1e3 * full_fit.sd[j]));
    const double rounding = 16 * std::numeric_limits<double>::epsilon() * size;
    std::erase_if(distances, [&](double distance) { return distance <= rounding; });
    if (std::ssize(distances) >= kMinForSpread) spread[j] = median(std::move(distances));
  }

  std::vector<OutlyingTerm> terms;
  for (Index j = 0; j < raw.terms(); ++j) terms.push_back({j, centre[j], spread[j]});
  return terms;
}

}  // namespace

std::vector<OutlyingTerm> find_outlying_terms(const Problem& problem, const Scaling& full_fit) {
  constexpr Index kFewRows = 63;
  constexpr Index kMaxRows = 8192;
  constexpr Index kMaxValues = Index{1} << 20;
  const Index max_values = batch_size(problem.backend.tuning().batch_bytes, 1, kMaxValues);
  std::vector<OutlyingTerm> terms = measure_typical_rows(problem, full_fit, kFewRows);
  const auto is_sparse = [&](const OutlyingTerm& t) {
    return t.spread == 0 && full_fit.sd[t.term] > 0;
  };
  if (std::ranges::any_of(terms, is_sparse)) {
    terms = measure_typical_rows(
        problem, full_fit, std::clamp(max_values / std::ssize(full_fit.sd), kFewRows, kMaxRows));
  }
  std::erase_if(terms, [&](const OutlyingTerm& t) {
    return t.spread == 0 || full_fit.sd[t.term] <= OutlyingTerm::kMinExcess * t.spread;
  });
  return terms;
}

}  // namespace glmsweep::detail
