// A preconditioner that is exact on any subset of the terms. A factor model of their correlations,
// diag(unexplained) + U U' with a few columns in U, stands in for the Hessian. With weights w that
// are the inverse of its diagonal part on the subset and 0 elsewhere, Woodbury's identity gives
//
//     M^-1 v = w v - w U (I + U' diag(w) U)^-1 U' (w v).
//
// The core U' diag(w) U is a product too: of w with the products of U's pairs of columns.
#pragma once

#include "kernels/matrix.hpp"

namespace glmsweep::detail {

inline constexpr Index kMaxFactors = 16;

/// Pairs (a, b) with b <= a are numbered row after row.
GLMSWEEP_ANYWHERE constexpr Index pair_of(Index a, Index b) { return a * (a + 1) / 2 + b; }

/// For weights that are not diagonal: U' with kMaxFactors rows, and where to write what the
/// weights' other entries add to the cores.
struct FactorCores {
  Mat32 by_term;
  Mat32 cores;
};

/// Writes U in float32, the products of its pairs of columns, and `unexplained`. An item is a
/// column of U, and one more item has `unexplained`.
struct ListFactors {
  Mat factors;
  Mat32 narrow;
  Mat32 pairs;
  double* unexplained;

  /// The factors' own errors would dominate below this.
  static constexpr double kMinUnexplained = 0.02;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index a) const {
    if (a == factors.cols) {
      return team.for_each(factors.rows, [&](Index j) {
        double left = 1;
        for (Index b = 0; b < factors.cols; ++b) left -= square(factors(j, b));
        unexplained[j] = greater(kMinUnexplained, left);
      });
    }
    team.for_each(factors.rows, [&](Index j) { narrow(j, a) = static_cast<float>(factors(j, a)); });
    team.for_each(Entries{factors.rows, a + 1}, [&](Index j, Index b) {
      pairs(j, pair_of(a, b)) = static_cast<float>(factors(j, a) * factors(j, b));
    });
  }
};

/// Replaces each column t of `projections` by (I + core)^-1 t, by Cholesky's method. The same
/// column of `cores` lists the core's pairs. An item is a column, which is too small to share out.
struct SolveCores {
  Mat32 cores;
  Mat32 projections;

  template <class Team>
  GLMSWEEP_DEVICE void operator()(Team& team, Index item) const {
    team.once([&] {
      const Index rank = projections.rows;
      double lower[pair_of(kMaxFactors, 0)];
      double t[kMaxFactors];
      for (Index a = 0; a < rank; ++a) {
        t[a] = projections(a, item);
        for (Index b = 0; b <= a; ++b) {
          double entry = cores(pair_of(a, b), item);
          for (Index c = 0; c < b; ++c) entry -= lower[pair_of(a, c)] * lower[pair_of(b, c)];
          // The diagonal holds the inverses. No pivot is below 1 but by rounding.
          lower[pair_of(a, b)] =
              b < a ? entry * lower[pair_of(b, b)] : 1 / sqrt(1 + greater(entry, 0.0));
          t[a] = b < a ? t[a] - lower[pair_of(a, b)] * t[b] : t[a] * lower[pair_of(a, a)];
        }
      }
      for (Index a = rank - 1; a >= 0; --a) {
        for (Index b = a + 1; b < rank; ++b) t[a] -= lower[pair_of(b, a)] * t[b];
        t[a] *= lower[pair_of(a, a)];
        projections(a, item) = static_cast<float>(t[a]);
      }
    });
  }
};

}  // namespace glmsweep::detail
