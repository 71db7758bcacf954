// The L2 penalty: lambda / 2 * sum_j weight_j * beta_j^2.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// The penalty's second derivative, kept finite for any lambda.
GLMSWEEP_ANYWHERE inline double ridge(double lambda, double weight) {
  return lambda > 0 ? lesser(lambda * weight, 1e300) : 0;
}

}  // namespace glmsweep::detail
