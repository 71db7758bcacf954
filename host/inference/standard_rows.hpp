// Products with the rows of the fit to all rows. Here X has the columns [standardised terms..., 1],
// and a constant term's column is 0. The products run on the device, and their results come home.
#pragma once

#include "host/inference/host_matrix.hpp"
#include "host/solvers/core/design.hpp"

namespace glmsweep::detail::inference {

/// The numbers of this rank's rows in the fit to all rows, in the design matrix's order.
inline std::span<const Index> fitted_rows(const Partition& partition) {
  return std::span(partition.order).first(partition.rows_of(partition.full_fit()).end);
}

class StandardRows {
 public:
  /// The design must outlive this.
  explicit StandardRows(const Design& design);

  const Problem& problem() const { return design_.problem(); }
  const Scaling& scaling() const { return design_.scalings().back(); }
  Index terms() const { return design_.terms(); }
  Index width() const { return terms() + 1; }
  /// On this rank.
  Index rows() const { return range_.size(); }

  /// X W, on this rank's rows.
  HostMatrix multiply(const HostMatrix& w) const;
  /// The next three are over all ranks. This is X' R.
  HostMatrix multiply_transposed(const HostMatrix& r) const;
  /// X' diag(weights) X, for weights on the device that are not negative.
  HostMatrix gram(const double* weights) const;
  /// A triangular factor of the terms' weighted second moments, by QR; see row_factor.hpp.
  Matrices factor() const;

  /// Cuts `count` columns into batches whose products with the rows fit in memory. A caller may
  /// keep `extra` more doubles for each column. The batches are the same on all ranks.
  std::vector<std::pair<Index, Index>> column_batches(Index count, Index extra = 0) const;

 private:
  /// Each term's spread becomes `spread`.
  ColumnScaling standardising(double spread) const;
  /// Counts a pass, and gives the caller a moment at which to stop the sweep.
  void finish_pass() const;

  const Design& design_;
  RowRange range_;
  std::unique_ptr<ScaledMatrix> x_;
};

}  // namespace glmsweep::detail::inference
