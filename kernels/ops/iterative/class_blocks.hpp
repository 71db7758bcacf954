// A preconditioner for softmax with a block for each class. Class k's block of the Hessian is the
// mean of p_k (1 - p_k) x x', and a few rows carry most of it: those in or near that class. So
// those rows are taken exactly, and the classes' mean Hessian stands in for the weight of the rest.
#pragma once

#include "kernels/ops/iterative/model_objective.hpp"

namespace glmsweep::detail {

/// For some classes, a column each: the picked rows, and the roots of their weights in the block.
/// Places that are not used come last, and have the row -1.
struct PickedRows {
  Matrix<Index> rows;
  Mat32 roots;
  /// The weight of the rows that were not picked.
  double* rest;
};

/// Picks about the most curved rows of one model, in ascending order. An item is a class.
struct PickCurvedRows {
  static constexpr bool kSpansBlocks = true;

  /// From RowCurvatures, for all rows.
  Mat32 probabilities;
  Replicate replicate;
  double train_weight;
  PickedRows out;
  /// kParts + 1 counts for each class.
  Matrix<Index> scratch;

  /// The picks are listed in this many parts at once.
  static constexpr Index kParts = 256;
  /// The threshold is looked for over this range, by halving it in the logarithm.
  static constexpr double kRange = 1e3;
  static constexpr int kHalvings = 6;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index k) const {
    const Index n = probabilities.rows;
    const auto most = static_cast<double>(out.rows.rows);
    const float* p = probabilities.column(k);
    const double per_weight = 1 / train_weight;
    const auto weight = [&](Index i) {
      const double own = per_weight * replicate.weight[i] * p[i] * (1 - p[i]);
      return replicate.rows.trains(i) ? own : 0;
    };
    // Fewer than `most` rows can have more than that share of the total.
    double threshold = team.sum(n, weight) / most;
    double too_low = threshold / kRange;
    for (int halving = 0; halving < kHalvings; ++halving) {
      const double middle = sqrt(threshold) * sqrt(too_low);
      const double count = team.sum(n, [&](Index i) { return weight(i) > middle ? 1.0 : 0.0; });
      (count <= most ? threshold : too_low) = middle;
    }
    const double rest = team.sum(n, [&](Index i) { return weight(i) > threshold ? 0 : weight(i); });

    Index* before = scratch.column(k);
    const Index part = ceil_div(n, kParts);
    const auto for_each_pick = [&](Index m, auto use) {
      for (Index i = m * part; i < lesser(n, (m + 1) * part); ++i) {
        if (weight(i) > threshold) use(i);
      }
    };
    team.for_each(kParts, [&](Index m) {
      Index count = 0;
      for_each_pick(m, [&](Index) { ++count; });
      before[m + 1] = count;
    });
    team.for_each(out.rows.rows, [&](Index place) { out.rows(place, k) = -1; });
    team.once([&] {
      before[0] = 0;
      for (Index m = 0; m < kParts; ++m) before[m + 1] += before[m];
      out.rest[k] = rest;
    });
    team.for_each(kParts, [&](Index m) {
      Index place = before[m];
      for_each_pick(m, [&](Index i) {
        if (place >= out.rows.rows) return;
        out.rows(place, k) = i;
        out.roots(place++, k) = static_cast<float>(sqrt(weight(i)));
      });
    });
  }
};

/// Copies the picked rows that lie in a tile, times their roots, to their columns of out[class].
/// An item is a few places of one class.
struct GatherPicked {
  Mat32 tile;
  Index first_row;
  PickedRows picked;
  Mats32 out;

  static constexpr Index kPlaces = 32;
  GLMSWEEP_ANYWHERE Index groups() const { return ceil_div(picked.rows.rows, kPlaces); }
  Index items() const { return groups() * out.count; }
  Index width() const { return kPlaces * tile.rows; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index k = item / groups();
    const Index first = item % groups() * kPlaces;
    for (Index place = first; place < lesser(first + kPlaces, picked.rows.rows); ++place) {
      const Index i = picked.rows(place, k) - first_row;
      if (i < 0 || i >= tile.cols) continue;
      const float root = picked.roots(place, k);
      team.for_each(tile.rows, [in = tile.column(i), to = out[k].column(place), root](Index j) {
        to[j] = root * in[j];
      });
    }
  }
};

/// out[k] = grams[k] + the mean Hessian, scaled to the weight rest[k]. Its last entry is that of
/// the constant, which is its own weight. An item is a column.
struct BuildClassHessians {
  Mats32 grams;
  Mat mean;
  const double* rest;
  Mats out;

  /// A block that the picked rows would leave singular gets this share of their weight besides.
  static constexpr double kMinRest = 0.01;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index k = item / mean.cols;
    const Index j = item % mean.cols;
    const Index one = mean.rows - 1;
    const double scale = greater(rest[k], kMinRest * grams[k](one, one)) / mean(one, one);
    team.for_each(mean.rows, [&](Index i) { out[k](i, j) = grams[k](i, j) + scale * mean(i, j); });
  }
};

/// Multiplies each column of `in` by the inverse of its block. Model m has the blocks of replicate
/// replicate_of[m], counted from `first_replicate`. An item is a class of a model.
struct ApplyClassBlocks {
  static constexpr bool kSpansBlocks = true;

  Mats32 inverses;
  Index classes;
  const Index* replicate_of;
  Index first_replicate;
  Mat32 in;
  Mat32 out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Mat32 inverse =
        inverses[(replicate_of[item / classes] - first_replicate) * classes + item % classes];
    const float* v = in.column(item);
    const auto term = [&](Index c) {
      return [column = inverse.column(c), v](Index i) { return column[i] * v[i]; };
    };
    team.sum_columns(inverse.rows, inverse.cols, term,
                     [&](Index c, float sum) { out(c, item) = sum; });
  }
};

}  // namespace glmsweep::detail
