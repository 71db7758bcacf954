#include "host/plan/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "glmsweep/errors.hpp"
#include "host/plan/terms.hpp"

namespace glmsweep::detail {
namespace {

constexpr int kHighestDegree = 100;
constexpr int kMostLambdas = 1'000'000;

template <class T, class Order>
std::vector<T> distinct(std::vector<T> values, Order order) {
  std::ranges::sort(values, order);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

void check_automatic_list(const Options& options) {
  if (options.n_lambdas < 1 || options.n_lambdas > kMostLambdas) {
    throw InputError(
        fmt::format("n_lambdas must be from 1 to {}, not {}", kMostLambdas, options.n_lambdas));
  }
  if (const auto ratio = options.lambda_min_ratio; ratio && !(*ratio > 0 && *ratio < 1)) {
    throw InputError(fmt::format("lambda_min_ratio must lie between 0 and 1, not {}", *ratio));
  }
}

GridPath plan_path(const Path& path, int degree, const Options& options, Index features) {
  if (degree < 1 || degree > kHighestDegree) {
    throw InputError(fmt::format("a degree must be from 1 to {}, not {}", kHighestDegree, degree));
  }
  if (!(path.l1_ratio >= 0 && path.l1_ratio <= 1)) {
    throw InputError(fmt::format("an l1-ratio must be from 0 to 1, not {}", path.l1_ratio));
  }
  if (path.l1_ratio != 0) {
    throw InputError(fmt::format(
        "l1-ratio {} is not supported: this release fits l1-ratio 0 (ridge) only", path.l1_ratio));
  }
  for (const double lambda : path.lambdas) {
    if (!(lambda >= 0 && std::isfinite(lambda))) {
      throw InputError(fmt::format("a lambda must be finite and not negative, not {}", lambda));
    }
  }
  GridPath planned{degree, count_terms(features, degree), path.l1_ratio,
                   distinct(path.lambdas, std::greater{})};
  planned.points = planned.lambdas.empty() ? options.n_lambdas : std::ssize(planned.lambdas);
  return planned;
}

}  // namespace

std::vector<GridPath> plan_grid(const Options& options, Index features) {
  check_automatic_list(options);
  std::vector<Path> paths = options.paths;
  if (paths.empty()) {
    for (const double ratio : options.l1_ratios) {
      if (std::ranges::count(paths, ratio, &Path::l1_ratio) == 0) {
        paths.push_back({ratio, options.lambdas});
      }
    }
  }
  if (paths.empty()) throw InputError("l1_ratios is empty");
  if (options.degrees.empty()) throw InputError("degrees is empty");

  std::vector<GridPath> grid;
  for (const Path& path : paths) {
    for (const int degree :
         path.degree ? std::vector{*path.degree} : distinct(options.degrees, std::less{})) {
      grid.push_back(plan_path(path, degree, options, features));
    }
  }
  std::ranges::stable_sort(grid, {}, &GridPath::degree);
  for (size_t k = 1; k < grid.size(); ++k) {
    grid[k].first_point = grid[k - 1].first_point + grid[k - 1].points;
  }
  return grid;
}

Index count_points(std::span<const GridPath> grid) {
  return grid.back().first_point + grid.back().points;
}

void fill_lambdas(GridPath& path, std::span<const double> curvatures, const Options& options) {
  // Ridge shrinks a direction of curvature d by d / (d + lambda). No d exceeds the trace, so the
  // top keeps under 1% of any direction; the bottom leaves all but nearly collinear ones alone.
  double trace = 0;
  double least = HUGE_VAL;
  for (const double curvature : curvatures) {
    trace += curvature;
    if (curvature > 0) least = std::min(least, curvature);
  }
  if (trace == 0) trace = least = 1;
  const double log_top = std::log(100 * trace);
  const double log_ratio = options.lambda_min_ratio ? std::log(*options.lambda_min_ratio)
                                                    : std::log(1e-5 * least) - log_top;
  const double steps = static_cast<double>(std::max<Index>(path.points - 1, 1));
  for (Index l = 0; l < path.points; ++l) {
    path.lambdas.push_back(std::exp(log_top + log_ratio * static_cast<double>(l) / steps));
  }
}

}  // namespace glmsweep::detail
