// Working sets with KKT checks, for L1 paths that select few of many terms. A few points at a time
// are solved on a set of terms. One pass then gives every term's KKT ratio |g_j| / (lambda w_j),
// with w_j its L1 weight. Terms whose ratio is above 1 join the set, and the points are solved
// again.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), and every lambda is above 0.
void solve_on_working_sets(const Design& design, const GridPath& path, const Fits& start,
                           Fits& fits);

}  // namespace glmsweep::detail
