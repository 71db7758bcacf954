#include "host/solvers/outliers.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {

std::vector<OutlyingTerm> find_outlying_terms(const Problem& problem, const Scaling& full_fit) {
  constexpr Index kSample = 63;
  constexpr Index kLeastForSpread = 3;
  const Frame raw(std::ssize(full_fit.unit) - kTileExtras);
  const RowSample sample = TileStream(problem.source, raw).sample(problem.all_rows(), kSample);

  std::vector<double> centre(raw.terms(), 0);
  if (problem.options.intercept) {
    for (Index j = 0; j < raw.terms(); ++j) centre[j] = median(sample.entries(j));
    problem.collective.max(centre);
  }
  std::vector<double> spread(raw.terms(), 0);
  for (Index j = 0; j < raw.terms(); ++j) {
    std::vector<double> distances = sample.entries(j);
    for (double& value : distances) value = std::abs(value - centre[j]);
    std::erase(distances, 0.0);
    if (std::ssize(distances) >= kLeastForSpread) spread[j] = median(std::move(distances));
  }
  problem.collective.max(spread);

  std::vector<OutlyingTerm> outlying;
  for (Index j = 0; j < raw.terms(); ++j) {
    if (spread[j] > 0 && full_fit.unit[j] > OutlyingTerm::kLeastExcess * spread[j]) {
      outlying.push_back({j, centre[j], spread[j]});
    }
  }
  return outlying;
}

}  // namespace glmsweep::detail
