// What can go wrong only at lambda 0, after an iterative solve: the optimum may not be unique, or
// may not exist. Both functions work on the path's last point, for every split.
#pragma once

#include "host/solvers/objective.hpp"

namespace glmsweep::detail {

/// Where the terms are collinear, moves to the optimum of least standardised norm.
void minimise_norms(Objective& objective, const SplitMoments& merged, const GridPath& path,
                    Fits& fits);

/// Marks binomial models whose classes are separated. Without Hessians it finds only complete
/// separation.
void find_separation(Objective& objective, const GridPath& path, bool with_hessians, Fits& fits);

}  // namespace glmsweep::detail
