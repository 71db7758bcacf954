// Ridge and least squares by Householder QR of the rows, which does not square the condition
// number. With X = Q R and R = U diag(s) V', the model is b = V diag(s / (s^2 + lambda)) U' Q' y.
#pragma once

#include <optional>

#include "host/solvers/core/design.hpp"
#include "host/solvers/gram/refinement.hpp"

namespace glmsweep::detail {

class RidgeQr {
 public:
  explicit RidgeQr(const Design& design)
      : problem_(design.problem()), moments_(design.moments()), scalings_(design.scalings()) {}

  /// Sets the coefficients of these models, and marks those that are rank-deficient.
  void solve(const GridPath& path, std::span<const ModelId> models, Fits& fits);

 private:
  /// Returns the split's spectrum if it has a model at lambda 0.
  std::optional<Spectrum> solve_split(const GridPath& path, Index split,
                                      std::span<const Index> points, Fits& fits) const;

  const Problem& problem_;
  const Moments& moments_;
  std::span<const Scaling> scalings_;
  /// Made on first use.
  std::optional<SplitMoments> merged_;
  Matrices segment_factors_;
};

}  // namespace glmsweep::detail
