// Gaussian L1 paths from Gram matrices, a team for each path.
#pragma once

#include "host/solvers/problem.hpp"

namespace glmsweep::detail {

/// Solves the batch's paths, from the coefficients that their first points have.
void follow_paths(const Problem& problem, const GaussianBatch& batch);

/// The same from point starts[k] of path k, with the bases that an earlier call left. `starts` is
/// on the device.
void resume_paths(const Problem& problem, const GaussianBatch& batch, const Bases& bases,
                  const Index* starts);

}  // namespace glmsweep::detail
