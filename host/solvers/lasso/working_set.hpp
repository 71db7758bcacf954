// L1 paths with many terms, of which few are selected. Some points at a time are solved on a
// working set of terms for each split; one pass then measures them on every term, and the terms
// that should have been selected join the sets. No square matrix is larger than the sets.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), and every lambda is above 0.
void solve_on_working_sets(const Design& design, const GridPath& path, const Fits& start,
                           Fits& fits);

}  // namespace glmsweep::detail
