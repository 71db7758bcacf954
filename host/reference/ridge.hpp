// Ridge regression as augmented least squares by Householder QR, and other families of one output
// by the damped Newton method (IRLS). Both stay accurate on ill-conditioned designs, and give the
// optimum of least norm where it is not unique. Both need columns x columns matrices.
#pragma once

#include "host/reference/model/problem.hpp"

namespace glmsweep::reference {

/// [R, r]: the triangular factor of sqrt(w) [design, target], which serves every penalty.
Matrix factor_rows(const Problem& problem);

/// Minimises |R u - r|^2 + |diagonal * u|^2, where factor = [R, r].
Vector solve_ridge(Matrix factor, const Vector& diagonal);

/// Damped Newton steps from Problem::origin().
Vector solve_by_irls(const Problem& problem, const Penalty& penalty, double tolerance);

}  // namespace glmsweep::reference
