// Scores and certificates of ridge models that are never formed. With W' A W = diag(d) and
// W' diag(ridge) W = I, a model is beta = W u, where u_j = f_j z_j, f_j = 1 / (d_j + lambda) and
// z = W' c. Its held-out error needs u' M u, with M = W' (the held-out A) W. Since
//
//     f_j f_k = (f_j - f_k) / (d_k - d_j),   or (f_j^2 + f_k^2) / 2 if the two are nearly equal,
//
// u' M u = sum_j u_j (2 (Far z)_j + f_j (Near z)_j), and two products serve every lambda.
#pragma once

#include "kernels/ops/core/gaussian_batch.hpp"

namespace glmsweep::detail {

/// out = [Far; Near]. An item is a column of one split's M.
struct SortByGaps {
  Mats moments;
  const double* values;
  double min_lambda;
  Mats out;

  /// The relative gap whose square is lost in rounding.
  static constexpr double kNearGap = 1e-7;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = moments.first.rows;
    const Index k = item % n;
    const Mat m = moments[item / n];
    const double* d = values + item - k;
    double* column = out[item / n].column(k);
    team.for_each(n, [&](Index j) {
      // A small gap would magnify any asymmetry.
      const double entry = m(greater(j, k), lesser(j, k));
      const double gap = d[k] - d[j];
      const bool is_near = fabs(gap) <= kNearGap * (greater(d[j], d[k]) + min_lambda);
      column[j] = is_near ? 0 : entry / gap;
      column[n + j] = is_near ? entry : 0;
    });
  }
};

/// The length of each row of E = A W - diag(ridge) W diag(d), given W' A. An item is a row of one
/// split's E.
struct MeasureSpectra {
  Mats products;
  Mats vectors;
  const double* values;
  Mat ridge;
  double* lengths;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = ridge.rows;
    const Index split = item / n;
    const Index j = item % n;
    const double weight = greater(ridge(j, split), 0.0);
    const double squares = team.sum(n, [&](Index k) {
      return square(products[split](k, j) - weight * vectors[split](j, k) * values[split * n + k]);
    });
    team.once([&] { lengths[item] = sqrt(squares); });
  }
};

/// Measures one target's path in one split, which is an item. The gradient is
/// E u + (diag(ridge) W z - c), and the certificate bounds its two parts by their measured sizes.
struct ScoreSpectra {
  /// These have a column for each target: c, z and W z; then, for the splits that hold rows out,
  /// W' (the held-out c) and [Far; Near] z.
  Mats rhs;
  Mats projections;
  Mats rebuilt;
  Mats test_projections;
  Mats coupled;
  Mats couplings;
  Mat ridge;
  const double* values;
  const double* lengths;
  const double* lambdas;
  Index points;
  const TargetScalars* scalars;
  /// In the order of GaussianBatch.
  GaussianMeasure* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index n = ridge.rows;
    const Index targets = rhs.first.cols;
    const Index split = item / targets;
    const Index target = item % targets;
    const bool is_tested = split < coupled.count;
    const double* d = values + split * n;
    const double* z = projections[split].column(target);
    const double* test_z = is_tested ? test_projections[split].column(target) : z;
    const double* far = is_tested ? coupled[split].column(target) : z;
    const double* near = is_tested ? far + n : z;

    const double longest = team.max(n, [&](Index j) { return lengths[split * n + j]; });
    const double missed = team.max(n, [&](Index j) {
      return fabs(greater(ridge(j, split), 0.0) * rebuilt[split](j, target) -
                  rhs[split](j, target));
    });
    // The two traces, and the most that the partial fractions cancel.
    const Triple sizes = team.sum3(n, [&](Index j) {
      return Triple{d[j], is_tested ? couplings[split](n + j, j) : 0,
                    2 * fabs(z[j] * far[j]) / (d[j] + lambdas[points - 1])};
    });
    const TargetScalars y = scalars[item];
    for (Index point = 0; point < points; ++point) {
      const double lambda = lambdas[point];
      const Triple sums = team.sum3(n, [&](Index j) {
        const double f = 1 / (d[j] + lambda);
        const double u = f * z[j];
        return Triple{u * u, u * (d[j] * u - 2 * z[j]),
                      u * (2 * (far[j] - test_z[j]) + f * near[j])};
      });
      const double each = sums.first / static_cast<double>(n);
      const MeanSquare train{sums.second + y.train_square, each * sizes.first + y.train_square};
      const MeanSquare test{sums.third + y.test_square,
                            each * sizes.second + sizes.third + y.test_square};
      team.once([&] {
        out[(split * points + point) * targets + target] = {longest * sqrt(sums.first) + missed,
                                                            train, is_tested ? test : MeanSquare{}};
      });
    }
  }
};

}  // namespace glmsweep::detail
