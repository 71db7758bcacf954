// The second condition of convergence. A small gradient does not fix a model's score where the
// objective F is itself small or flat, as with rare classes, separable data or a tiny lambda. So a
// model has *settled* only when the decrease that is left, g' H^-1 g, is a small share of F. The
// score's relative error is then about the root of that share.
//
// A method with a Hessian reads the decrease from its next step. The others bound it by
// sum g_j^2 / c_j, where g is the least subgradient and c_j a least curvature that needs no
// Hessian.
#pragma once

#include "kernels/ops/core/penalty.hpp"

namespace glmsweep::detail {

/// The factor by which the gradient must still shrink. `share` is the decrease that is left, over
/// settling_scale().
GLMSWEEP_ANYWHERE inline double excess_of(double share, double tolerance) {
  constexpr double kSharePerTolerance = 0.01;
  return sqrt(share / (kSharePerTolerance * tolerance));
}
GLMSWEEP_ANYWHERE inline bool has_settled(double share, double tolerance) {
  return excess_of(share, tolerance) <= 1;
}

/// What the decrease is compared with. Under a heavy penalty the terms explain very little of F,
/// yet they alone decide how rows are ranked, so what they explain limits the scale too.
/// `null_loss` is that of the intercept alone.
GLMSWEEP_ANYWHERE inline double settling_scale(double loss, double penalty, double null_loss) {
  constexpr double kPerExplained = 100;
  constexpr double kMinShare = 1e-14;
  const double objective = loss + penalty;
  const double explained = penalty > 0 ? greater(null_loss - objective, penalty) : kInfinity;
  return greater(lesser(objective, kPerExplained * explained), kMinShare * null_loss);
}

/// A further factor on that scale, for a loss that grows as exp(z). A model that nearly reproduces
/// its training rows is far off on some held-out ones, and an error in their z is then the relative
/// error of its whole score.
GLMSWEEP_ANYWHERE inline double overfit_caution(double loss, double null_loss) {
  return loss < null_loss ? Interval{1e-3, 1}.clamp(square(4 * loss / null_loss)) : 1;
}

/// How far a gradient exceeds its own rounding. `of_loss` is the loss's usual curvature.
GLMSWEEP_ANYWHERE inline double beyond_rounding(double gradient, double of_loss) {
  constexpr double kRounding = 4e-15;
  return fabs(gradient) - kRounding * of_loss;
}

/// g_j^2 / c_j, for a term and a target of unit variance.
///
/// The ridge's curvature is a true bound. An L1 penalty counts as the curvature that would give its
/// slope at a large coefficient. An unpenalised term is assumed to have a small share of the
/// loss's.
GLMSWEEP_ANYWHERE inline double decrease_bound(double gradient, TermPenalty penalty,
                                               double of_loss) {
  constexpr double kLargeCoefficient = 10;
  constexpr double kAssumedShare = 1e-4;
  // Without standardisation, a term of huge scale has a ridge far below its gradient's rounding.
  const double resolved =
      greater(beyond_rounding(gradient, penalty.is_smooth() ? of_loss : 0), 0.0);
  const double curvature = penalty.curvature_at(kLargeCoefficient);
  const double bound = square(resolved) / (curvature > 0 ? curvature : kAssumedShare * of_loss);
  return bound > 0 ? bound : 0;
}

/// The least share that a predicted decrease may claim, for a model of `terms` terms.
///
/// A rare term can separate the few training rows that have it. The loss is then flat in that
/// direction, however large it is overall, and a Hessian from another split or lambda hides this.
/// Only the penalty holds the coefficient, so the prediction for a held-out row with that term is
/// off by `largest_ratio`, the gradient over the penalty's slope. About one row a term can be
/// affected. Its error counts against the loss of all rows, and never less than its own.
GLMSWEEP_ANYWHERE inline double min_share(double largest_ratio, double terms, double total_loss) {
  constexpr double kLossOfWrongRow = 3;
  constexpr double kErrorPerRootOfShare = 5;
  const double score_error = largest_ratio / greater(total_loss / terms, kLossOfWrongRow);
  return square(score_error / kErrorPerRootOfShare);
}

}  // namespace glmsweep::detail
