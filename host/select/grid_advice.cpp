#include "host/select/grid_advice.hpp"

#include <algorithm>
#include <cmath>

#include "host/solvers/lambda_scales.hpp"

namespace glmsweep::detail {

GridAdvice::GridAdvice(const Design& design, std::span<const GridPath> grid, Index features,
                       double curvature) {
  for (const GridPath& path : grid) {
    const auto is_in_fit = [&](Index j) { return design.scalings().back().sd[j] > 0; };
    unpenalised_.push_back(std::ranges::count_if(path.penalty.always_selected_terms(), is_in_fit) *
                           design.problem().outputs());
    emptying_ridge_.push_back(emptying_ridge(ridge_curvatures(design, path, curvature)));
    look_for_uncentred(design.scalings().back(), path, features);
  }
}

bool GridAdvice::is_empty(const Point& point, Index targets) const {
  // Other repeats measure the same curvatures with other rounding.
  constexpr double kRounding = 1e-9;
  return point.nonzero <= targets * unpenalised_[point.path] ||
         point.lambda * (1 - point.l1_ratio) >= (1 - kRounding) * emptying_ridge_[point.path];
}

// For a feature with mean m and deviation s, what its power d adds to its lower powers has about
// (s / m)^(2 (d - 1)) of that power's variance. A penalty well above that share suppresses it.
void GridAdvice::look_for_uncentred(const Scaling& full_fit, const GridPath& path, Index features) {
  constexpr double kMinDistance = 6;
  constexpr double kSmallShare = 3e-4;
  constexpr double kHarmlessPenalty = 0.01;
  for (Index j = 0; j < features && path.degree > 1; ++j) {
    if (full_fit.sd[j] == 0) continue;
    const double distance = std::abs(full_fit.centre(j)) / full_fit.sd[j];
    const double share = std::pow(distance, -2 * (path.degree - 1));
    const double penalty = path.lambdas.back() * path.penalty.factor(j) * full_fit.penalty[j];
    if (distance < kMinDistance || share > kSmallShare || penalty <= kHarmlessPenalty * share)
      continue;
    if (!uncentred_ || distance > uncentred_->distance) uncentred_ = {j, distance, path.degree};
  }
}

}  // namespace glmsweep::detail
