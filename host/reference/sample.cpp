#include "host/reference/sample.hpp"

#include <cmath>
#include <vector>

#include "host/reference/problem.hpp"

namespace glmsweep::reference {
namespace {

/// rows x terms^2 at which one factorisation starts to take seconds.
constexpr double kLargeCost = 1e10;

}  // namespace

Sample choose_sample(const Result& result, Index rows) {
  Sample sample;
  const auto add = [&](Index split, Index point) {
    sample[{split, result.points[point].degree}].insert(point);
  };
  add(kAllRows, result.chosen.front());

  std::vector<Index> converged;
  for (Index point = 0; point < std::ssize(result.points); ++point) {
    if (result.points[point].converged) {
      converged.push_back(point);
    }
  }
  if (converged.empty()) {
    return sample;
  }
  // Points run from the lowest degree's largest lambda (0) to the highest degree's smallest (1).
  const auto add_at = [&](Index split, double position) {
    const auto last = static_cast<double>(converged.size() - 1);
    add(result.splits > 0 ? split : kAllRows, converged[std::lround(position * last)]);
  };
  add_at(kAllRows, 0);
  add_at(kAllRows, 1);
  add_at(result.splits - 1, 0.55);
  add_at(result.splits - 1, 1);

  const auto terms = static_cast<double>(result.model.terms.size());
  if (static_cast<double>(rows) * terms * terms < kLargeCost) {
    add_at(0, 0);
    add_at(0, 0.8);
    add_at(result.splits / 2, 0.3);
  }
  return sample;
}

}  // namespace glmsweep::reference
