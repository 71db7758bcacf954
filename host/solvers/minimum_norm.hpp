// At lambda 0 collinear terms leave many optima, and an iterative solve ends at any one of them.
#pragma once

#include "host/solvers/objective.hpp"

namespace glmsweep::detail {

/// Moves each split's model at the path's last point to the optimum of least standardised norm.
void minimise_norms(Objective& objective, const Moments& moments, const SplitMoments& merged,
                    const GridPath& path, Fits& fits);

}  // namespace glmsweep::detail
