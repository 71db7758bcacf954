// The penalty: lambda * sum_j (lasso_j |beta_j| + ridge_j / 2 * beta_j^2).
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// lambda * weight, kept finite for any lambda.
GLMSWEEP_ANYWHERE inline double penalty_at(double lambda, double weight) {
  return lambda > 0 ? lesser(lambda * weight, 1e300) : 0;
}

GLMSWEEP_ANYWHERE inline double sign_of(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

/// Soft thresholding. NaN stays NaN.
GLMSWEEP_ANYWHERE inline double shrink(double x, double threshold) {
  return x - lesser(greater(x, -threshold), threshold);
}

/// The subgradient of least size, given the gradient of the smooth part.
GLMSWEEP_ANYWHERE inline double least_subgradient(double gradient, double beta, double lasso) {
  return beta == 0 ? shrink(gradient, lasso) : gradient + sign_of(beta) * lasso;
}

}  // namespace glmsweep::detail
