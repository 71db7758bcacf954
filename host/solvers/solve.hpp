// Fits every model of the grid on one partition, by the methods that the family, the penalty and
// the data's shape call for.
#pragma once

#include <memory>

#include "host/solvers/outliers.hpp"

namespace glmsweep::detail {

/// What targets share, such as factorisations, is kept from one batch of them to the next.
class GridSolver {
 public:
  /// Fills the automatic lists of `grid`. Both arguments must outlive the solver.
  GridSolver(const Problem& problem, std::span<GridPath> grid);
  ~GridSolver();

  /// The most targets for one call of solve().
  Index batch_targets() const;
  /// A Fits for each of `count` targets from `first`.
  std::vector<Fits> solve(Index first, Index count);

  /// One for each split, the fit to all rows last. Their target is the first.
  std::span<const Scaling> scalings() const;
  std::span<const OutlyingTerm> outlying() const;

 private:
  class Methods;
  std::unique_ptr<Methods> methods_;
};

}  // namespace glmsweep::detail
