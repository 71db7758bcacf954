// What a family of one output defines, for a target y and a linear predictor z:
//
//     fit(y, z)                     the loss and its derivative in z
//     curvature(y, z)               the second derivative
//     mean(z)                       the prediction, and link(mean), its inverse
//     null_mean(mean, is_constant)  the prediction of the intercept alone, given the mean of y
//
// The loss is convex, and is never below 0.
#pragma once

#include "kernels/portable.hpp"

namespace glmsweep::detail {

/// The probability that a model gives to a class which has no training rows.
inline constexpr double kAbsentProbability = 1e-7;

template <class Real>
struct RowFit {
  Real loss;
  Real residual;
};

}  // namespace glmsweep::detail
