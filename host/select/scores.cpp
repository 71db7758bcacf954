#include "host/select/scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace glmsweep::detail {
namespace {

constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

/// cv_mean = sum W_k e_k / sum W_k, and cv_se = sqrt(sum W_k (e_k - cv_mean)^2 / sum W_k / (K -
/// 1)).
void cross_validate(const Solution& solution, Index index, Point& point) {
  const Index splits = std::ssize(solution.scalings) - 1;
  const auto average = [&](auto value) {
    double sum = 0;
    double weight = 0;
    for (Index k = 0; k < splits; ++k) {
      const double held_out = solution.scalings[k].test_weight;
      sum += held_out * value(solution.fits.fits[k * solution.fits.points + index].test_score);
      weight += held_out;
    }
    return sum / weight;
  };
  point.cv_mean = point.cv_se = kNotANumber;
  if (splits > 0) point.cv_mean = average([](double score) { return score; });
  if (splits > 1) {
    const double variance = average([&](double score) { return square(score - point.cv_mean); });
    point.cv_se = std::sqrt(variance / static_cast<double>(splits - 1));
  }
}

}  // namespace

bool has_converged(const Fit& fit, double tolerance) {
  return fit.kkt <= tolerance && !fit.is_separated;
}

std::vector<Point> score_points(std::span<const GridPath> grid, const Solution& solution,
                                double tolerance) {
  const Fits& fits = solution.fits;
  const Index full_fit = std::ssize(solution.scalings) - 1;
  std::vector<Point> points;
  for (Index p = 0; p < std::ssize(grid); ++p) {
    for (const double lambda : grid[p].lambdas) {
      const Index index = std::ssize(points);
      const Index full = full_fit * fits.points + index;
      const auto beta =
          std::span(fits.coefficients).subspan(full * fits.size() + 1, fits.size() - 1);
      Point point{.path = p,
                  .degree = grid[p].degree,
                  .l1_ratio = grid[p].l1_ratio,
                  .lambda = lambda,
                  .train_mean = fits.fits[full].train_score,
                  .nonzero = std::ssize(beta) - std::ranges::count(beta, 0.0),
                  .converged = true};
      for (Index k = 0; k <= full_fit; ++k) {
        const Fit& fit = fits.fits[k * fits.points + index];
        point.kkt = std::max(point.kkt, fit.kkt);
        point.converged = point.converged && has_converged(fit, tolerance);
      }
      cross_validate(solution, index, point);
      points.push_back(point);
    }
  }
  return points;
}

Index best_point(std::span<const Point> points) {
  Index best = std::ssize(points) - 1;
  for (Index k = best - 1; k >= 0; --k) {
    const Point& point = points[k];
    const Point& other = points[best];
    if (std::isnan(point.cv_mean) || point.cv_mean > other.cv_mean) continue;
    if (point.cv_mean != other.cv_mean || point.lambda >= other.lambda) best = k;
  }
  return best;
}

Index one_se_point(std::span<const Point> points, Index best) {
  const double limit = points[best].cv_mean + points[best].cv_se;
  for (Index k = 0; k < best; ++k) {
    if (points[k].path == points[best].path && points[k].cv_mean <= limit) return k;
  }
  return best;
}

}  // namespace glmsweep::detail
