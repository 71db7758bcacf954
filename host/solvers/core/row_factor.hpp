// Triangular factors of the rows. A factor L has L L' = the Gram matrix of the rows that it
// replaces, so its columns can stand in for those rows, and factors of segments stack.
#pragma once

#include "host/solvers/core/scaling.hpp"

namespace glmsweep::detail {

/// Sets `factor`, which is square and may overlap `rows`, to the lower triangular factor of the
/// columns of `rows`, by Householder QR.
void factor_rows(Backend& backend, Mat rows, Mat factor);
/// The same for the rows of `upright`, which is spoiled and must not overlap `factor`.
void factor_upright(Backend& backend, Mat upright, Mat factor);

/// The factor of some weighted rows of the tiles [x, below]. `below` may be null. One pass.
void factor_segment(const Problem& problem, ScaledMatrix& x, const ScaledMatrix* below,
                    RowRange range, const double* weights, Mat factor);

/// The columns of a design matrix, with their statistics.
struct MeasuredMatrix {
  const DesignMatrix& matrix;
  const Moments& moments;
  std::span<const Scaling> scalings;
};

/// The factors of the splits' standardised training moments, from one pass over the rows.
class SplitFactors {
 public:
  /// A row is the tile of the first matrix, followed by that of the second if there is one.
  SplitFactors(const Problem& problem, std::span<const MeasuredMatrix> tiles);

  Matrices of_split(Index split, double train_weight) const;

 private:
  /// Writes a part's factor, times `multiple`, in the coordinates that `change` gives to `to`.
  void shift(Index part, Rescaling (SplitMoments::*change)() const, Index to, double multiple,
             Mat out) const;
  Index room_for_parts() const;

  const Problem& problem_;
  SegmentRuns parts_;
  std::vector<SplitMoments> tiles_;
  /// For each part, in its own coordinates.
  Matrices factors_;
};

}  // namespace glmsweep::detail
