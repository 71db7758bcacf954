// Continuation down a path, for models that are too large for a Hessian: L1 with many terms, and
// softmax with many classes. A few lambdas at a time, all replicates are solved together by
// Newton-CG, from an extrapolation of each one's own earlier models. So the device holds only a few
// points of the path, and the host need not hold the folds' models at all.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `starts` and `fits` have an entry for each design. The starts are from fit_unpenalised(); with
/// none, paths start from the model with no terms. Every lambda is above 0. The splits whose
/// models `fits` neither holds nor lists get just their scores.
///
/// Once a batch has taken more than `max_steps` inner steps, it leaves the rest of the path open,
/// and returns false.
bool solve_by_continuation(const Designs& designs, const GridPath& path,
                           std::span<const Fits> starts, std::span<Fits> fits, Index max_steps);

}  // namespace glmsweep::detail
