// Making tiles. A tile has a column for each row of the data: [terms..., 1, target].
#pragma once

#include "kernels/double_double.hpp"
#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// A tile's entries beyond its terms: the constant 1, then the target.
inline constexpr Index kTileExtras = 2;

/// tile(j, i) = (entry j of row order[i * step] - centre[j]) * scale[j]. An item is a row.
template <class T, class Real>
struct GatherRows {
  const T* x;
  Index row_stride;
  Index column_stride;
  Index features;
  /// The features whose product is term j, in column j, ended by -1 or the column's end. A term
  /// with no features is 0.
  Matrix<const Index> factors;
  /// Null if x holds just these rows, in their order.
  const Index* order;
  const double* target;
  Index step;
  const double* centre;
  const double* scale;
  Matrix<Real> tile;
  /// If it has data: what rounding took from each product, before centring and scaling.
  Mat remainder;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const Index terms = tile.rows - kTileExtras;
    const T* row = x + (order != nullptr ? order[i * step] : i) * row_stride;
    Real* out = tile.column(i);
    team.for_each(features, [&](Index j) {
      out[j] = static_cast<Real>((row[j * column_stride] - centre[j]) * scale[j]);
    });
    team.for_each(tile.rows - features, [&](Index k) {
      const Index j = features + k;
      const double value = j < terms ? product<double>(row, j) : j == terms ? 1 : target[i * step];
      out[j] = static_cast<Real>((value - centre[j]) * scale[j]);
    });
    if (sizeof(Real) < sizeof(double) || remainder.data == nullptr) return;
    team.for_each(tile.rows, [&](Index j) {
      const bool rounded = j >= features && j < terms;
      remainder(j, i) =
          rounded ? (product<DoubleDouble>(row, j) + DoubleDouble{-product<double>(row, j)}).high
                  : 0;
    });
  }

  template <class Number>
  GLMSWEEP_DEVICE Number product(const T* row, Index term) const {
    Number value{factors(0, term) >= 0 ? 1.0 : 0.0};
    for (Index k = 0; k < factors.rows && factors(k, term) >= 0; ++k) {
      value = value * Number{row[factors(k, term) * column_stride]};
    }
    return value;
  }
};

/// out(:, i) = sqrt(weight[i]) * tile(:, i), with no weights for all 1. An item is a row.
template <class Real>
struct WeighRows {
  Mat tile;
  const double* weight;
  Matrix<Real> out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index i) const {
    const double root = weight != nullptr ? sqrt(weight[i]) : 1;
    team.for_each(tile.rows, [&](Index j) { out(j, i) = static_cast<Real>(root * tile(j, i)); });
  }
};

}  // namespace glmsweep::detail
