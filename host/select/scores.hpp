// From the splits' scores to the cross-validation table, and the choice of a point from it.
#pragma once

#include "host/solvers/solve.hpp"

namespace glmsweep::detail {

struct Solution {
  std::span<const Scaling> scalings;
  Fits fits;
  std::span<const OutlyingTerm> outlying;
};

bool has_converged(const Fit& fit, double tolerance);

std::vector<Point> score_points(std::span<const GridPath> grid, const Solution& solution,
                                double tolerance);

/// The best cv_mean, ties to the larger lambda. Without validation, the last point.
Index best_point(std::span<const Point> points);

/// The largest lambda on the best point's path whose cv_mean is within its cv_se.
Index one_se_point(std::span<const Point> points, Index best);

}  // namespace glmsweep::detail
