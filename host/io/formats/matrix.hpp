// Numbers read from a file: a view, and the storage that keeps it valid.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "glmsweep/view.hpp"
#include "host/base/huge_pages.hpp"
#include "host/base/sparse_rows.hpp"
#include "host/io/text/file.hpp"

namespace glmsweep::io {

/// Copies share the storage.
struct Matrix {
  /// For a dense matrix. A mapped file stays as it is: the changed pages become memory of this
  /// process. A matrix of bytes becomes a float32 copy if it cannot hold the value.
  void set(Index row, Index column, double value);

  std::shared_ptr<void> storage;
  MatrixView view;
};

/// Throws InputError, with the size that it would need, unless such a matrix fits in the memory.
void require_room(const FilePath& file, Index rows, Index columns, Index value_bytes = 8);

/// Throws InputError unless a sparse matrix of this shape, and the bookkeeping for its rows and
/// columns, fit in `room` bytes, or with 0 in the free memory.
void require_sparse_room(const FilePath& file, double rows, double columns, Index room);

/// A float64 matrix whose rows are not known at first. Growing moves its pages and copies nothing,
/// so the peak of memory is the matrix's own size.
class GrowingMatrix {
 public:
  GrowingMatrix(FilePath file, Index columns) : file_(std::move(file)), columns_(columns) {}

  /// Points to row `first`, with room for `count` rows. Growing invalidates earlier pointers.
  double* rows(Index first, Index count);
  Matrix finish(Index rows) &&;

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(double* values) const;
  };

  FilePath file_;
  Index columns_;
  std::unique_ptr<double, Unmap> values_{nullptr, Unmap{0}};
};

/// Storage that is not zeroed, which would cost a pass over an array about to be overwritten.
template <Stored T>
std::shared_ptr<T[]> allocate(Index count) {
  auto storage = std::make_unique_for_overwrite<T[]>(static_cast<std::size_t>(count));
  detail::prefer_huge_pages(storage.get(), count * sizeof(T));
  return storage;
}

inline Matrix row_major_matrix(std::vector<double> values, Index rows, Index columns) {
  const auto storage = std::make_shared<std::vector<double>>(std::move(values));
  return {storage, MatrixView::row_major(storage->data(), rows, columns)};
}

inline Matrix sparse_matrix(std::shared_ptr<detail::SparseRows> rows) {
  const MatrixView view = rows->view();
  return {std::move(rows), view};
}

/// The given columns, counted from 0, in the matrix's own precision. Neighbours are not copied.
Matrix take_columns(const FilePath& file, const Matrix& matrix, std::span<const Index> columns);

/// Moves these rows, which ascend, to the top, and leaves the matrix with those alone.
void keep_rows(Matrix& matrix, std::span<const Index> rows);

}  // namespace glmsweep::io
