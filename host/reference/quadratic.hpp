// Cyclic coordinate descent with active-set Newton steps, for a convex quadratic with an l1
// penalty. That is the subproblem of a proximal Newton step.
#pragma once

#include "host/reference/model/linear_algebra.hpp"

namespace glmsweep::reference {

/// Minimises  gradient . (x - start) + (x - start)' H (x - start) / 2 + sum_j l1_j |x_j|  until its
/// least subgradient is within `tolerance`, or a fixed amount of work is spent. H may be singular.
Vector minimise_quadratic(const Matrix& hessian, Vector gradient, const Vector& l1, Vector start,
                          double tolerance);

}  // namespace glmsweep::reference
