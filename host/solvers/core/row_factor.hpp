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

/// The factor of some weighted rows in this scaling. One pass over them.
void factor_segment(const Problem& problem, const ColumnScaling& coordinates, RowRange range,
                    Mat factor);

/// Each segment's factor, in that segment's scaling. One pass over the rows.
Matrices factor_segments(const Problem& problem, const Moments& moments);

/// The factor of a split's standardised training moments.
Matrices factor_split(const Problem& problem, const Matrices& segments, const SplitMoments& merged,
                      Index split, double train_weight);

}  // namespace glmsweep::detail
