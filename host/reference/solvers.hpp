// Picks a textbook solver for the objective of problem.hpp. Each starts from nothing but the rows,
// except as solve() says.
#pragma once

#include <optional>

#include "host/reference/model/problem.hpp"
#include "host/reference/row_space.hpp"

namespace glmsweep::reference {

/// Solves one problem at any penalty.
class ProblemSolver {
 public:
  /// `problem` must outlive the solver. Iterations stop at a certificate of `tolerance`, which is
  /// lowered in step with a small penalty, or sooner if rounding stalls them.
  ProblemSolver(const Problem& problem, double tolerance)
      : problem_(problem), tolerance_(tolerance) {}

  /// The coefficients u, in standard units. Unpenalised softmax columns sum to 0 over the classes.
  /// A sparse x goes on from `start`, and so does large data with bounds, groups or Cox's loss.
  Vector solve(double lambda, double l1_ratio = 0, const Vector& start = {});

 private:
  Vector solve_wide(const Vector& ridge, bool penalised, double tolerance);
  Vector solve_smooth(const Problem& problem, const Penalty& penalty, double tolerance);

  const Problem& problem_;
  double tolerance_;
  /// For wide problems. One serves every lambda above 0, and another serves 0.
  std::optional<RowSpace> row_space_;
  bool row_space_is_penalised_ = false;
  /// factor_rows() of the problem, or of its row space.
  std::optional<Matrix> factor_;
};

}  // namespace glmsweep::reference
