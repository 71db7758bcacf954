// From the options to the paths and points of the grid.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/options.hpp"
#include "host/families/traits.hpp"
#include "host/spec/penalty.hpp"
#include "host/spec/terms.hpp"

namespace glmsweep::detail {

struct GridPath {
  int degree = 1;
  /// The path's models use this many of the leading terms.
  Index terms = 0;
  Penalty penalty;
  /// Distinct and descending. Empty while an automatic list awaits the data's statistics.
  std::vector<double> lambdas;
  Index first_point = 0;
  Index points = 0;
  /// The terms of its degree that are not among `terms`, because they are 0 on every row.
  Index empty_terms = 0;

  bool has_unpenalised_point() const { return !lambdas.empty() && lambdas.back() == 0; }

  /// Some consecutive points, which keep their places in the grid.
  GridPath part(Index first, Index count) const;
  /// The points above lambda 0, if any, and then the point at 0, if any, with no L1 penalty.
  std::vector<GridPath> split_at_zero() const;
  /// The same points as a grid of their own, on some terms.
  GridPath with_terms(std::span<const Index> kept) const;
};

inline bool solves_directly(Family family, Solver solver) {
  return traits_of(family).is_least_squares && solver == Solver::automatic;
}

/// Whether every model of the grid is the solution of a linear system.
bool is_ridge_regression(Family family, Solver solver, std::span<const GridPath> grid);

/// Options::paths, or else one for each distinct l1-ratio.
std::vector<Path> given_paths(const Options& options);

/// The paths in the order of the results. Throws InputError for a bad grid.
std::vector<GridPath> plan_grid(const Options& options, Index features);

/// The same grid on some of the terms.
std::vector<GridPath> narrow_grid(std::vector<GridPath> grid, const KeptTerms& kept);

Index count_points(std::span<const GridPath> grid);

/// What an automatic list follows.
struct LambdaScales {
  /// For each term, the null model's second derivative over that of the ridge penalty at lambda 1
  /// and l1-ratio 0; or 0 for a term that is left out or not penalised.
  std::vector<double> curvatures;
  /// With L1: the largest and the least, over the targets, of the smallest lambda that selects no
  /// penalised term. Both are 0 if none can be selected.
  double largest_lambda_max = 0;
  double smallest_lambda_max = 0;
  bool is_wide = false;
  /// The curvatures are of the target that has the largest. This is the least target's over that.
  double flattest_share = 1;
};

/// The ridge penalty that leaves under 1% of any direction, given LambdaScales::curvatures.
double emptying_ridge(std::span<const double> curvatures);

/// Gives `path` its automatic list.
void fill_lambdas(GridPath& path, const LambdaScales& scales, const Options& options);

}  // namespace glmsweep::detail
