// Passes over the rows for a batch of models: losses and gradients, or Hessians.
#pragma once

#include "host/solvers/objective.hpp"

namespace glmsweep::detail {

/// Z = X W, the pointwise loss with each model's row mask, and G = X' R, a tile at a time.
/// It holds its scratch, so a pass allocates nothing.
class GradientPass {
 public:
  GradientPass(Objective& objective, Index most_models);

  /// Returns a column for each model: its gradient in the terms, then the sums of PassEntry.
  Mat run(Mat models, const Index* split_of);

 private:
  Objective& objective_;
  Index chunks_ = 0;
  Matrices z_;
  Buffer<double> partials_;
  Matrices out_;
};

/// Sets hessians[slots[k]] to the Hessian of the mean training loss at column slots[k] of `models`,
/// for split split_of[k].
void measure_hessians(Objective& objective, Mat models, std::span<const Index> slots,
                      std::span<const Index> split_of, Mats hessians);

}  // namespace glmsweep::detail
