// Iterative refinement of an ill-conditioned least-squares fit. Its gradient is formed to about 31
// digits from the data as given, polynomial terms included, so the limit is the data's own
// rounding.
#pragma once

#include "host/solvers/core/singular_system.hpp"

namespace glmsweep::detail {

/// Improves `beta`, the unpenalised fit to all rows in the data's units.
void refine_least_squares(const Problem& problem, const Scaling& scaling, const Spectrum& spectrum,
                          std::span<double> beta);

}  // namespace glmsweep::detail
