// The multinomial loss, log(sum_k exp(z_k)) - z_y, in which the target y is a class number. A class
// with no share of a model's training rows takes no part in that model.
#pragma once

#include "kernels/ops/iterative/loss.hpp"

namespace glmsweep::detail {

/// The scratch that each model needs beside its predictors, a value for each row.
enum SoftmaxColumn : Index { kTop, kTotal, kOthers, kOwnGap, kSoftmaxColumns };

/// Replaces z by exp(z - kTop), with kTop the largest predictor. Sets kTotal to their sum, kOthers
/// to that sum without class y, and kOwnGap to kTop - z_y. For a row that is fitted with near
/// certainty, kOthers keeps the digits that kTotal - 1 would lose.
template <class Team, class Real>
GLMSWEEP_DEVICE void exponentiate(Team& team, const Chunk<Real>& chunk, const double* shares,
                                  Matrix<Real> scratch) {
  constexpr auto kLowest = static_cast<Real>(-1e30);
  Real* top = scratch.column(kTop);
  Real* total = scratch.column(kTotal);
  Real* others = scratch.column(kOthers);
  Real* gap = scratch.column(kOwnGap);
  team.for_each(chunk.rows, [&](Index i) {
    const auto own = static_cast<Index>(chunk.target[i]);
    gap[i] = chunk.z(i, own) + chunk.intercept(own);
    top[i] = kLowest;
    total[i] = 0;
    others[i] = 0;
  });
  for (Index k = 0; k < chunk.z.cols; ++k) {
    if (shares[k] == 0) continue;
    const Real* z = chunk.z.column(k);
    const Real intercept = chunk.intercept(k);
    team.for_each(chunk.rows, [&](Index i) { top[i] = greater(top[i], z[i] + intercept); });
  }
  for (Index k = 0; k < chunk.z.cols; ++k) {
    Real* z = chunk.z.column(k);
    const Real intercept = chunk.intercept(k);
    if (shares[k] == 0) {
      team.for_each(chunk.rows, [&](Index i) { z[i] = 0; });
      continue;
    }
    const auto label = static_cast<double>(k);
    team.for_each(chunk.rows, [&](Index i) {
      const Real e = std::exp(z[i] + intercept - top[i]);
      z[i] = e;
      total[i] += e;
      others[i] += chunk.target[i] == label ? 0 : e;
    });
  }
  team.for_each(chunk.rows, [&](Index i) { gap[i] = top[i] - gap[i]; });
}

/// As Residuals, with a residual sum for each class.
template <class Real>
struct SoftmaxResiduals {
  Predictions<Real> all;
  /// A column for each replicate.
  Mat shares;
  Matrix<Real> scratch;
  Mats sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Chunk chunk(all, item);
    const Matrix<Real> own = chunk.part_of(scratch, kSoftmaxColumns);
    exponentiate(team, chunk, shares.column(chunk.replicate), own);

    Real* inverse = own.column(kTotal);
    Real* weight = own.column(kTop);
    const Real* gap = own.column(kOwnGap);
    const Real* others = own.column(kOthers);
    double* sum = sums[chunk.index].column(chunk.model);
    const Triple losses = team.sum3(chunk.rows, [&](Index i) {
      const double given = chunk.weight[i];
      const Real total = inverse[i];
      inverse[i] = 1 / total;
      // If class y is the likeliest, this adds back what rounding took from total = 1 + others.
      const Real rest = gap[i] == 0 ? (others[i] - (total - 1)) * inverse[i] : gap[i];
      const double loss = given * (std::log(total) + rest);
      weight[i] = static_cast<Real>(chunk.trains(i) ? given : 0);
      return Triple{chunk.trains(i) ? loss : 0, chunk.tests(i) ? loss : 0, 0};
    });
    team.once([&] {
      sum[kTrainLoss] += losses.first;
      sum[kTestLoss] += losses.second;
    });
    for (Index k = 0; k < all.outputs; ++k) {
      Real* z = chunk.z.column(k);
      const auto label = static_cast<double>(k);
      const double total = team.sum(chunk.rows, [&](Index i) {
        const Real of_own = -others[i];
        const Real of_other = z[i];
        z[i] = weight[i] * inverse[i] * (chunk.target[i] == label ? of_own : of_other);
        return static_cast<double>(z[i]);
      });
      team.once([&] { sum[kLossEntries + k] += total; });
    }
  }
};

}  // namespace glmsweep::detail
