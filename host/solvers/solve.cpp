#include "host/solvers/solve.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glmsweep/errors.hpp"
#include "host/solvers/likelihood.hpp"
#include "host/solvers/objective.hpp"
#include "host/solvers/ridge.hpp"

namespace glmsweep::detail {
namespace {

void check_target_range(const Problem& problem, const Scaling& full_fit) {
  constexpr double kRange = 1e150;
  const double unit = full_fit.target_unit();
  if (problem.family != Family::gaussian || (unit >= 1 / kRange && unit <= kRange)) return;
  throw InputError(fmt::format(
      "the target's spread is {:.1e}, so its squared errors would not fit in float64; rescale it",
      unit));
}

void fill_automatic_lists(const Problem& problem, const Scaling& full_fit,
                          std::span<GridPath> grid) {
  const double curvature = null_model(problem, full_fit).curvature;
  std::vector<double> curvatures;
  for (const double weight : full_fit.penalty) {
    curvatures.push_back(weight > 0 ? curvature / weight : 0);
  }
  for (GridPath& path : grid) {
    if (!path.lambdas.empty()) continue;
    fill_lambdas(path, std::span(curvatures).first(path.terms), problem.options);
  }
}

}  // namespace

Solution solve_grid(const Problem& problem, std::span<GridPath> grid) {
  const Index terms = grid.back().terms;
  const bool is_direct = solves_directly(problem.family, problem.options.solver);
  const bool needs_ranks = std::ranges::any_of(grid, &GridPath::has_unpenalised_point) &&
                           affords_hessians(problem, terms);
  const Moments moments = measure_moments(problem, terms, is_direct || needs_ranks);
  Solution solution{scale_splits(problem, moments), {problem.splits(), count_points(grid), terms}};
  check_target_range(problem, solution.scalings.back());
  solution.outlying = find_outlying_terms(problem, solution.scalings.back());
  fill_automatic_lists(problem, solution.scalings.back(), grid);
  problem.tally.end_phase("moments");

  if (is_direct) {
    solve_ridge(problem, moments, solution.scalings, grid, solution.fits);
  } else {
    for (const GridPath& path : grid) {
      solve_iteratively(problem, moments, solution.scalings, solution.outlying, path,
                        solution.fits);
    }
  }
  return solution;
}

}  // namespace glmsweep::detail
