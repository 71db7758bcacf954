// Fits every model of the grid on one partition, by the methods that the family, the penalty and
// the data's shape call for.
#pragma once

#include "host/solvers/dual/dual_ridge.hpp"
#include "host/solvers/gram/gram_solver.hpp"
#include "host/solvers/lambda_scales.hpp"

namespace glmsweep::detail {

/// What targets share, such as factorisations, is kept from one batch of them to the next.
class GridSolver {
 public:
  /// Fills the automatic lists of `grid`. The first three must outlive the solver.
  GridSolver(const Problem& problem, std::span<GridPath> grid, const KeptTerms& terms,
             Wanted wanted);

  /// The most targets for one call of solve().
  Index batch_targets() const { return batch_targets_; }
  /// For `count` targets from `first`. The solver must outlive the result's deferred models.
  SolvedBatch solve(Index first, Index count);
  /// The dual form of the fit to all rows, if the path that starts at this point has one.
  std::shared_ptr<const SplitKernels> dual_form(Index first_point) {
    return dual_ ? dual_->full_fit(first_point) : nullptr;
  }

  /// Of all terms and the first target.
  const Design& design() const { return design_; }
  /// It is measured at the first call.
  CurvatureRange curvatures();

 private:
  void assign_methods();

  Design design_;
  std::span<const GridPath> grid_;
  const KeptTerms& terms_;
  Index targets_;
  Wanted wanted_;
  Index batch_targets_ = 1;
  std::optional<CurvatureRange> curvatures_;
  /// For when design_ lacks the Gram matrices that are needed.
  std::optional<Design> gram_design_;
  std::optional<GramSolver> grams_;
  std::optional<DualRidge> dual_;
  std::vector<GridPath> on_rows_;
};

}  // namespace glmsweep::detail
