// Iterative solves of a whole path, for every split, up the ladder of host/plan/ladder.hpp.
#pragma once

#include "host/solvers/outliers.hpp"

namespace glmsweep::detail {

/// Whether matrices of terms x terms are worth their arithmetic.
bool affords_hessians(const Problem& problem, Index terms);

/// At lambda 0, collinear terms are found only if `moments` has its Gram matrices.
void solve_iteratively(const Problem& problem, const Moments& moments,
                       std::span<const Scaling> scalings, std::span<const OutlyingTerm> outlying,
                       const GridPath& path, Fits& fits);

}  // namespace glmsweep::detail
