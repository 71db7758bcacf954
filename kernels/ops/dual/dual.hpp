// The pointwise steps of ridge in its dual form; see host/solvers/dual/split_kernels.hpp.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/core/replicate.hpp"

namespace glmsweep::detail {

/// A replicate, with the total weight of its training rows.
struct WeightedSplit : Replicate {
  double train_weight;

  /// The root of its t-th training row's share.
  GLMSWEEP_DEVICE double root(Index t) const {
    return sqrt(weight[rows.training_row(t)] / train_weight);
  }
};

/// Keeps the rows of `in` that train a split, or its columns, each times its root. The rest of
/// `out` is 0. An item is a column of `out`.
struct KeepTraining {
  Mat in;
  WeightedSplit split;
  bool keeps_columns;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index c) const {
    const Index count = split.rows.training_rows();
    if (keeps_columns && c < count) {
      const double root = split.root(c);
      const double* column = in.column(split.rows.training_row(c));
      return team.for_each(out.rows, [&](Index i) { out(i, c) = root * column[i]; });
    }
    team.for_each(out.rows, [&](Index t) {
      const bool is_kept = !keeps_columns && t < count;
      out(t, c) = is_kept ? split.root(t) * in(split.rows.training_row(t), c) : 0;
    });
  }
};

struct DualMeasure {
  /// The lengths of (K + lambda I) alpha - y, and of alpha.
  double residual;
  double alpha;
  /// Weighted sums of squared errors.
  double train;
  double test;
};

/// An item is a model. They are ordered by point, then target.
struct MeasureDual {
  WeightedSplit split;
  Mat alphas;
  /// For all rows: a column for each model, and one for each target.
  Mat fitted;
  Mat targets;
  const double* lambdas;
  DualMeasure* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index m) const {
    const double lambda = lambdas[m / targets.cols];
    const double* y = targets.column(m % targets.cols);
    const Triple train = team.sum3(split.rows.training_rows(), [&](Index t) {
      const Index i = split.rows.training_row(t);
      const double error = fitted(i, m) - y[i];
      return Triple{square(split.root(t) * error + lambda * alphas(t, m)), square(alphas(t, m)),
                    split.weight[i] * square(error)};
    });
    const double test = team.sum(split.rows.test_end - split.rows.test_begin, [&](Index k) {
      const Index i = split.rows.test_begin + k;
      return split.weight[i] * square(fitted(i, m) - y[i]);
    });
    team.once([&] { out[m] = {sqrt(train.first), sqrt(train.second), train.third, test}; });
  }
};

}  // namespace glmsweep::detail
