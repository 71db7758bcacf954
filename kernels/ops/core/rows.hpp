// Making tiles. A tile has a column for each row of the data: [terms..., 1, target].
#pragma once

#include "kernels/double_double.hpp"
#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// A tile's entries beyond its terms: the constant 1, then the target.
inline constexpr Index kTileExtras = 2;

/// tile(j, i) = (entry j of row order[i * step] - centre[j]) * scale[j].
///
/// An item is a row. If x is column-major, it is a patch of rows and entries instead, which is read
/// down its columns, so that neighbouring reads share their cache lines.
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

  static constexpr Index kPatchRows = 128;
  static constexpr Index kPatchEntries = 64;
  GLMSWEEP_ANYWHERE bool has_patches() const {
    return row_stride < column_stride && remainder.data == nullptr;
  }
  GLMSWEEP_ANYWHERE Index patches_down() const { return ceil_div(tile.cols, kPatchRows); }
  Index items() const {
    return has_patches() ? patches_down() * ceil_div(tile.rows, kPatchEntries) : tile.cols;
  }
  Index width() const {
    return has_patches() ? lesser(tile.cols, kPatchRows) * lesser(tile.rows, kPatchEntries)
                         : tile.rows;
  }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    has_patches() ? gather_patch(team, item) : gather_row(team, item);
  }

  template <class Team>
  GLMSWEEP_DEVICE void gather_row(Team& team, Index i) const {
    const T* row = row_of(i);
    team.for_each(features, [&](Index j) { write(j, i, row[j * column_stride]); });
    team.for_each(tile.rows - features,
                  [&](Index k) { write(features + k, i, derived(features + k, i)); });
    if (sizeof(Real) < sizeof(double) || remainder.data == nullptr) return;
    team.for_each(tile.rows, [&](Index j) {
      const bool rounded = j >= features && j < tile.rows - kTileExtras;
      remainder(j, i) =
          rounded ? (product<DoubleDouble>(row, j) + DoubleDouble{-product<double>(row, j)}).high
                  : 0;
    });
  }

  template <class Team>
  GLMSWEEP_DEVICE void gather_patch(Team& team, Index item) const {
    const Index top = item % patches_down() * kPatchRows;
    const Index rows = lesser(kPatchRows, tile.cols - top);
    const Index first = item / patches_down() * kPatchEntries;
    const Index end = lesser(first + kPatchEntries, tile.rows);
    const Index plain_end = greater(lesser(features, end), first);
    team.for_each(Entries{rows, plain_end - first}, [&](Index i, Index k) {
      write(first + k, top + i, row_of(top + i)[(first + k) * column_stride]);
    });
    team.for_each(Entries{rows, end - plain_end}, [&](Index i, Index k) {
      write(plain_end + k, top + i, derived(plain_end + k, top + i));
    });
  }

  GLMSWEEP_DEVICE const T* row_of(Index i) const {
    return x + (order != nullptr ? order[i * step] : i) * row_stride;
  }
  GLMSWEEP_DEVICE void write(Index j, Index i, double value) const {
    tile(j, i) = static_cast<Real>((value - centre[j]) * scale[j]);
  }
  /// An entry that is not one of the leading features.
  GLMSWEEP_DEVICE double derived(Index j, Index i) const {
    const Index terms = tile.rows - kTileExtras;
    return j < terms ? product<double>(row_of(i), j) : j == terms ? 1 : target[i * step];
  }

  template <class Number>
  GLMSWEEP_DEVICE Number product(const T* row, Index term) const {
    Number value{factors(0, term) >= 0 ? 1.0 : 0.0};
    for (Index k = 0; k < factors.rows && factors(k, term) >= 0; ++k) {
      value = value * Number{static_cast<double>(row[factors(k, term) * column_stride])};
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
