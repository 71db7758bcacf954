// The least-squares gradient in double-double arithmetic, for iterative refinement.
#pragma once

#include "kernels/double_double.hpp"
#include "kernels/matrix.hpp"

namespace glmsweep::detail {

/// Rows that are neither centred nor scaled, with the rounding errors of their products.
struct ExactTile {
  Mat values;
  Mat remainder;

  GLMSWEEP_DEVICE DoubleDouble operator()(Index j, Index i) const {
    return {values(j, i), remainder(j, i)};
  }
};

/// The rows that one team takes in both kernels.
inline constexpr Index kExactChunk = 256;

/// residual[i] = weight[i] * coefficients . row i. An item is a chunk of rows.
struct ExactResiduals {
  ExactTile tile;
  const double* weight;
  const DoubleDouble* coefficients;
  DoubleDouble* residual;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index chunk) const {
    const Index first = chunk * kExactChunk;
    team.for_each(lesser(tile.values.cols - first, Index{kExactChunk}), [&](Index k) {
      const Index i = first + k;
      DoubleDouble sum;
      for (Index j = 0; j < tile.values.rows; ++j) sum = sum + coefficients[j] * tile(j, i);
      residual[i] = sum * DoubleDouble{weight[i]};
    });
  }
};

/// sums(:, chunk) += residual[i] * row i, over the chunk. An item is a chunk of rows.
struct ExactGradient {
  ExactTile tile;
  const DoubleDouble* residual;
  Matrix<DoubleDouble> sums;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index chunk) const {
    const Index end = lesser(tile.values.cols, (chunk + 1) * kExactChunk);
    for (Index i = chunk * kExactChunk; i < end; ++i) {
      team.for_each(sums.rows,
                    [&](Index j) { sums(j, chunk) = sums(j, chunk) + residual[i] * tile(j, i); });
    }
  }
};

}  // namespace glmsweep::detail
