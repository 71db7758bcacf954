// Making tiles. A tile has a column for each row of the data: [terms..., 1, target].
#pragma once

#include "kernels/double_double.hpp"
#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// A tile's entries beyond its terms: the constant 1, then the target.
inline constexpr Index kTileExtras = 2;

/// tile(j, i) = (entry j of row order[i * step] - centre[j]) * scale[j]. An item is a row.
template <class T>
struct GatherRows {
  const T* x;
  Index row_stride;
  Index column_stride;
  Index features;
  /// The features whose product is term j, in column j, ended by -1 or the column's end.
  Matrix<const Index> factors;
  const Index* order;
  const double* target;
  Index step;
  const double* centre;
  const double* scale;
  Mat tile;
  /// If it has data: what rounding took from each product, before centring and scaling.
  Mat remainder;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const Index terms = tile.rows - kTileExtras;
    const T* row = x + order[i * step] * row_stride;
    double* out = tile.column(i);
    team.for_each(features,
                  [&](Index j) { out[j] = (row[j * column_stride] - centre[j]) * scale[j]; });
    team.for_each(tile.rows - features, [&](Index k) {
      const Index j = features + k;
      const double value = j < terms ? product<double>(row, j) : j == terms ? 1 : target[i * step];
      out[j] = (value - centre[j]) * scale[j];
    });
    if (remainder.data == nullptr) return;
    team.for_each(tile.rows, [&](Index j) {
      const bool rounded = j >= features && j < terms;
      remainder(j, i) =
          rounded ? (product<DoubleDouble>(row, j) + DoubleDouble{-product<double>(row, j)}).high
                  : 0;
    });
  }

  template <class Number>
  GLMSWEEP_DEVICE Number product(const T* row, Index term) const {
    Number value{1};
    for (Index k = 0; k < factors.rows && factors(k, term) >= 0; ++k) {
      value = value * Number{row[factors(k, term) * column_stride]};
    }
    return value;
  }
};

/// out(:, i) = sqrt(weight[i]) * tile(:, i). An item is a row.
struct WeighRows {
  Mat tile;
  const double* weight;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const double root = sqrt(weight[i]);
    team.for_each(tile.rows, [&](Index j) { out(j, i) = root * tile(j, i); });
  }
};

}  // namespace glmsweep::detail
