// Textbook solvers for the objective of problem.hpp. They start from nothing but the rows.
#pragma once

#include <optional>

#include "host/reference/linear_algebra.hpp"
#include "host/reference/problem.hpp"

namespace glmsweep::reference {

/// Solves one problem at any lambda: QR of the rows for gaussian, damped Newton for binomial.
/// Where the optimum is not unique, the solution is the one of least norm.
class ProblemSolver {
 public:
  /// `problem` must outlive the solver. Newton stops at a certificate of `tolerance`, or sooner if
  /// rounding stalls it.
  ProblemSolver(const Problem& problem, double tolerance)
      : problem_(problem), tolerance_(tolerance) {}

  /// The coefficients u, in standard units.
  Vector solve(double lambda);

 private:
  const Problem& problem_;
  double tolerance_;
  /// R of sqrt(w) [design, target], which serves every lambda.
  std::optional<Matrix> factor_;
};

}  // namespace glmsweep::reference
