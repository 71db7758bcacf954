// Leave-one-out scores and predictions of ridge regression, from its residuals in closed form.
#pragma once

#include "host/select/held_out.hpp"
#include "host/solvers/leave_one_out.hpp"

namespace glmsweep::detail {

class LeftOutScorer {
 public:
  /// The first three are as for LeftOutRidge. `rows` is on the same problem, and outlives this too.
  LeftOutScorer(const Problem& problem, GridSolver& solver, std::span<const GridPath> grid,
                HeldOutScorer& rows)
      : problem_(problem), rows_(rows), ridge_(problem, solver, grid) {}

  /// Each row is a split, and r2 is against the mean of all of them.
  std::vector<SplitScores> validate(FitsBatch batch, Metric metric);
  /// As HeldOutScorer::predict.
  void predict(FitsBatch batch, std::span<const Index> chosen, std::span<double> out) const;

 private:
  /// One score over all rows.
  std::vector<SplitScores> correlate(FitsBatch batch);

  const Problem& problem_;
  HeldOutScorer& rows_;
  LeftOutRidge ridge_;
};

}  // namespace glmsweep::detail
