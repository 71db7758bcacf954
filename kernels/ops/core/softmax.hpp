// Softmax over the columns of z: p_k = exp(z_k - top) / total, with top the largest z_k of the row.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// The scratch that each model needs beside its predictors, a value for each row.
enum SoftmaxColumn : Index { kTop, kTotal, kOthers, kOwn, kSoftmaxColumns };

/// Sets kTop, kTotal and kOthers, which is that total without the row's class in `label`. Where
/// that class is nearly certain, kOthers keeps the digits that kTotal - 1 would lose. kTop must
/// start at or below its value.
///
/// Class k counts if is_present(k), and has the predictor z + intercept(k). With kReplaces, z
/// becomes exp(z_k - top), or 0 for a class that does not count.
template <bool kReplaces, class Team, class Real, class IsPresent, class Intercept>
GLMSWEEP_DEVICE void sum_exponentials(Team& team, Matrix<Real> z, const double* label,
                                      IsPresent is_present, Intercept intercept,
                                      Matrix<Real> scratch) {
  Real* top = scratch.column(kTop);
  Real* total = scratch.column(kTotal);
  Real* others = scratch.column(kOthers);
  team.for_each(z.rows, [&](Index i) { total[i] = others[i] = 0; });
  for (Index k = 0; k < z.cols; ++k) {
    if (!is_present(k)) continue;
    const Real* column = z.column(k);
    const Real shift = intercept(k);
    team.for_each(z.rows, [&](Index i) { top[i] = greater(top[i], column[i] + shift); });
  }
  for (Index k = 0; k < z.cols; ++k) {
    Real* column = z.column(k);
    if (!is_present(k)) {
      if (kReplaces) team.for_each(z.rows, [&](Index i) { column[i] = 0; });
      continue;
    }
    const Real shift = intercept(k);
    const auto own = static_cast<double>(k);
    team.for_each(z.rows, [&](Index i) {
      const Real e = std::exp(column[i] + shift - top[i]);
      if (kReplaces) column[i] = e;
      total[i] += e;
      others[i] += label[i] == own ? 0 : e;
    });
  }
}

}  // namespace glmsweep::detail
