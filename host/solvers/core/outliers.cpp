#include "host/solvers/core/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace glmsweep::detail {

namespace {

/// Every term, with a spread of 0 if nearly all of the sample has one value.
std::vector<OutlyingTerm> measure_typical_rows(const Problem& problem, const Scaling& full_fit,
                                               Index rows) {
  constexpr Index kMinForSpread = 3;
  const Index count = std::ssize(full_fit.sd) - kTileExtras;
  const RowSample sample = problem.sample(count, 0, problem.partition.segments(), rows);
  std::vector<OutlyingTerm> terms;
  for (Index j = 0; j < count; ++j) {
    const double centre = problem.options.intercept ? sample.median(j) : 0;
    const std::span<const double> stored = sample.stored(j);
    std::vector<double> distances =
        centre == 0 ? std::vector(stored.begin(), stored.end()) : sample.entries(j);
    for (double& value : distances) value = std::abs(value - centre);
    // An indicator that was computed may have zeros such as 3e-16, which are not a spread.
    const double size = std::max(std::abs(centre), std::min(1.0, 1e3 * full_fit.sd[j]));
    const double rounding = 16 * std::numeric_limits<double>::epsilon() * size;
    std::erase_if(distances, [&](double distance) { return distance <= rounding; });
    const bool has_spread = std::ssize(distances) >= kMinForSpread;
    terms.push_back({j, centre, has_spread ? median(std::move(distances)) : 0});
  }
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
  const Index more_rows = std::min(max_values / std::ssize(full_fit.sd), kMaxRows);
  if (more_rows > kFewRows && std::ranges::any_of(terms, is_sparse))
    terms = measure_typical_rows(problem, full_fit, more_rows);
  std::erase_if(terms, [&](const OutlyingTerm& t) {
    return t.spread == 0 || full_fit.sd[t.term] <= OutlyingTerm::kMinExcess * t.spread;
  });
  terms.shrink_to_fit();
  return terms;
}

}  // namespace glmsweep::detail
