// Fits every model of the grid, by the method that the family and options call for.
#pragma once

#include "host/solvers/outliers.hpp"

namespace glmsweep::detail {

struct Solution {
  /// One for each split, the fit to all rows last.
  std::vector<Scaling> scalings;
  Fits fits;
  std::vector<OutlyingTerm> outlying = {};
};

/// Fills the automatic lists of `grid` on the way.
Solution solve_grid(const Problem& problem, std::span<GridPath> grid);

}  // namespace glmsweep::detail
