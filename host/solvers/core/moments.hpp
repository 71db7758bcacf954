// The moments of each segment of rows, from one pass. Each segment is centred on a pivot among its
// own values, so no sum cancels and an outlier in one segment cannot spoil the others.
#pragma once

#include "host/solvers/core/problem.hpp"

namespace glmsweep::detail {

/// Vectors are indexed like a tile.
struct Segment {
  double weight = 0;
  std::vector<double> pivot;
  /// Of u = (entry - pivot) * scale.
  std::vector<double> mean;
  std::vector<double> variance;
  /// max(max u, -min u). It is 0 exactly when the entry is constant.
  std::vector<double> reach;
};

struct Moments {
  /// Powers of two that keep squares in range. They are 1 for all but extreme data.
  std::vector<double> scale;
  std::vector<Segment> segments;
  /// sum w u u' for each segment, if it was asked for.
  Matrices grams;
  Precision gram_precision = Precision::float64;

  Index size() const { return std::ssize(scale); }
  ColumnScaling scaling(Index segment) const;
};

/// Whether the device can hold the Gram matrices of this many terms.
bool affords_grams(const Problem& problem, Index terms);

/// With `grams`, forms Gram matrices in that precision. Throws InputError if the rows are not
/// finite.
Moments measure_moments(const Problem& problem, Index terms, std::optional<Precision> grams = {});

}  // namespace glmsweep::detail
