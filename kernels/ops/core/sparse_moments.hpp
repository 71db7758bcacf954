// Summaries, Gram matrices and tiles of a sparse matrix, in the terms of sparse_products.hpp. The
// constant 1 is a column with no stored entries and a shift of -1.
#pragma once

#include "kernels/ops/core/moments.hpp"
#include "kernels/ops/core/sparse_products.hpp"

namespace glmsweep::detail {

/// The last entry of a tile, for each row.
struct ScaledTarget {
  const double* values;
  double centre;
  double scale;

  GLMSWEEP_DEVICE double operator[](Index row) const { return (values[row] - centre) * scale; }
};

/// Adds a range of rows to a summary, as SummariseRows does. An item is an entry of a tile.
struct SummariseColumns {
  CompressedLines<double> columns;
  LineScaling scaling;
  ScaledTarget target;
  IndexRange rows;
  /// One for each row of the range, and their sum.
  const double* weights;
  double total_weight;
  Mat summary;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    if (j == summary.rows - 1) {
      return add(
          team, j, rows.end - rows.begin, 0, [&](Index i) { return target[rows.begin + i]; },
          [&](Index i) { return weights[i]; });
    }
    const SparseLine<double> own = columns.within(j, rows);
    const double factor = scaling.factor(j);
    const double shift = scaling.shift(j);
    add(
        team, j, own.count, -shift, [&](Index k) { return own.values[k] * factor - shift; },
        [&](Index k) { return weights[own.indices[k] - rows.begin]; });
  }

  /// The rows beyond these `count` have the value `rest`.
  template <class Team, class Value, class Weight>
  GLMSWEEP_DEVICE void add(Team& team, Index j, Index count, double rest, Value value,
                           Weight weight) const {
    Triple sums{0, 0, 0};
    double lowest = 0;
    double highest = 0;
    if (count > 0) {
      sums = team.sum3(count, [&](Index k) {
        return Triple{weight(k), weight(k) * value(k), weight(k) * value(k) * value(k)};
      });
      lowest = -team.max(count, [&](Index k) { return -value(k); });
      highest = team.max(count, value);
    }
    const double of_rest = count < rows.end - rows.begin ? rest : 0;
    const double weighted = greater(total_weight - sums.first, 0.0) * of_rest;
    team.once([&] {
      summary(j, kSum) += sums.second + weighted;
      summary(j, kSumOfSquares) += sums.third + weighted * of_rest;
      summary(j, kLowest) = lesser(summary(j, kLowest), lesser(lowest, of_rest));
      summary(j, kHighest) = greater(summary(j, kHighest), greater(highest, of_rest));
    });
  }
};

/// Writes the columns [w, w y, y] for the rows from `first_row`. With no weights, w is 1.
struct WeighTarget {
  ScaledTarget target;
  Index first_row;
  const double* weights;
  Mat out;

  static constexpr Index kChunk = 1024;
  Index items() const { return ceil_div(out.rows, kChunk); }
  Index width() const { return kChunk; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index top = item * kChunk;
    team.for_each(lesser(kChunk, out.rows - top), [&](Index k) {
      const Index i = top + k;
      out(i, 0) = weights != nullptr ? weights[i] : 1;
      out(i, 2) = target[first_row + i];
      out(i, 1) = out(i, 0) * out(i, 2);
    });
  }
};

/// Adds the weighted products of all pairs of lines to the lower triangle of `gram`. With u the
/// scaled lines, v their stored parts, c = u w their weighted sums and W the sum of the weights,
///
///     u_k' diag(w) u_j = v_k' diag(w) v_j - shift_k c_j - shift_j c_k - shift_j shift_k W.
///
/// An item is a column of `gram`.
struct AddSparseGram {
  CompressedLines<double> lines;
  /// The same matrix the other way round.
  CompressedLines<double> crossing;
  LineScaling scaling;
  /// The crossing lines that count, and a weight for each of them, or null if all are 1.
  IndexRange window;
  const double* weights;
  const double* sums;
  const double* total_weight;
  Mat gram;
  /// If it is not null, the last row of `gram` is the target's, and this is added to it.
  const double* with_target;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    const Index count = gram.rows - (with_target != nullptr ? 1 : 0);
    double* column = gram.column(j);
    if (with_target != nullptr) team.once([&] { column[count] += with_target[j]; });
    if (j == count) return;
    const SparseLine<double> own = lines.within(j, window);
    for (Index e = 0; e < own.count; ++e) {
      const Index i = own.indices[e];
      const double weighted =
          own.values[e] * scaling.factor(j) * (weights != nullptr ? weights[i - window.begin] : 1);
      const SparseLine<double> others = crossing.within(i, {j, count});
      team.for_each(others.count, [&](Index t) {
        const Index k = others.indices[t];
        column[k] += weighted * (others.values[t] * scaling.factor(k));
      });
    }
    const double shift = scaling.shift(j);
    const double uncentred = sums[j] + shift * *total_weight;
    team.for_each(count - j, [&](Index t) {
      column[j + t] -= scaling.shift(j + t) * uncentred + shift * sums[j + t];
    });
  }
};

/// Writes every `step`-th row from `first_row` to a column of a tile. An item is a column.
template <class Real>
struct ScatterRows {
  CompressedLines<double> rows;
  LineScaling scaling;
  ScaledTarget target;
  Index first_row;
  Index step;
  Matrix<Real> tile;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const Index row = first_row + i * step;
    const SparseLine<double> own = rows[row];
    Real* out = tile.column(i);
    team.for_each(tile.rows - 1, [&](Index j) { out[j] = static_cast<Real>(-scaling.shifts[j]); });
    team.for_each(own.count, [&](Index k) {
      const Index j = own.indices[k];
      out[j] = static_cast<Real>(own.values[k] * scaling.factors[j] - scaling.shifts[j]);
    });
    team.once([&] { out[tile.rows - 1] = static_cast<Real>(target[row]); });
  }
};

}  // namespace glmsweep::detail
