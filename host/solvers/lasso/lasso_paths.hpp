// Gaussian L1 paths: minimise b' A b / 2 - c . b + penalty(b) for descending lambda. An active-set
// method follows each path with warm starts, and hands it to ADMM once it selects many terms.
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
