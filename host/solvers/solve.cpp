#include "host/solvers/solve.hpp"

#include <algorithm>

#include "host/solvers/likelihood.hpp"
#include "host/solvers/objective.hpp"
#include "host/solvers/ridge.hpp"

namespace glmsweep::detail {
namespace {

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
  const bool is_direct =
      problem.family == Family::gaussian && problem.options.solver == Solver::automatic;
  const bool needs_ranks = std::ranges::any_of(grid, &GridPath::has_unpenalised_point) &&
                           affords_hessians(problem, terms);
  const Moments moments = measure_moments(problem, terms, is_direct || needs_ranks);
  Solution solution{scale_splits(problem, moments), {problem.splits(), count_points(grid), terms}};
  fill_automatic_lists(problem, solution.scalings.back(), grid);
  problem.tally.end_phase("moments");

  if (is_direct) {
    solve_ridge(problem, moments, solution.scalings, grid, solution.fits);
  } else {
    for (const GridPath& path : grid) {
      solve_iteratively(problem, moments, solution.scalings, path, solution.fits);
    }
  }
  return solution;
}

}  // namespace glmsweep::detail
