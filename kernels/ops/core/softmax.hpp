// Softmax over the columns of z: p_k = exp(z_k - top) / total, with top the largest z_k of the row.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// The scratch that each model needs beside its predictors, a value for each row.
enum SoftmaxColumn : Index { kTop, kTotal, kOthers, kOwn, kSoftmaxColumns };

/// Sets kTop, and kOthers, which is that total without the row's class in `label`. Where that class
/// is nearly certain, kOthers keeps the digits that total - 1 would lose. kTop must start at or
/// below its value.
///
/// Class k counts if is_present(k), and has the predictor z + intercept(k). With kReplaces, z
/// becomes exp(z_k - top), or 0 for a class that does not count.
template <bool kReplaces, class Team, class Real, class IsPresent, class Intercept>
GLMSWEEP_DEVICE void sum_exponentials(Team& team, Matrix<Real> z, const double* label,
                                      IsPresent is_present, Intercept intercept,
                                      Matrix<Real> scratch) {
  Real* top = scratch.column(kTop);
  Real* others = scratch.column(kOthers);
  team.for_each(z.rows, [&](Index i) { others[i] = 0; });
  team.fold_rows(z.rows, z.cols, top, [&](Index k) {
    const Real* column = z.column(k);
    const Real shift = is_present(k) ? intercept(k) : static_cast<Real>(-kInfinity);
    return [=](Real largest, Index i) { return greater(largest, column[i] + shift); };
  });
  team.fold_rows(z.rows, z.cols, others, [&](Index k) {
    Real* column = z.column(k);
    const Real shift = intercept(k);
    const Real counts = is_present(k) ? 1 : 0;
    const auto own = static_cast<double>(k);
    return [=](Real sum, Index i) {
      const Real e = counts * std::exp(counts * (column[i] + shift - top[i]));
      if (kReplaces) column[i] = e;
      return sum + (label[i] == own ? 0 : e);
    };
  });
}

}  // namespace glmsweep::detail
