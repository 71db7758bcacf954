// The proximal Newton method on a working set of coefficients, for any family and penalty. Each
// step minimises a quadratic model of the loss plus the penalty, and then searches along the line.
#pragma once

#include "host/reference/line_search.hpp"

namespace glmsweep::reference {

/// Improves `current` until its certificate is within `tolerance` or rounding stalls it. Returns
/// false if it stops sooner, because too many coefficients are in use for a Hessian of them.
bool proximal_newton(const Problem& problem, const Penalty& penalty, double tolerance,
                     Iterate& current);

}  // namespace glmsweep::reference
