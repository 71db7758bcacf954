// Orthant-wise L-BFGS, for any family and penalty. Its memory is some vectors the size of u.
#pragma once

#include "host/reference/line_search.hpp"

namespace glmsweep::reference {

/// Improves `current` until its certificate is within `tolerance`, rounding stalls it, or a fixed
/// number of steps is spent.
void quasi_newton(const Problem& problem, const Penalty& penalty, double tolerance,
                  Iterate& current);

}  // namespace glmsweep::reference
