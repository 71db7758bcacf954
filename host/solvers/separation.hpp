// At lambda 0, a logistic model of separated classes has no optimum.
#pragma once

#include "host/solvers/objective.hpp"

namespace glmsweep::detail {

/// Marks such models at the path's last point. Without Hessians it finds only complete separation.
void find_separation(Objective& objective, const GridPath& path, bool with_hessians, Fits& fits);

}  // namespace glmsweep::detail
