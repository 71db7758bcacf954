// Screening for a working set, from the KKT ratios of MeasureModels: a row for each term and a
// column for each model. A ratio is 1 for a selected term, and above 1 for one that should have
// been.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// The place in a working set of a term that is outside it, and of one that is never to join it.
inline constexpr Index kOutside = -1;
inline constexpr Index kBarred = -2;

/// Unless it is barred, raises largest[j] to term j's largest ratio. An item is a piece of the
/// terms.
struct LargestRatios {
  Mat ratios;
  const Index* places;
  double* largest;

  static constexpr Index kPiece = 128;
  Index items() const { return ceil_div(ratios.rows, kPiece); }
  Index width() const { return kPiece * ratios.cols; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index first = item * kPiece;
    team.fold_rows(lesser(kPiece, ratios.rows - first), ratios.cols, largest + first, [&](Index m) {
      return [own = ratios.column(m) + first, place = places + first](double value, Index j) {
        const double raised = greater(value, own[j]);
        return place[j] == kBarred ? value : raised;
      };
    });
  }
};

/// Each model's largest ratio among the terms that are kOutside. An item is a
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
      return places[j] == kOutside ? ratio : 0;
    });
    team.once([&] { out[m] = largest; });
  }
};

}  // namespace glmsweep::detail
