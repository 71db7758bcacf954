// Solves a whole path for every replicate by descent, with the warm starts of schedule.hpp. Each
// model minimises the mean loss(y, X b) on its training rows, plus the penalty.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// `starts` and `fits` have an entry for each design. The starts are from fit_unpenalised(); with
/// none, paths start from the model with no terms.
void solve_iteratively(const Designs& designs, const GridPath& path, std::span<const Fits> starts,
                       std::span<Fits> fits);

}  // namespace glmsweep::detail
