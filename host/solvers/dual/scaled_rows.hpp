// All rows at once for the dual form: Z, a column for each row, in which a path's ridge penalty is
// lambda I and unpenalised terms are 0; and K = Z' Z.
#pragma once

#include "host/solvers/core/design.hpp"

namespace glmsweep::detail {

/// The coordinates of Z for one split.
ColumnScaling penalty_scaling(const Scaling& scaling, const GridPath& path);

/// The mean of a split's training rows' squared lengths in this scaling.
double mean_square_length(const Scaling& scaling, const ColumnScaling& coordinates);

/// Whether the scaling of the fit to all rows serves every split, as without standardisation. Its
/// centre may differ a little from a split's, since the intercept takes that up.
bool has_one_scaling(const Design& design, const GridPath& path);

/// Holds one Z and one K, and makes them anew when another path or split's scaling is asked for.
class ScaledRows {
 public:
  explicit ScaledRows(const Design& design) : design_(design) {}

  /// Z times these weights of the rows.
  Matrices combine(const GridPath& path, Index split, Mat weights);
  Mat kernel(const GridPath& path, Index split);

 private:
  /// A path's first point, and a split.
  using Key = std::pair<Index, Index>;

  const ScaledMatrix& rows(const GridPath& path, Index split);

  const Design& design_;
  std::unique_ptr<ScaledMatrix> rows_;
  Matrices kernel_;
  std::optional<Key> rows_key_;
  std::optional<Key> kernel_key_;
};

}  // namespace glmsweep::detail
