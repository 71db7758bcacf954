// Gaussian L1 paths on a working set for each split, by the active-set method of lasso_sets.hpp. It
// is exact however alike the terms are. A few points at a time are solved on the set. One pass then
// gives every term's KKT ratio. Terms whose ratio is above 1 join the set, and the points are
// solved again.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), and every lambda is above 0. Once the sets outgrow this
/// method, it leaves the rest of the path open, and returns false.
bool solve_on_split_sets(const Design& design, const GridPath& path, const Fits& start, Fits& fits);

}  // namespace glmsweep::detail
