// Gaussian L1 paths from Gram matrices, a team for each path, and ADMM where many terms are
// selected.
#pragma once

#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

/// Solves the paths of these batches, which differ only in their penalties, from the coefficients
/// that their first points have.
void follow_paths(const Problem& problem, std::span<const GaussianBatch> batches);

/// The same for a range of each path's points, with the bases that an earlier call left.
void continue_paths(const Problem& problem, const GaussianBatch& batch, const Bases& bases,
                    std::span<const PointRange> ranges);

}  // namespace glmsweep::detail
