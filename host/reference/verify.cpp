#include "host/reference/verify.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>

#include "host/reference/model/objective.hpp"
#include "host/reference/model/problem.hpp"
#include "host/reference/sample.hpp"
#include "host/reference/solvers.hpp"

namespace glmsweep::detail {
namespace {

using reference::Evaluation;
using reference::kAllRows;
using reference::Penalty;
using reference::Problem;
using reference::Vector;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The relative error allowed to a sum: a few roundings on either side of the comparison.
constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
/// How much tighter than the sweep the reference solves.
constexpr double kReferenceMargin = 1e-3;
/// The error allowed in the fixed intercept of a binomial model whose rows lack a class.
constexpr double kFixedInterceptError = 1e-6;

/// Beyond this distance from the reference, a small gradient no longer excuses a worse objective.
constexpr double kMaxDistance = 100;

/// A point's score may be off by sqrt(tolerance), and a single fold's by this many times as much.
constexpr double kFoldMargin = 3;

/// What the sweep says of one model.
struct Claim {
  std::span<const double> coefficients;
  /// Its certificate is at most this.
  double kkt = 0;
  bool has_converged = true;
};

Claim find_claim(const Options& options, const Result& result, const reference::Group& group,
                 Index point) {
  const Model& model = result.model;
  const auto of_target = [&](std::span<const double> models, size_t position) {
    const size_t width = model.coefficients.size() / result.chosen.size();
    return models.subspan(position * model.coefficients.size() + group.target * width, width);
  };
  if (group.split != kAllRows) {
    return {of_target(result.fold_path, group.split * result.points.size() + point),
            options.tolerance_in_use()};
  }
  if (point != result.chosen[group.target]) {
    return {of_target(result.path, point), options.tolerance_in_use()};
  }
  // The model that the user takes away is always checked. If it did not converge, it is held to
  // the certificate that it reports.
  return {of_target(model.coefficients, 0),
          model.converged ? options.tolerance_in_use()
                          : std::max(options.tolerance_in_use(), 1.01 * model.kkt),
          model.converged};
}

/// The larger in size. NaN counts as infinite, so that it cannot hide.
double worse(double a, double b) {
  if (std::isnan(b)) return kInfinity;
  return std::abs(b) > std::abs(a) ? b : a;
}

double mean_loss(const Problem& rows, const Vector& u) {
  return rows.rows() > 0 ? reference::evaluate(rows, rows.penalty(0), u).objective : 0;
}

bool has_one_optimum(const Problem& problem, const Penalty& penalty) {
  return std::count(penalty.ridge.begin(), penalty.ridge.end(), 0.0) <=
         (problem.has_intercept() ? 1 : 0);
}

/// Compares one model with the reference's solution v. `scored` has the rows that score it.
Verification compare(const Problem& problem, const Problem& scored, const Penalty& penalty,
                     const Claim& claim, const Vector& v) {
  const Vector u = problem.to_standard_units(claim.coefficients);
  const Evaluation at_u = reference::evaluate(problem, penalty, u);
  const Evaluation at_v = reference::evaluate(problem, penalty, v);
  const double excess = at_u.objective - at_v.objective;

  Verification found{.models = 1,
                     .objective = excess / problem.null_loss(),
                     .prediction = reference::prediction_distance(problem, u, v),
                     .kkt = at_u.kkt / problem.steepness()};
  double distance = 0;  // |u - v|_1
  for (size_t j = 0; j < u.size(); ++j) {
    distance += std::abs(u[j] - v[j]);
    found.coefficient = worse(found.coefficient, std::abs(u[j] - v[j]));
  }
  if (!problem.is_zero_outside_columns(claim.coefficients) ||
      !problem.floors_absent_classes(claim.coefficients)) {
    found.kkt = kInfinity;
    return found;
  }
  if (problem.lacks_a_class()) {
    found.passed = found.coefficient <= kFixedInterceptError;
    found.kkt = found.passed ? 0 : kInfinity;
    return found;
  }

  // The rounding of a residual, and of a gradient entry. The smaller model sets it, so that wild
  // coefficients cannot widen their own allowance.
  const double residual = std::min(at_u.residual, at_v.residual);
  const double noise = kRounding * std::min(problem.summand_size(u), problem.summand_size(v));
  const double magnification = std::max(1.0, std::min(at_u.curvature, at_v.curvature));
  const double summing = kRounding * std::sqrt(static_cast<double>(problem.rows()));
  const double gradient_noise =
      magnification * noise + (kRounding * problem.cancellation() + summing) * residual;
  const double objective_noise =
      noise * (residual + magnification * noise) + summing * at_v.objective;

  // F is convex, so with subgradients g at u and h at v:   F(u) - F(v) <= g.(u - v).
  // The loss has curvature at most c, so:   mean (prediction difference)^2 <= c (g - h).(u - v).
  const double max_g = claim.kkt * problem.steepness() + gradient_noise;
  const double max_h = at_v.kkt + gradient_noise;
  const double curvature = reference::max_curvature(problem.family());
  const double max_excess = max_g * std::min(distance, kMaxDistance) + objective_noise;
  const double max_prediction = curvature == kInfinity
                                    ? kInfinity
                                    : std::sqrt(curvature * (max_g + max_h) * distance) + noise;

  // The gap in loss is relative to the reference's loss. That may be near 0 on a few held-out rows,
  // so the divisor is at least the objective. If the target has no noise, the objective is near 0
  // as well, and the null loss sets the scale.
  const double exact = mean_loss(scored, v);
  const double gap = mean_loss(scored, u) - exact;
  found.score =
      gap == 0 ? 0 : gap / std::max({exact, at_v.objective, claim.kkt * problem.null_loss()});
  // A different score is the sweep's fault only if its objective is the worse one. If the optimum
  // is not unique, equally good models may score differently, so it must be worse by a margin.
  const double tie = has_one_optimum(problem, penalty) ? 0 : claim.kkt / 100 * at_v.objective;
  const bool is_score_off = claim.has_converged && excess > tie + objective_noise &&
                            !(std::abs(found.score) <= kFoldMargin * std::sqrt(claim.kkt));
  found.passed = at_u.kkt <= max_g && excess <= max_excess && found.prediction <= max_prediction &&
                 !is_score_off;
  return found;
}

}  // namespace

Verification verify(const Dataset& data, const Options& options, const Result& result) {
  // Up to here a dense copy is cheap, and lets the solver start from nothing.
  constexpr Index kMaxDenseCells = Index{1} << 22;
  const MatrixView& x = data.x();
  if (x.is_sparse() && x.rows() <= kMaxDenseCells / (1 + std::ssize(result.model.terms))) {
    const Vector dense = to_dense(x);
    return verify({MatrixView::row_major(dense.data(), x.rows(), x.columns()), data.y(),
                   data.weights(), data.extras()},
                  options, result);
  }
  Verification worst{.passed = true};
  for (const auto& [group, points] : reference::choose_sample(result, data.y().rows())) {
    const Problem problem(
        data, options, result.model, result.points[*points.begin()],
        reference::training_rows(data, options.validation, result.folds, group.split),
        group.target);
    std::optional<Problem> held_out;
    if (group.split != kAllRows) {
      held_out = problem.on_rows(
          data, result.model,
          reference::held_out_rows(data, options.validation, result.folds, group.split),
          group.target);
    }
    reference::ProblemSolver solver(problem, kReferenceMargin * options.tolerance_in_use());
    for (const Index index : points) {
      const Point& point = result.points[index];
      const Claim claim = find_claim(options, result, group, index);
      const Vector start = problem.to_standard_units(claim.coefficients);
      const Verification found = compare(problem, held_out ? *held_out : problem,
                                         problem.penalty(point.lambda, point.l1_ratio), claim,
                                         solver.solve(point.lambda, point.l1_ratio, start));
      worst.models += found.models;
      worst.objective = worse(worst.objective, found.objective);
      worst.prediction = worse(worst.prediction, found.prediction);
      worst.coefficient = worse(worst.coefficient, found.coefficient);
      worst.score = worse(worst.score, found.score);
      worst.kkt = worse(worst.kkt, found.kkt);
      worst.passed = worst.passed && found.passed;
    }
  }
  return worst;
}

}  // namespace glmsweep::detail
