#include "host/io/matrix.hpp"

#include <algorithm>

namespace glmsweep::io {
namespace {

template <Real T>
Matrix take_columns_of(const Matrix& matrix, std::span<const Index> columns) {
  const MatrixView& from = matrix.view;
  const T* data = static_cast<const T*>(from.data());
  const Index width = std::ssize(columns);
  const auto is_gap = [](Index left, Index right) { return right != left + 1; };
  if (std::adjacent_find(columns.begin(), columns.end(), is_gap) == columns.end()) {
    const Index offset = columns.empty() ? 0 : columns.front() * from.column_stride();
    return {matrix.storage,
            MatrixView(data + offset, from.rows(), width, from.row_stride(), from.column_stride())};
  }
  const auto storage = allocate<T>(from.rows() * width);
  T* next = storage.get();
  for (Index row = 0; row < from.rows(); ++row) {
    for (const Index column : columns) {
      *next++ = data[row * from.row_stride() + column * from.column_stride()];
    }
  }
  return {storage, MatrixView::row_major(storage.get(), from.rows(), width)};
}

}  // namespace

Matrix take_columns(const Matrix& matrix, std::span<const Index> columns) {
  return matrix.view.element() == Element::float32 ? take_columns_of<float>(matrix, columns)
                                                   : take_columns_of<double>(matrix, columns);
}

}  // namespace glmsweep::io
