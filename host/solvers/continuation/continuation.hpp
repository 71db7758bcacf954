// Continuation down a path, for models that are too large for a Hessian: L1 with many terms, and
// softmax with many classes. A few lambdas at a time, all splits are solved together by Newton-CG,
// from an extrapolation of each split's own earlier models. So the device holds only a few points
// of the path, and the host need not hold the folds' models at all.
#pragma once

#include <limits>

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), or null for the model with no terms. Every lambda is above 0.
/// The splits whose coefficients `fits` does not hold get just their scores.
///
/// Once a batch has taken more than `max_steps` inner steps, it leaves the rest of the path open,
/// and returns false.
bool solve_by_continuation(const Design& design, const GridPath& path, const Fits* start,
                           Fits& fits, Index max_steps = std::numeric_limits<Index>::max());

}  // namespace glmsweep::detail
