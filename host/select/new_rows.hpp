// Rows that the models were not fitted on, as a design matrix with the models' terms.
#pragma once

#include "host/base/sparse_rows.hpp"
#include "host/data/design_matrix.hpp"
#include "host/data/sparse_terms.hpp"

namespace glmsweep::detail {

class NewRows {
 public:
  /// The matrix has the `kept` ones of `terms`. x is on the host, and a GPU is sent its rows as it
  /// needs them. x and `target` must outlive this.
  NewRows(Backend& backend, const MatrixView& x, std::span<const Term> terms,
          std::span<const Index> kept, const Target& target, Partition partition)
      : partition_(std::move(partition)),
        sparse_terms_(x.is_sparse() ? form_terms(x, terms, kept) : SparseRows()),
        entries_(sparse_terms_.columns),
        placement_(
            backend, x.is_sparse() ? sparse_terms_.view() : x,
            backend.tuning().reads_host_memory ? std::optional(PlacedRows{x}) : std::nullopt),
        matrix_(
            x.is_sparse()
                ? DesignMatrix(backend, placement_, partition_, target, entries_)
                : DesignMatrix(backend, placement_, terms, partition_, target).with_terms(kept)) {}

  const Partition& partition() const { return partition_; }
  const DesignMatrix& matrix() const { return matrix_; }

 private:
  Partition partition_;
  SparseRows sparse_terms_;
  /// Only a solver's choices depend on these counts, so they are 0.
  std::vector<double> entries_;
  Placement placement_;
  DesignMatrix matrix_;
};

}  // namespace glmsweep::detail
