// Second derivatives of the loss, and the preconditioners made from them.
#pragma once

#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// Replaces each model's first column of z by each training row's share of the mean Hessian, and by
/// 0 elsewhere. For multinomial, that is the mean eigenvalue of diag(p) - p p' over the directions
/// that change the loss, so that one matrix of terms x terms serves all classes.
struct Curvatures {
  Predictions<double> all;
  ReplicateScalings scalings;
  /// For multinomial only. If classes are coupled, z becomes p times the root of the row's share.
  Mat scratch;
  bool is_coupled;

  /// Keeps the Hessian from vanishing when every row is fitted with certainty.
  static constexpr double kFloor = 1e-24;
  static constexpr double kSoftmaxFloor = 1e-15;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const double share = 1 / scalings.scalars[chunk.replicate].weight;
    const double intercept = chunk.intercept();
    double* z = chunk.z.data;
    const auto write = [&](auto curvature) {
      team.for_each(chunk.rows, [&](Index i) {
        const double weighted = share * chunk.weight[i] * curvature(i);
        z[i] = chunk.trains(i) ? weighted : 0;
      });
    };
    if (all.outputs == 1) {
      chunk.add_offsets(team);
      return with_family(all.family, [&](auto family) {
        write([&](Index i) {
          return family.curvature(chunk.target[i] - chunk.centre, z[i] + intercept) + kFloor;
        });
      });
    }

    const double* shares = scalings.shares.column(chunk.replicate);
    const Mat own = chunk.part_of(scratch, kSoftmaxColumns);
    exponentiate(team, chunk, shares, own);
    if (is_coupled) {
      return team.for_each(Entries{chunk.rows, all.outputs}, [&](Index i, Index k) {
        const double factor = sqrt(share * chunk.weight[i]) / own(i, kTotal);
        chunk.z(i, k) = chunk.trains(i) ? factor * chunk.z(i, k) : 0;
      });
    }
    const double classes =
        team.sum(all.outputs, [&](Index k) { return shares[k] > 0 ? 1.0 : 0.0; });
    team.for_each(chunk.rows, [&](Index i) { z[i] = square(z[i]); });
    for (Index k = 1; k < all.outputs; ++k) {
      team.for_each(chunk.rows, [&](Index i) { z[i] += square(chunk.z(i, k)); });
    }
    write([&](Index i) {
      return greater(1 - z[i] / square(own(i, kTotal)), kSoftmaxFloor) / greater(classes - 1, 1.0);
    });
  }
};

/// out(:, i) = the Kronecker product of row i of `factors` with tile(:, i). An item is a row.
struct ExpandRows {
  Mat tile;
  Mat factors;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    team.for_each(Entries{tile.rows, factors.cols}, [&](Index j, Index k) {
      out(k * tile.rows + j, i) = factors(i, k) * tile(j, i);
    });
  }
};

/// From the mean of p p' (x) x x' to that of (diag(p) - p p') (x) x x'. The probabilities sum to 1,
/// so a diagonal block is the sum of the others in its column, and nothing cancels. An item is a
/// column.
struct CoupleClasses {
  Mat hessian;
  Index width;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index column) const {
    const Index own = column / width * width;
    double* entries = hessian.column(column);
    team.for_each(width, [&](Index j) {
      double sum = 0;
      for (Index first = 0; first < hessian.rows; first += width) {
        sum += first == own ? 0 : entries[first + j];
        entries[first + j] = -entries[first + j];
      }
      entries[own + j] = sum;
    });
  }
};

/// One preconditioner: a blend of two Hessians, with a replicate's penalty at some lambda.
struct FactorRecipe {
  Index hessian = 0;
  Index other_hessian = 0;
  double other_share = 0;
  Index replicate = 0;
  double lambda = 0;
  /// The share by which the diagonal is raised.
  double damping = 0;
};

/// Writes the matrices to factorise. An item is a column of one of them.
struct BuildFactors {
  Mats hessians;
  ReplicateScalings scalings;
  const FactorRecipe* recipes;
  Mats out;

  /// For a term whose weighted squares underflow.
  static constexpr double kMinDiagonal = 1e-100;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = out.first.rows;
    const Index j = item % n;
    const FactorRecipe recipe = recipes[item / n];
    const ModelObjective objective(scalings, recipe.replicate, recipe.lambda);
    const Index width = objective.width();
    const auto blend = [&](Index row, Index column) {
      return (1 - recipe.other_share) * hessians[recipe.hessian](row, column) +
             recipe.other_share * hessians[recipe.other_hessian](row, column);
    };
    const bool is_free = objective.is_free(j % width);
    const double added = is_free ? objective.penalty(j % width).ridge +
                                       recipe.damping * greater(blend(j, j), kMinDiagonal)
                                 : 1;
    double* column = out[item / n].column(j);
    for (Index first = 0; first < n; first += width) {
      team.for_each(width, [&](Index i) {
        const double entry = blend(first + i, j);
        column[first + i] =
            ((is_free & objective.is_free(i)) ? entry : 0) + (first + i == j ? added : 0);
      });
    }
  }
};

}  // namespace glmsweep::detail
