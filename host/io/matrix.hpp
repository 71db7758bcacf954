// Numbers read from a file: a view, and the storage that keeps it valid.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "glmsweep/view.hpp"
#include "kernels/cpu/huge_pages.hpp"

namespace glmsweep::io {

/// Copies share the storage.
struct Matrix {
  std::shared_ptr<const void> storage;
  MatrixView view;
};

/// Storage that is not zeroed, which would cost a pass over an array about to be overwritten.
template <Real T>
std::shared_ptr<T[]> allocate(Index count) {
  auto storage = std::make_unique_for_overwrite<T[]>(static_cast<std::size_t>(count));
  detail::prefer_huge_pages(storage.get(), count * sizeof(T));
  return storage;
}

inline Matrix row_major_matrix(std::vector<double> values, Index rows, Index columns) {
  const auto storage = std::make_shared<const std::vector<double>>(std::move(values));
  return {storage, MatrixView::row_major(storage->data(), rows, columns)};
}

/// The given columns, counted from 0, in the matrix's own precision. Neighbours are not copied.
Matrix take_columns(const Matrix& matrix, std::span<const Index> columns);

}  // namespace glmsweep::io
