// Iterative solves of a whole path, for every split, up the ladder of
// host/solvers/iterative/schedule.hpp.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), or null to start from the model with no terms.
void solve_iteratively(const Design& design, const GridPath& path, const Fits* start, Fits& fits);

}  // namespace glmsweep::detail
