// ADMM, the alternating direction method of multipliers, for gaussian L1 models that select many
// terms. A step of all models is one matrix product; kernels/ops/lasso/admm.hpp has the formulas.
#pragma once

#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

/// Solves models[k], which are of the split with moments[k]; `batches` is on the device. Returns
/// those that it gave up for converging too slowly, as where few terms are selected or many are
/// collinear.
std::vector<PathPoint> solve_by_admm(const Problem& problem, Mats moments,
                                     const GaussianBatch* batches,
                                     std::span<const std::vector<PathPoint>> models,
                                     double tolerance);

}  // namespace glmsweep::detail
