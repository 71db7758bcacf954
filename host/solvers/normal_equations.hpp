// Two ways to solve a batch of ridge systems. Both set the batch's coefficients and return each
// model's estimated condition number, in the order of the models.
#pragma once

#include <span>
#include <vector>

#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// One eigendecomposition a split serves every lambda. `lambdas` is the host's copy of the batch's.
std::vector<double> solve_by_eigen(Backend& backend, const RidgeBatch& batch,
                                   std::span<const double> lambdas);

/// One factorisation a model. Unlike the other way, its accuracy does not depend on the terms'
/// penalty weights being alike.
std::vector<double> solve_by_cholesky(Backend& backend, const RidgeBatch& batch);

}  // namespace glmsweep::detail
