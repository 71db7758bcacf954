#include "host/select/choice.hpp"

#include <algorithm>
#include <cmath>

namespace glmsweep::detail {
namespace {

Index best_point(std::span<const Point> points, std::span<const Estimate> criteria) {
  Index best = std::ssize(points) - 1;
  for (Index k = best - 1; k >= 0; --k) {
    const double score = criteria[k].mean;
    if (std::isnan(score) || score > criteria[best].mean) continue;
    if (score != criteria[best].mean || points[k].lambda >= points[best].lambda) best = k;
  }
  return best;
}

}  // namespace

Choice choose_point(std::span<const Point> points, std::span<const Estimate> criteria,
                    Selection rule) {
  const Index best = best_point(points, criteria);
  Choice choice{best, best};
  if (std::isnan(criteria[best].mean)) return choice;

  const Index path = points[best].path;
  const Index first = std::ranges::lower_bound(points, path, {}, &Point::path) - points.begin();
  const Index last = first + std::ranges::count(points, path, &Point::path) - 1;
  if (criteria[first].mean != criteria[last].mean) {
    choice.wants_larger = best == first;
    choice.wants_smaller = best == last && points[last].lambda > 0;
  }
  if (rule == Selection::one_se) {
    const double limit = criteria[best].mean + criteria[best].se;
    choice.chosen = first;
    while (choice.chosen < best && !(criteria[choice.chosen].mean <= limit)) ++choice.chosen;
  }
  return choice;
}

}  // namespace glmsweep::detail
