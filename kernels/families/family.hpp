// What a family of one output defines, for a label y and a linear predictor z:
//
//     fit(y, z)         the loss and its derivative in z
//     curvature(y, z)   the second derivative
//     mean(z)           the prediction, and link(mean), its inverse
//     kScorePerLoss     the default score as a multiple of the loss
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

template <class Real>
struct RowFit {
  Real loss;
  Real residual;
};

}  // namespace glmsweep::detail
