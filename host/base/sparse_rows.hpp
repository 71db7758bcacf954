// Sparse matrices on the host, in the one form that the engine and the readers work on.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "glmsweep/view.hpp"

namespace glmsweep::detail {

using SparseIndex = std::int32_t;
/// The most rows, and the most columns.
inline constexpr Index kMaxSparseSide = std::numeric_limits<SparseIndex>::max();

struct SparseRow {
  Index size() const { return std::ssize(values); }

  std::span<const SparseIndex> columns;
  std::span<const double> values;
};

/// CSR whose indices ascend within each row, with none repeated.
struct SparseRows {
  Index rows() const { return std::ssize(starts) - 1; }
  Index entries() const { return std::ssize(values); }
  MatrixView view() const {
    return MatrixView::csr(values.data(), indices.data(), starts.data(), rows(), columns,
                           entries());
  }

  /// Makes room for this many entries in all.
  void reserve(Index count);
  /// Appends to the row that is being written.
  void add(Index column, double value) {
    indices.push_back(static_cast<SparseIndex>(column));
    values.push_back(value);
  }
  /// Ends a row whose columns were added in ascending order.
  void end_row() { starts.push_back(entries()); }
  /// Ends any row: it is sorted, repeated columns are added up, and zeros are dropped.
  void end_unsorted_row();
  void add_row(SparseRow row) {
    indices.insert(indices.end(), row.columns.begin(), row.columns.end());
    values.insert(values.end(), row.values.begin(), row.values.end());
    end_row();
  }

  Index columns = 0;
  std::vector<Index> starts = {0};
  std::vector<SparseIndex> indices = {};
  std::vector<double> values = {};
};

/// These four take SparseRows::view(), or rows_of() it.
inline SparseRow sparse_row(const MatrixView& x, Index row) {
  const Index* starts = static_cast<const Index*>(x.indptr().data()) + row;
  const auto count = static_cast<size_t>(starts[1] - starts[0]);
  return {{static_cast<const SparseIndex*>(x.indices().data()) + starts[0], count},
          {static_cast<const double*>(x.data()) + starts[0], count}};
}
inline Index count_entries(const MatrixView& x) { return x.indptr()[x.rows()] - x.indptr()[0]; }
inline double sparse_bytes(const MatrixView& x) {
  return static_cast<double>(count_entries(x) * Index{sizeof(double) + sizeof(SparseIndex)} +
                             x.rows() * Index{sizeof(Index)});
}
/// Calls use(column, value) for a row's stored entries. This one takes a dense view too.
template <class Use>
void for_each_entry(const MatrixView& x, Index row, Use use) {
  if (x.is_sparse()) {
    const SparseRow own = sparse_row(x, row);
    for (Index k = 0; k < own.size(); ++k) use(Index{own.columns[k]}, own.values[k]);
  } else {
    for (Index j = 0; j < x.columns(); ++j) use(j, x(row, j));
  }
}

/// The entries that are not 0, of any view on the host. Throws InputError for a broken indptr or an
/// index out of range, and calls the matrix `name`.
SparseRows to_sparse_rows(const MatrixView& view, std::string_view name);

/// An entry of a matrix in coordinate form.
struct Coordinate {
  SparseIndex row;
  SparseIndex column;
  double value;
};
/// The entries may be in any order, and repeat. They must lie inside the matrix.
SparseRows to_sparse_rows(std::span<const Coordinate> entries, Index rows, Index columns);

/// Row-major. It takes SparseRows::view(), or rows_of() it.
std::vector<double> to_dense(const MatrixView& x);

}  // namespace glmsweep::detail
