// Leave-one-out residuals of ridge regression in closed form. Every left-out fit keeps the full
// data's standardisation, and its penalty relative to the summed loss.
#pragma once

#include "host/solvers/scaling.hpp"

namespace glmsweep::detail {

class LeftOutRidge {
 public:
  /// `problem` has a partition with no validation, and `full_fit` is its one scaling. Every path
  /// has l1-ratio 0 and its lambdas. All three must outlive this.
  LeftOutRidge(const Problem& problem, const Scaling& full_fit, std::span<const GridPath> grid);

  /// On the device, [rows in the partition's order, points]: the prediction for each row by the
  /// model fitted without it, less the row's value of this target.
  Matrices residuals(Index target, const Fits& fits) const;
};

}  // namespace glmsweep::detail
