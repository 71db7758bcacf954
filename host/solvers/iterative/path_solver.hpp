// Solves a whole path for every split by descent, with the warm starts of schedule.hpp. Each model
// minimises the mean loss(y, X b) on its training rows, plus the penalty.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `start` is from fit_unpenalised(), or null to start from the model with no terms.
void solve_iteratively(const Design& design, const GridPath& path, const Fits* start, Fits& fits);

}  // namespace glmsweep::detail
