// From the options to the paths and points of the grid.
#pragma once

#include <span>
#include <vector>

#include "glmsweep/options.hpp"

namespace glmsweep::detail {

struct GridPath {
  int degree = 1;
  /// The path's models use this many of the leading terms.
  Index terms = 0;
  double l1_ratio = 0;
  /// Distinct and descending. Empty while an automatic list awaits the data's statistics.
  std::vector<double> lambdas;
  Index first_point = 0;
  Index points = 0;

  bool has_unpenalised_point() const { return !lambdas.empty() && lambdas.back() == 0; }
};

inline bool solves_directly(Family family, Solver solver) {
  return family == Family::gaussian && solver == Solver::automatic;
}

/// The paths in the order of the results. Throws InputError for a bad grid.
std::vector<GridPath> plan_grid(const Options& options, Index features);

Index count_points(std::span<const GridPath> grid);

/// Gives `path` its automatic list. `curvatures` has, for each term, the null model's second
/// derivative over that of the penalty at lambda 1, or 0 for a term that is left out.
void fill_lambdas(GridPath& path, std::span<const double> curvatures, const Options& options);

}  // namespace glmsweep::detail
