// Ridge and least squares by Householder QR of the rows, which does not square the condition
// number. With X = Q R and R = U diag(s) V', the model is b = V diag(s / (s^2 + lambda)) U' Q' y.
// The targets are further columns of one factorisation, so they share R and its SVD.
#pragma once

#include <optional>

#include "host/solvers/core/target_batch.hpp"
#include "host/solvers/gram/refinement.hpp"

namespace glmsweep::detail {

class RidgeQr {
 public:
  /// Both must outlive this. It makes one pass over the rows.
  RidgeQr(const Design& design, const TargetBatch& targets)
      : design_(design), targets_(targets), factors_(design.problem(), targets.tiles()) {}

  /// Sets the coefficients of these models for every target, and marks those that are
  /// rank-deficient.
  void solve(const GridPath& path, std::span<const ModelId> models, std::span<Fits> fits) const;

 private:
  /// Returns the split's spectrum if it has a model at lambda 0.
  std::optional<Spectrum> solve_split(const GridPath& path, Index split,
                                      std::span<const Index> points, std::span<Fits> fits) const;
  std::vector<double> solve_stacked(Mat factor, const Scaling& scaling, const GridPath& path,
                                    double lambda, bool is_wide) const;

  const Design& design_;
  const TargetBatch& targets_;
  SplitFactors factors_;
};

}  // namespace glmsweep::detail
