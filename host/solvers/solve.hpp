// Fits every model of the grid on one partition, by the methods that the family, the penalty and
// the data's shape call for.
#pragma once

#include <memory>

#include "host/solvers/core/solved_batch.hpp"
#include "host/solvers/dual/split_kernels.hpp"

namespace glmsweep::detail {

/// What targets share, such as factorisations, is kept from one batch of them to the next.
class GridSolver {
 public:
  /// Fills the automatic lists of `grid`. The first two must outlive the solver.
  GridSolver(const Problem& problem, std::span<GridPath> grid, Wanted wanted);
  ~GridSolver();

  /// The most targets for one call of solve().
  Index batch_targets() const;
  /// For `count` targets from `first`. The solver must outlive the result's deferred models.
  SolvedBatch solve(Index first, Index count);
  /// The dual form of the fit to all rows, if the path that starts at this point has one.
  std::shared_ptr<const SplitKernels> dual_form(Index first_point);

  /// Of all terms and the first target.
  const Design& design() const;

 private:
  class Methods;
  std::unique_ptr<Methods> methods_;
};

}  // namespace glmsweep::detail
