// The choice of a point from its scores.
#pragma once

#include "host/select/scores.hpp"

namespace glmsweep::detail {

struct Choice {
  /// The point with the best score, and the one that the rule takes.
  Index best = 0;
  Index chosen = 0;
  /// Whether the best score is at an end of its path, so that a better one may lie beyond.
  bool wants_larger = false;
  bool wants_smaller = false;
};

/// Smaller criteria are better, and ties go to the larger lambda. If all are NaN, as without
/// validation, the last point is taken.
Choice choose_point(std::span<const Point> points, std::span<const Estimate> criteria,
                    Selection rule);

}  // namespace glmsweep::detail
