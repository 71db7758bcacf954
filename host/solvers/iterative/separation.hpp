// Finds unpenalised models that have no optimum, because their terms separate the classes.
#pragma once

#include "host/solvers/iterative/objective.hpp"

namespace glmsweep::detail {

/// Marks the fits at the last point of the objective's path, which has lambda 0. Without Hessians
/// it finds complete separation only.
void find_separation(Objective& objective, Fits& fits);

}  // namespace glmsweep::detail
