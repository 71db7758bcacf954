// Second derivatives of the loss: the preconditioners made from them, and the test for separation.
#pragma once

#include "kernels/ops/descent.hpp"
#include "kernels/ops/loss.hpp"

namespace glmsweep::detail {

/// Replaces z by each training row's share of the mean Hessian, and by 0 elsewhere.
struct Curvatures {
  Predictions all;
  const SplitScalars* scalars;

  /// Keeps the Hessian from vanishing when every row is fitted with certainty.
  static constexpr double kFloor = 1e-24;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double share = 1 / scalars[all.split_of[chunk.model]].weight;
    with_family(all.family, [&](auto family) {
      team.for_each(chunk.rows, [&](Index i) {
        const double curvature =
            family.curvature(chunk.target[i] - all.target_centre, chunk.z[i] + chunk.intercept);
        const double weighted = share * chunk.weight[i] * (curvature + kFloor);
        chunk.z[i] = chunk.trains(i) ? weighted : 0;
      });
    });
  }
};

/// One preconditioner: a blend of two Hessians, with a split's penalty at some lambda.
struct FactorRecipe {
  Index hessian = 0;
  Index other_hessian = 0;
  double other_share = 0;
  Index split = 0;
  double lambda = 0;
  /// The share by which the diagonal is raised.
  double damping = 0;
};

/// Writes the matrices to factorise. An item is a column of one of them.
struct BuildFactors {
  Mats hessians;
  SplitFrames frames;
  const FactorRecipe* recipes;
  Mats out;

  /// For a term whose weighted squares underflow.
  static constexpr double kLeastDiagonal = 1e-100;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = out.first.rows;
    const Index j = item % n;
    const FactorRecipe recipe = recipes[item / n];
    const double* unit = frames.unit.column(recipe.split);
    const auto blend = [&](Index row, Index column) {
      return (1 - recipe.other_share) * hessians[recipe.hessian](row, column) +
             recipe.other_share * hessians[recipe.other_hessian](row, column);
    };
    const bool is_free = unit[j] > 0;
    const double added = is_free ? ridge(recipe.lambda, frames.penalty(j, recipe.split)) +
                                       recipe.damping * greater(blend(j, j), kLeastDiagonal)
                                 : 1;
    double* column = out[item / n].column(j);
    team.for_each(n, [&](Index i) {
      const double entry = blend(i, j);
      column[i] = ((is_free & (unit[i] > 0)) ? entry : 0) + (i == j ? added : 0);
    });
  }
};

enum EvidenceEntry : Index { kMisclassified, kEscape, kEvidenceEntries };

/// For unpenalised binomial models, raises out[chunk](:, model) to two maxima over training rows.
/// kMisclassified stays 0 if every row is on its own side, which proves separation.
/// kEscape is P(own label) times the margin that a Newton step adds. If it is below 1 on every
/// row, the step's linearised residuals keep their signs and sum to a zero gradient, which no
/// separated data allows; so separation, even of some rows only, makes it at least 1.
struct SeparationEvidence {
  Predictions all;
  /// X times the Newton steps, and the steps themselves.
  Mat moves;
  Mat steps;
  Mats out;

  /// A row with a larger margin adds less than rounding to the gradient, so its sign says nothing.
  static constexpr double kCertainMargin = 36;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double* move = moves.column(chunk.model) + chunk.begin;
    const double common_move = steps(steps.rows - 1, chunk.model);
    const auto margin = [&](Index i) {
      return Binomial::sign(chunk.target[i]) * (chunk.z[i] + chunk.intercept);
    };
    const double misclassified = team.max(
        chunk.rows, [&](Index i) { return chunk.trains(i) && margin(i) <= 0 ? 1.0 : 0.0; });
    const double escape = team.max(chunk.rows, [&](Index i) {
      const double gain = Binomial::sign(chunk.target[i]) * (move[i] + common_move);
      return chunk.trains(i) && margin(i) < kCertainMargin ? Binomial::mean(margin(i)) * gain : 0;
    });
    team.once([&] {
      double* evidence = out[chunk.index].column(chunk.model);
      evidence[kMisclassified] = greater(evidence[kMisclassified], misclassified);
      evidence[kEscape] = greater(evidence[kEscape], escape);
    });
  }
};

}  // namespace glmsweep::detail
