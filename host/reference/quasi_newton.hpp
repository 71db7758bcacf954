// OWL-QN, the orthant-wise limited-memory quasi-Newton method, for any family and penalty. Without
// an l1 penalty it is L-BFGS. It stores only a fixed number of vectors the size of u.
#pragma once

#include "host/reference/line_search.hpp"

namespace glmsweep::reference {

/// Improves `current` until its certificate is within `tolerance`, rounding stalls it, or a fixed
/// number of steps is spent.
void quasi_newton(const Problem& problem, const Penalty& penalty, double tolerance,
                  Iterate& current, int max_steps = 5000);

}  // namespace glmsweep::reference
