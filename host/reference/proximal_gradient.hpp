// FISTA with backtracking and restarts, for a penalty with bounds or groups.
#pragma once

#include "host/reference/line_search.hpp"

namespace glmsweep::reference {

/// Improves `start` until its certificate is within `tolerance`, or `max_steps` are spent.
Vector proximal_gradient(const Problem& problem, const Penalty& penalty, double tolerance,
                         Vector start, int max_steps);

}  // namespace glmsweep::reference
