#include "host/reference/sample.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {
namespace {

/// The operations at which one model starts to take seconds.
constexpr double kLargeCost = 1e10;

/// The operations in one factorisation, or in the passes over the rows that a softmax model takes.
double estimated_cost(const Model& model, Index rows) {
  constexpr Index kPasses = 500;
  const Index terms = std::ssize(model.terms);
  const Index each_entry = detail::traits_of(model.family).is_softmax ? kPasses * model.outputs()
                                                                      : std::min(rows, terms);
  return static_cast<double>(rows * terms) * static_cast<double>(each_entry);
}

}  // namespace

Sample choose_sample(const Result& result, Index rows) {
  Sample sample;
  const auto add = [&](Index split, Index point, Index target) {
    sample[{split, result.points[point].path, target}].insert(point);
  };
  const Index last_target = std::ssize(result.chosen) - 1;
  for (const Index target : {Index{0}, last_target / 2, last_target}) {
    add(kAllRows, result.chosen[target], target);
  }

  std::vector<Index> converged;
  for (Index point = 0; point < std::ssize(result.points); ++point) {
    if (result.points[point].converged) converged.push_back(point);
  }
  if (converged.empty() || result.path.empty()) return sample;
  // Points run from the lowest degree's largest lambda (0) to the highest degree's smallest (1).
  const auto add_at = [&](Index split, double position, Index target) {
    const auto last = static_cast<double>(converged.size() - 1);
    add(result.fold_path.empty() ? kAllRows : split, converged[std::lround(position * last)],
        target);
  };
  add_at(kAllRows, 0, 0);
  add_at(kAllRows, 1, last_target);
  add_at(result.splits - 1, 0.55, last_target);
  add_at(result.splits - 1, 1, last_target);
  if (estimated_cost(result.model, rows) < kLargeCost) {
    add_at(0, 0, 0);
    add_at(0, 0.8, 0);
    add_at(result.splits / 2, 0.3, last_target / 2);
  }
  return sample;
}

}  // namespace glmsweep::reference
