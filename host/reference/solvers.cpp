#include "host/reference/solvers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/reference/proximal_gradient.hpp"
#include "host/reference/proximal_newton.hpp"
#include "host/reference/quasi_newton.hpp"
#include "host/reference/ridge.hpp"

namespace glmsweep::reference {
namespace {

/// Centres each unpenalised column's coefficients over the classes, which softmax does not notice.
void centre_free_columns(const Problem& problem, const Penalty& penalty, Vector& u) {
  for (Index j = 0; j < problem.columns(); ++j) {
    double mean = 0;
    for (Index k = 0; k < problem.outputs(); ++k) {
      mean += u[k * problem.columns() + j] / static_cast<double>(problem.outputs());
    }
    for (Index k = 0; penalty.is_free(j) && k < problem.outputs(); ++k) {
      u[k * problem.columns() + j] -= mean;
    }
  }
}

Vector descend(const Problem& problem, const Penalty& penalty, double tolerance, Vector start) {
  Iterate current = iterate_at(problem, penalty, std::move(start));
  if (!proximal_newton(problem, penalty, tolerance, current)) {
    quasi_newton(problem, penalty, tolerance, current);
  }
  return std::move(current.u);
}

/// Continuation: on wide data, a small l1 penalty at first lets in far more columns than the
/// optimum has. So larger penalties are solved first, each as a warm start for the next.
Vector approach(const Problem& problem, const Penalty& penalty, double tolerance) {
  constexpr double kStageRatio = 3;
  constexpr int kStages = 12;
  constexpr double kStageTolerance = 0.05;
  Vector u = problem.origin();
  const double largest = std::ranges::max(penalty.l1);
  for (int stage = problem.columns() > problem.rows() ? kStages : 0; stage > 0; --stage) {
    const double multiple = std::pow(kStageRatio, stage);
    // No gradient of a standardised problem's null model exceeds 1.
    if (multiple * largest < 1) {
      Penalty larger = penalty;
      add_multiple(multiple - 1, penalty.l1, larger.l1);
      u = descend(problem, larger, std::max(tolerance, kStageTolerance * multiple * largest),
                  std::move(u));
    }
  }
  return descend(problem, penalty, tolerance, std::move(u));
}

/// Lowers the tolerance for a small penalty. A point with gradient g may lie as far as g / penalty
/// from the optimum, so its score is reliable only if g is small beside the penalty.
double tighten(double tolerance, const Penalty& penalty) {
  constexpr double kSmallPenalty = 1e-3;
  constexpr double kRounding = 1e-15;
  double least = kSmallPenalty;
  for (size_t j = 0; j < penalty.l1.size(); ++j) {
    const double size = penalty.l1[j] + penalty.ridge[j] * penalty.ridge[j];
    least = size > 0 ? std::min(least, size) : least;
  }
  return std::min(tolerance, std::max(tolerance * least / kSmallPenalty, kRounding));
}

/// For the problems that no method with a matrix takes. On large data these steps would be slow to
/// cross the whole way, so they go on from `start`, and show whether a better model lies beyond it.
Vector solve_by_gradients(const Problem& problem, const Penalty& penalty, double tolerance,
                          const Vector& start) {
  constexpr Index kMaxSmallCells = 200'000;
  const bool is_small = !problem.is_sparse() &&
                        problem.rows() * problem.columns() * problem.outputs() <= kMaxSmallCells;
  const int max_steps = is_small ? 5000 : 300;
  Vector u = is_small ? problem.origin() : start;
  if (!penalty.lower.empty() || !penalty.groups.empty())
    return proximal_gradient(problem, penalty, tolerance, std::move(u), max_steps);
  Iterate current = iterate_at(problem, penalty, std::move(u));
  quasi_newton(problem, penalty, tolerance, current, max_steps);
  return std::move(current.u);
}

}  // namespace

Vector ProblemSolver::solve(double lambda, double l1_ratio, const Vector& start) {
  if (problem_.lacks_a_class()) {
    const double logit = std::log(kAbsentClassProbability / (1 - kAbsentClassProbability));
    Vector u(problem_.columns());
    // With offsets, no one intercept gives every row that mean, so the sweep's own will do.
    u[0] = problem_.has_offsets() ? start.at(0) : problem_.target(0) == 1 ? -logit : logit;
    return u;
  }
  const Penalty penalty = problem_.penalty(lambda, l1_ratio);
  const double tolerance = tighten(tolerance_, penalty) * problem_.steepness();
  const auto is_positive = [](double entry) { return entry > 0; };
  Vector u;
  if (problem_.is_sparse() || problem_.traits().is_survival || !penalty.lower.empty() ||
      !penalty.groups.empty()) {
    u = solve_by_gradients(problem_, penalty, tolerance, start);
  } else if (std::ranges::any_of(penalty.l1, is_positive)) {
    u = approach(problem_, penalty, tolerance);
  } else if (problem_.columns() > 2 * problem_.rows()) {
    u = solve_wide(penalty.ridge, std::ranges::any_of(penalty.ridge, is_positive), tolerance);
  } else {
    u = solve_smooth(problem_, penalty, tolerance);
  }
  if (problem_.traits().is_softmax) centre_free_columns(problem_, penalty, u);
  return u;
}

Vector ProblemSolver::solve_wide(const Vector& ridge, bool penalised, double tolerance) {
  if (!row_space_ || row_space_is_penalised_ != penalised) {
    row_space_.emplace(problem_, ridge);
    row_space_is_penalised_ = penalised;
    factor_.reset();
  }
  const RowSpace& space = *row_space_;
  return space.expand(
      solve_smooth(space.reduced(), space.reduce(ridge), tolerance / space.magnification()));
}

Vector ProblemSolver::solve_smooth(const Problem& problem, const Penalty& penalty,
                                   double tolerance) {
  if (problem.traits().is_softmax) {
    return descend(problem, penalty, tolerance, problem.origin());
  }
  if (!problem.traits().is_least_squares) return solve_by_irls(problem, penalty, tolerance);
  if (!factor_) factor_ = factor_rows(problem);
  return solve_ridge(*factor_, penalty.ridge);
}

}  // namespace glmsweep::reference
