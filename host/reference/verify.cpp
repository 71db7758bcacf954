#include "host/reference/verify.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "host/reference/objective.hpp"
#include "host/reference/problem.hpp"
#include "host/reference/sample.hpp"
#include "host/reference/solvers.hpp"

namespace glmsweep::detail {
namespace {

using reference::Evaluation;
using reference::kAllRows;
using reference::Problem;
using reference::Vector;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The relative error allowed to a sum: a few roundings on either side of the comparison.
constexpr double kRounding = 16 * std::numeric_limits<double>::epsilon();
/// How much tighter than the sweep the reference solves.
constexpr double kReferenceMargin = 1e-3;
/// How near a model without one of the classes must be to its fixed intercept.
constexpr double kFixedInterceptError = 1e-6;

/// Beyond this distance from the reference, a small gradient no longer excuses a worse objective.
constexpr double kMostDistance = 100;

/// What the sweep says of one model.
struct Claim {
  double lambda = 0;
  std::span<const double> coefficients;
  /// Its certificate is at most this.
  double kkt = 0;
};

Claim find_claim(const Options& options, const Result& result, Index split, Index point) {
  const double lambda = result.points[point].lambda;
  if (split == kAllRows && point == result.chosen.front()) {
    // The model that the user takes away is always checked. If it did not converge, it is held to
    // the certificate that it reports.
    const Model& model = result.model;
    return {lambda, model.coefficients,
            model.converged ? options.tolerance : std::max(options.tolerance, 1.01 * model.kkt)};
  }
  const size_t width = 1 + result.model.terms.size();
  const std::span<const double> models = split == kAllRows ? result.path : result.fold_path;
  const size_t position = (split == kAllRows ? 0 : split * result.points.size()) + point;
  return {lambda, models.subspan(position * width, width), options.tolerance};
}

/// The larger in size. NaN counts as infinite, so that it cannot hide.
double worse(double a, double b) {
  if (std::isnan(b)) {
    return kInfinity;
  }
  return std::abs(b) > std::abs(a) ? b : a;
}

/// Compares one model with the reference's solution v.
Verification compare(const Problem& problem, const Claim& claim, const Vector& v) {
  const Vector u = problem.to_standard_units(claim.coefficients);
  const Evaluation at_u = reference::evaluate(problem, claim.lambda, u);
  const Evaluation at_v = reference::evaluate(problem, claim.lambda, v);
  const double excess = at_u.objective - at_v.objective;

  Verification found{.models = 1,
                     .objective = excess / problem.null_loss(),
                     .prediction = reference::prediction_distance(problem, u, v),
                     .kkt = at_u.kkt};
  double distance = 0;  // |u - v|_1
  for (size_t j = 0; j < u.size(); ++j) {
    distance += std::abs(u[j] - v[j]);
    found.coefficient = worse(found.coefficient, std::abs(u[j] - v[j]));
  }
  if (!problem.is_zero_outside_columns(claim.coefficients)) {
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
  const double summing = kRounding * std::sqrt(static_cast<double>(problem.rows()));
  const double gradient_noise = noise + (kRounding * problem.cancellation() + summing) * residual;
  const double objective_noise = noise * (residual + noise) + summing * at_v.objective;

  // F is convex, so with gradients g at u and h at v:   F(u) - F(v) <= g.(u - v).
  // The loss has curvature at most c, so:   mean (prediction difference)^2 <= c (g - h).(u - v).
  const double most_g = claim.kkt + gradient_noise;
  const double most_h = at_v.kkt + gradient_noise;
  const double curvature = problem.family() == Family::gaussian ? 1 : 0.25;
  const double most_excess = most_g * std::min(distance, kMostDistance) + objective_noise;
  const double most_prediction = std::sqrt(curvature * (most_g + most_h) * distance) + noise;
  found.passed =
      found.kkt <= most_g && excess <= most_excess && found.prediction <= most_prediction;
  return found;
}

}  // namespace

Verification verify(const Dataset& data, const Options& options, const Result& result) {
  Verification worst{.passed = true};
  for (const auto& [key, points] : reference::choose_sample(result, data.y().rows())) {
    const auto [split, degree] = key;
    const Problem problem(data, options, result.model, degree,
                          reference::training_rows(data, result.folds, split));
    reference::ProblemSolver solver(problem, kReferenceMargin * options.tolerance);
    for (const Index point : points) {
      const Claim claim = find_claim(options, result, split, point);
      const Verification found = compare(problem, claim, solver.solve(claim.lambda));
      worst.models += found.models;
      worst.objective = worse(worst.objective, found.objective);
      worst.prediction = worse(worst.prediction, found.prediction);
      worst.coefficient = worse(worst.coefficient, found.coefficient);
      worst.kkt = worse(worst.kkt, found.kkt);
      worst.passed = worst.passed && found.passed;
    }
  }
  return worst;
}

}  // namespace glmsweep::detail
