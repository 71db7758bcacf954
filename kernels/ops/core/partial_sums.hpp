// Workers, chunks and slabs each leave a partial result. Adding these in a fixed order, and in
// float64, gives the same bits in every run.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// `sum` plus entry (i, j) of each part.
template <class Real>
GLMSWEEP_DEVICE double add_parts(double sum, const Batch<Real>& parts, Index i, Index j) {
  for (Index k = 0; k < parts.count; ++k) sum += parts[k](i, j);
  return sum;
}

/// out = the sum of the parts + keep * out, where keep is 0 or 1. An item is a piece of a column.
template <class Real, class Total = double>
struct SumParts {
  Batch<Real> parts;
  double keep;
  Matrix<Total> out;
  /// Whether to sum the lower triangles alone, and copy the result to the upper one.
  bool is_symmetric = false;

  static constexpr Index kPiece = 256;
  GLMSWEEP_ANYWHERE Index pieces() const { return ceil_div(out.rows, kPiece); }
  Index items() const { return pieces() * out.cols; }
  Index width() const { return lesser(out.rows, kPiece) * parts.count; }

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    const Index j = item / pieces();
    const Index top = item % pieces() * kPiece;
    const Index first = is_symmetric ? greater(top, j) : top;
    const Index count = lesser(top + kPiece, out.rows) - first;
    Total* sums = out.column(j) + first;
    const auto add = [&](const Batch<Real> some) {
      team.for_each(count, [&](Index i) {
        sums[i] = static_cast<Total>(add_parts(keep == 0 ? 0 : sums[i], some, first + i, j));
      });
    };
    // A single part is the common case, and its loop vectorises once the count is a constant.
    parts.count == 1 ? add({parts.first}) : add(parts);
    if (is_symmetric) team.for_each(count, [&](Index i) { out(j, first + i) = sums[i]; });
  }
};

}  // namespace glmsweep::detail
