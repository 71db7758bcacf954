// Keeps a Gram matrix up to date as terms take the places of others; see
// host/solvers/lasso/lasso_sets.hpp.
#pragma once

#include "kernels/matrix.hpp"
#include "kernels/ops/core/replicate.hpp"

namespace glmsweep::detail {

/// Turns a tile of the joining terms into weighted columns of training rows, which are 0 on other
/// rows. They go to `fresh` and to their slots of `columns`. An item is a column of `fresh`, whose
/// last is the target.
struct PlaceColumns {
  Mat tile;
  Replicate replicate;
  const Index* slots;
  Mat fresh;
  Mat columns;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index k) const {
    const bool is_target = k + 1 == fresh.cols;
    const Index entry = is_target ? tile.rows - 1 : k;
    team.for_each(fresh.rows, [&](Index i) {
      const double value = sqrt(replicate.weight[i]) * tile(entry, i);
      fresh(i, k) = replicate.rows.trains(i) ? value : 0;
    });
    if (is_target) return;
    double* kept = columns.column(slots[k]);
    team.for_each(fresh.rows, [&](Index i) { kept[i] = fresh(i, k); });
  }
};

/// Writes products = columns' fresh to the joining slots' rows and columns of `gram`, and its last
/// column to `rhs`. An item is a slot.
struct PlaceProducts {
  Mat products;
  const Index* slots;
  /// For each slot, its place in `slots` or -1.
  const Index* places;
  Mat gram;
  double* rhs;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index slot) const {
    const Index joining = products.cols - 1;
    team.once([&] { rhs[slot] = products(slot, joining); });
    if (const Index place = places[slot]; place >= 0) {
      return team.for_each(gram.rows, [&](Index i) { gram(i, slot) = products(i, place); });
    }
    team.for_each(joining, [&](Index k) { gram(slots[k], slot) = products(slot, k); });
  }
};

}  // namespace glmsweep::detail
