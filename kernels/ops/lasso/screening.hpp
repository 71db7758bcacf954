// Screening for a working set, from the KKT ratios of MeasureModels: a row for each term and a
// column for each model. A ratio is 1 for a selected term, and above 1 for one that should have
// been.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// Raises largest[j] to term j's largest ratio. An item is a piece of the terms.
struct LargestRatios {
  Mat ratios;
  double* largest;

  static constexpr Index kPiece = 128;
  Index items() const { return ceil_div(ratios.rows, kPiece); }
  Index width() const { return kPiece * ratios.cols; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index first = item * kPiece;
    team.fold_rows(lesser(kPiece, ratios.rows - first), ratios.cols, largest + first, [&](Index m) {
      return [own = ratios.column(m) + first](double value, Index j) {
        return greater(value, own[j]);
      };
    });
  }
};

/// Each model's largest ratio among the terms whose place in the set is negative. An item is a
/// model.
struct LackingTerms {
  static constexpr bool kSpansBlocks = true;

  Mat ratios;
  const Index* places;
  double* out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index m) const {
    const double* own = ratios.column(m);
    const double largest = team.max(ratios.rows, [&](Index j) {
      const double ratio = own[j];
      return places[j] < 0 ? ratio : 0;
    });
    team.once([&] { out[m] = largest; });
  }
};

}  // namespace glmsweep::detail
