// Collinear terms allow many equally good fits. This projects a fit onto the one of least norm.
#pragma once

#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// For the fits at the last point of the objective's path, which has lambda 0.
void minimise_norms(Objective& objective, Fits& fits);

}  // namespace glmsweep::detail
