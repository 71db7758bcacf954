#include "host/spec/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "glmsweep/errors.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {
namespace {

constexpr int kHighestDegree = 100;
constexpr int kMaxLambdas = 1'000'000;

template <class T, class Order>
std::vector<T> distinct(std::vector<T> values, Order order) {
  std::ranges::sort(values, order);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

void check_automatic_list(const Options& options) {
  if (options.n_lambdas < 1 || options.n_lambdas > kMaxLambdas) {
    throw InputError(
        fmt::format("n_lambdas must be from 1 to {}, not {}", kMaxLambdas, options.n_lambdas));
  }
  if (const auto ratio = options.lambda_min_ratio; ratio && !(*ratio > 0 && *ratio < 1)) {
    throw InputError(fmt::format("lambda_min_ratio must lie between 0 and 1, not {}", *ratio));
  }
}

/// `given` has a factor for each feature, or for each term of this degree or a higher one.
std::vector<double> plan_factors(const std::vector<double>& given, Index features, int degree,
                                 int highest_degree) {
  for (const double factor : given) {
    if (!(factor >= 0 && std::isfinite(factor))) {
      throw InputError(
          fmt::format("a penalty factor must be finite and not negative, not {}", factor));
    }
  }
  const Index terms = count_terms(features, degree);
  if (given.empty()) return {};
  if (std::ssize(given) == terms || std::ssize(given) == count_terms(features, highest_degree)) {
    return {given.begin(), given.begin() + terms};
  }
  if (std::ssize(given) != features) {
    const Index most = count_terms(features, highest_degree);
    throw InputError(fmt::format("there are {} penalty factors, but {} features{}", given.size(),
                                 features,
                                 most > features ? fmt::format(" and {} terms", most) : ""));
  }
  std::vector<double> factors;
  for (const Term& term : list_terms(features, degree)) {
    factors.push_back(given[std::ranges::max(term, {}, [&](Index j) { return given[j]; })]);
  }
  return factors;
}

/// The ends of an automatic list.
std::pair<double, double> useful_range(const GridPath& path, const LambdaScales& scales) {
  double least = HUGE_VAL;
  for (const double curvature : scales.curvatures) {
    if (curvature > 0) least = std::min(least, curvature);
  }
  least = least == HUGE_VAL ? 1 : least * scales.flattest_share;
  // The bottom leaves all but nearly collinear directions alone.
  if (scales.largest_lambda_max == 0) return {emptying_ridge(scales.curvatures), 1e-5 * least};

  // Both parts of the penalty must fade, and only the L1 part follows the target's scale.
  const double ratio = scales.is_wide ? 1e-2 : 1e-4;
  const double l1_ratio = path.penalty.l1_ratio;
  const double for_ridge = l1_ratio < 1 ? least / (1 - l1_ratio) : HUGE_VAL;
  return {scales.largest_lambda_max,
          ratio * std::min(scales.smallest_lambda_max * l1_ratio, 10 * for_ridge)};
}

GridPath plan_path(const Path& path, int degree, const Options& options, Index features) {
  if (degree < 1 || degree > kHighestDegree) {
    throw InputError(fmt::format("a degree must be from 1 to {}, not {}", kHighestDegree, degree));
  }
  if (!(path.l1_ratio >= 0 && path.l1_ratio <= 1)) {
    throw InputError(fmt::format("an l1-ratio must be from 0 to 1, not {}", path.l1_ratio));
  }
  for (const double lambda : path.lambdas) {
    if (!(lambda >= 0 && std::isfinite(lambda))) {
      throw InputError(fmt::format("a lambda must be finite and not negative, not {}", lambda));
    }
  }
  GridPath planned{degree,
                   count_terms(features, degree),
                   {path.l1_ratio},
                   distinct(path.lambdas, std::greater{})};
  planned.points = planned.lambdas.empty() ? options.n_lambdas : std::ssize(planned.lambdas);
  return planned;
}

}  // namespace

bool is_ridge_regression(Family family, Solver solver, std::span<const GridPath> grid) {
  return solves_directly(family, solver) &&
         std::ranges::all_of(grid, &Penalty::is_quadratic, &GridPath::penalty);
}

GridPath GridPath::part(Index first, Index count) const {
  const auto begin = lambdas.begin() + first;
  return {degree, terms, penalty, {begin, begin + count}, first_point + first, count};
}

std::vector<GridPath> GridPath::split_at_zero() const {
  if (!has_unpenalised_point()) return {*this};
  std::vector<GridPath> parts;
  if (points > 1) parts.push_back(part(0, points - 1));
  parts.push_back({degree, terms, penalty.at_zero(), {0}, first_point + points - 1, 1});
  return parts;
}

GridPath GridPath::with_terms(std::span<const Index> kept) const {
  return {degree, std::ssize(kept), penalty.on_terms(kept), lambdas, 0, points};
}

std::vector<Path> given_paths(const Options& options) {
  std::vector<Path> paths = options.paths;
  if (paths.empty()) {
    for (const double ratio : options.l1_ratios) {
      if (std::ranges::count(paths, ratio, &Path::l1_ratio) == 0) {
        paths.push_back({ratio, options.lambdas});
      }
    }
  }
  if (paths.empty()) throw InputError("l1_ratios is empty");
  return paths;
}

std::vector<GridPath> plan_grid(const Options& options, Index features) {
  check_automatic_list(options);
  std::vector<Path> paths = given_paths(options);
  if (options.degrees.empty()) throw InputError("degrees is empty");

  std::vector<GridPath> grid;
  std::vector<const std::vector<double>*> factors;
  for (const Path& path : paths) {
    for (const int degree :
         path.degree ? std::vector{*path.degree} : distinct(options.degrees, std::less{})) {
      grid.push_back(plan_path(path, degree, options, features));
      factors.push_back(path.penalty_factors.empty() ? &options.penalty_factors
                                                     : &path.penalty_factors);
    }
  }
  const int highest = std::ranges::max_element(grid, {}, &GridPath::degree)->degree;
  for (size_t k = 0; k < grid.size(); ++k) {
    try {
      grid[k].penalty.factors = plan_factors(*factors[k], features, grid[k].degree, highest);
    } catch (const InputError& error) {
      if (factors[k] == &options.penalty_factors) throw;
      const auto own =
          std::ranges::find(paths, factors[k], [](Path& p) { return &p.penalty_factors; });
      throw InputError(
          fmt::format("in path {} of the grid, {}", own - paths.begin() + 1, error.what()));
    }
    add_bounds_and_groups(grid[k].penalty, options, features, grid[k].degree, highest);
  }
  std::ranges::stable_sort(grid, {}, &GridPath::degree);
  for (size_t k = 1; k < grid.size(); ++k) {
    grid[k].first_point = grid[k - 1].first_point + grid[k - 1].points;
  }
  return grid;
}

std::vector<GridPath> narrow_grid(std::vector<GridPath> grid, const KeptTerms& kept) {
  for (GridPath& path : grid) {
    path.empty_terms = path.terms - kept.among_first(path.terms);
    path.terms -= path.empty_terms;
    if (kept.numbers)
      path.penalty = path.penalty.on_terms(std::span(*kept.numbers).first(path.terms));
  }
  return grid;
}

Index count_points(std::span<const GridPath> grid) {
  return grid.back().first_point + grid.back().points;
}

// Ridge shrinks a direction of curvature d by d / (d + lambda), and no d exceeds the trace.
double emptying_ridge(std::span<const double> curvatures) {
  const double trace = std::accumulate(curvatures.begin(), curvatures.end(), 0.0);
  return 100 * (trace > 0 ? trace : 1);
}

void fill_lambdas(GridPath& path, const LambdaScales& scales, const Options& options) {
  constexpr double kLargest = 1e300;
  const auto [top, bottom] = useful_range(path, scales);
  const double start = std::min(top, kLargest);
  const double log_ratio = options.lambda_min_ratio ? std::log(*options.lambda_min_ratio)
                                                    : std::log(bottom) - std::log(start);
  const double steps = static_cast<double>(std::max<Index>(path.points - 1, 1));
  path.lambdas = {start};
  for (Index l = 1; l < path.points; ++l) {
    path.lambdas.push_back(std::exp(std::log(start) + log_ratio * static_cast<double>(l) / steps));
  }
}

}  // namespace glmsweep::detail
