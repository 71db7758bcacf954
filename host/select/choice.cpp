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

/// The first and the last point of the path that has this one.
std::pair<Index, Index> ends_of_path(std::span<const Point> points, Index point) {
  const auto path = std::ranges::equal_range(points, points[point].path, {}, &Point::path);
  return {path.begin() - points.begin(), path.end() - points.begin() - 1};
}

}  // namespace

Choice choose_point(std::span<const Point> points, std::span<const Estimate> criteria,
                    Selection rule) {
  const Index best = best_point(points, criteria);
  Choice choice{best, best};
  if (std::isnan(criteria[best].mean)) return choice;

  const auto [first, last] = ends_of_path(points, best);
  if (criteria[first].mean != criteria[last].mean) {
    choice.wants_larger = best == first;
    choice.wants_smaller = best == last && points[last].lambda > 0;
  }
  if (rule == Selection::min) return choice;

  const auto first_within_reach = [&](Index begin, Index end) {
    const double limit = criteria[best].mean + criteria[best].se;
    while (begin < end && !(criteria[begin].mean <= limit)) ++begin;
    return begin;
  };
  Index start = best;
  if (rule == Selection::simplest) {
    // The points are ordered by degree.
    const int degree = points[first_within_reach(0, best)].degree;
    const auto own = std::ranges::equal_range(points, degree, {}, &Point::degree);
    const Index begin = own.begin() - points.begin();
    start = begin + best_point(own, criteria.subspan(begin, own.size()));
  }
  choice.chosen = first_within_reach(ends_of_path(points, start).first, start);
  return choice;
}

}  // namespace glmsweep::detail
