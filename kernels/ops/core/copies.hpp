// Rearranging matrices. An item is a column of the output.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// Cuts column picks[k] of `in` into the k-th group of consecutive columns of `out`.
template <class Real>
struct PickColumns {
  static constexpr bool kSpansBlocks = true;

  Mat in;
  const Index* picks;
  Matrix<Real> out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index c) const {
    const Index group = in.rows / out.rows;
    const double* source = in.column(picks[c / group]) + c % group * out.rows;
    team.for_each(out.rows, [&](Index i) { out(i, c) = static_cast<Real>(source[i]); });
  }
};

/// Row i of `out` is row picks[i] of `in`, or 0 if that is negative.
struct PickRows {
  static constexpr bool kSpansBlocks = true;

  Mat in;
  const Index* picks;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index c) const {
    team.for_each(out.rows, [&](Index i) { out(i, c) = picks[i] < 0 ? 0 : in(picks[i], c); });
  }
};

/// out = in'. With `upper_only`, `in` counts as 0 below its diagonal and beyond its last row.
struct Transpose {
  Mat in;
  Mat out;
  bool upper_only = false;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    team.for_each(out.rows, [&](Index i) {
      out(i, j) = upper_only && (j > i || j >= in.rows) ? 0 : in(j, i);
    });
  }
};

/// out = in + shift I. With no data, `in` is 0.
struct ShiftDiagonal {
  Mat in;
  double shift;
  Mat out;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index j) const {
    team.for_each(out.rows, [&](Index i) { out(i, j) = i == j ? shift : 0; });
    if (in.data != nullptr) team.for_each(out.rows, [&](Index i) { out(i, j) += in(i, j); });
  }
};

}  // namespace glmsweep::detail
