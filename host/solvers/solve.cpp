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

class GridSolver::Methods {
 public:
  const Problem& problem;
  std::span<GridPath> grid;
  std::vector<Scaling> scalings = {};
  std::vector<OutlyingTerm> outlying = {};
};

GridSolver::GridSolver(const Problem& problem, std::span<GridPath> grid)
    : methods_(new Methods{problem, grid}) {
  methods_->scalings = scale_splits(problem, measure_moments(problem, grid.back().terms, false));
  methods_->outlying = find_outlying_terms(problem, scalings().back());
  fill_automatic_lists(problem, scalings().back(), grid);
}
GridSolver::~GridSolver() = default;
Index GridSolver::batch_targets() const { return 2; }
std::span<const Scaling> GridSolver::scalings() const { return methods_->scalings; }
std::span<const OutlyingTerm> GridSolver::outlying() const { return methods_->outlying; }

std::vector<Fits> GridSolver::solve(Index first, Index count) {
  std::vector<Fits> all;
  for (Index t = first; t < first + count; ++t) {
    const TileSource source = methods_->problem.source.with_target(t);
    const Problem problem = methods_->problem.on(source);
    const auto grid = methods_->grid;
    const Index terms = grid.back().terms;
    const Moments moments = measure_moments(problem, terms, true);
    const std::vector<Scaling> own = scale_splits(problem, moments);
    check_target_range(problem, own.back());
    Fits& fits = all.emplace_back(problem.splits(), count_points(grid), problem.outputs(), terms);
    if (solves_directly(problem.family, problem.options.solver)) {
      solve_ridge(problem, moments, own, grid, fits);
    } else {
      for (const GridPath& path : grid)
        solve_iteratively(problem, moments, own, outlying(), path, fits);
    }
  }
  return all;
}

}  // namespace glmsweep::detail
