// The pointwise steps of closed-form leave-one-out. An item is a column.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

struct SquareEntries {
  Mat in;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    team.for_each(in.rows, [&](Index i) { out(i, j) = square(in(i, j)); });
  }
};

/// Turns `residuals` into those of the fits that leave each row out.
struct LeaveRowsOut {
  Mat residuals;
  /// x' (X' W X + penalty)^-1 x, or in the dual form the diagonal of (K + lambda I)^-1.
  Mat diagonals;
  const double* weight;
  /// In the dual form only: 1 less each row's leverage on what is not penalised.
  const double* shares;

  /// A row that is closer than this to leverage 1 alone determines its own prediction.
  static constexpr double kMinRest = 1e-11;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    const bool is_dual = shares != nullptr;
    team.for_each(residuals.rows, [&](Index i) {
      const double rest =
          is_dual ? sqrt(weight[i]) * diagonals(i, j) : 1 - weight[i] * diagonals(i, j);
      const bool is_predicted = rest > 0 && (is_dual ? shares[i] : rest) > kMinRest;
      residuals(i, j) = is_predicted ? residuals(i, j) / rest : kInfinity;
    });
  }
};

}  // namespace glmsweep::detail
