// Backtracking line searches with the Armijo condition, for the iterative solvers.
#pragma once

#include <optional>

#include "host/reference/model/objective.hpp"

namespace glmsweep::reference {

/// A Hessian is kept for as long as each step shrinks the certificate by this factor.
inline constexpr double kFastContraction = 0.3;

struct Iterate {
  Vector u;
  Evaluation at;
};

Iterate iterate_at(const Problem& problem, const Penalty& penalty, Vector u);

/// Armijo backtracking along -step, a Newton step. Near the optimum the objective no longer
/// resolves progress, so a step that leaves it level within rounding is taken if it shrinks the
/// certificate.
std::optional<Iterate> backtrack(const Problem& problem, const Penalty& penalty,
                                 const Iterate& from, const Vector& step);

/// The same along a quasi-Newton step, with entries under an l1 penalty stopped at 0. Such a step
/// need not shrink the certificate. So if it leaves the objective level within rounding, the
/// decrease is estimated from the slopes at its two ends.
std::optional<Iterate> backtrack_in_orthant(const Problem& problem, const Penalty& penalty,
                                            const Iterate& from, const Vector& step);

}  // namespace glmsweep::reference
