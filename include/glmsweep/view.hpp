// A read-only view of the caller's numbers.
#pragma once

#include <concepts>
#include <cstdint>
#include <ranges>

#include "glmsweep/api.hpp"

namespace glmsweep {

template <class T>
concept Real = std::same_as<T, float> || std::same_as<T, double>;

/// What a view may hold. The 8-bit types suit genotypes and indicators.
template <class T>
concept Stored = Real<T> || std::same_as<T, std::int8_t> || std::same_as<T, std::uint8_t>;

/// What the indices of a sparse view may be.
template <class T>
concept StoredIndex = std::signed_integral<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

template <class R>
concept RealVector = std::ranges::contiguous_range<R> && std::ranges::borrowed_range<R> &&
    Real<std::ranges::range_value_t<R>>;

enum class Element { float32, float64, int8, uint8 };

/// Where a view's numbers are.
enum class Storage {
  host,
  /// An mmap of a file; one with private changes is refused. If it is too large for the memory
  /// budget, pages are dropped from the process once they have been read.
  mapped_file,
  /// Memory from cudaMalloc or a CUDA pool.
  gpu,
};

/// Dense, or compressed sparse rows or columns.
enum class Layout { dense, csr, csc };

/// An array of 32-bit or 64-bit integers. It owns nothing.
class IndexView {
 public:
  IndexView() = default;
  template <StoredIndex T>
  IndexView(const T* data) : data_(data), bytes_(sizeof(T)) {}

  const void* data() const { return data_; }
  /// Of one entry.
  Index bytes() const { return bytes_; }
  Index operator[](Index k) const {
    return bytes_ == 4 ? static_cast<const std::int32_t*>(data_)[k]
                       : static_cast<const std::int64_t*>(data_)[k];
  }

 private:
  const void* data_ = nullptr;
  Index bytes_ = 8;
};

/// A matrix of float, double, int8_t or uint8_t. It owns nothing.
class MatrixView {
 public:
  MatrixView() = default;

  /// Entry (i, j) is data[i * row_stride + j * column_stride]. Strides are not negative.
  template <Stored T>
  MatrixView(const T* data, Index rows, Index columns, Index row_stride, Index column_stride)
      : data_(data),
        element_(std::same_as<T, float>         ? Element::float32
                 : std::same_as<T, double>      ? Element::float64
                 : std::same_as<T, std::int8_t> ? Element::int8
                                                : Element::uint8),
        rows_(rows),
        columns_(columns),
        row_stride_(row_stride),
        column_stride_(column_stride) {}

  /// One column, from a vector, array or span that outlives the view.
  template <RealVector R>
  MatrixView(R&& values)  // NOLINT(bugprone-forwarding-reference-overload): constrained
      : MatrixView(std::ranges::data(values), std::ranges::ssize(values), 1, 1, 1) {}

  template <Stored T>
  static MatrixView row_major(const T* data, Index rows, Index columns) {
    return {data, rows, columns, columns, 1};
  }

  template <Stored T>
  static MatrixView column_major(const T* data, Index rows, Index columns) {
    return {data, rows, columns, 1, rows};
  }

  /// SciPy's CSR. Row i has the entries k from indptr[i] to indptr[i + 1], of which entry k is
  /// data[k] in column indices[k]. `entries` is the length of those two arrays. A row's entries may
  /// be in any order, and those of one column add up.
  template <Stored T>
  static MatrixView csr(const T* data, IndexView indices, IndexView indptr, Index rows,
                        Index columns, Index entries) {
    return MatrixView(data, rows, columns, 0, 0).compressed(Layout::csr, indices, indptr, entries);
  }

  /// SciPy's CSC: the same, with rows and columns in each other's roles.
  template <Stored T>
  static MatrixView csc(const T* data, IndexView indices, IndexView indptr, Index rows,
                        Index columns, Index entries) {
    return MatrixView(data, rows, columns, 0, 0).compressed(Layout::csc, indices, indptr, entries);
  }

  /// The same view, of memory that is not the host's ordinary kind.
  MatrixView in(Storage storage) const {
    MatrixView view = *this;
    view.storage_ = storage;
    return view;
  }

  const void* data() const { return data_; }
  Storage storage() const { return storage_; }
  Element element() const { return element_; }
  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  Index row_stride() const { return row_stride_; }
  Index column_stride() const { return column_stride_; }

  Layout layout() const { return layout_; }
  bool is_sparse() const { return layout_ != Layout::dense; }
  /// These three are for a sparse view.
  IndexView indices() const { return indices_; }
  IndexView indptr() const { return indptr_; }
  Index entries() const { return entries_; }

  /// Not for Storage::gpu. A sparse view searches the row or column, and trusts its indices.
  double operator()(Index row, Index column = 0) const {
    if (!is_sparse()) return value_at(row * row_stride_ + column * column_stride_);
    const Index line = layout_ == Layout::csr ? row : column;
    const Index index = layout_ == Layout::csr ? column : row;
    double sum = 0;
    for (Index k = indptr_[line]; k < indptr_[line + 1]; ++k) {
      if (indices_[k] == index) sum += value_at(k);
    }
    return sum;
  }

 private:
  MatrixView compressed(Layout layout, IndexView indices, IndexView indptr, Index entries) {
    layout_ = layout;
    indices_ = indices;
    indptr_ = indptr;
    entries_ = entries;
    return *this;
  }

  double value_at(Index at) const {
    if (element_ == Element::float64) return static_cast<const double*>(data_)[at];
    if (element_ == Element::float32) return static_cast<const float*>(data_)[at];
    if (element_ == Element::int8) return static_cast<const std::int8_t*>(data_)[at];
    return static_cast<const std::uint8_t*>(data_)[at];
  }

  const void* data_ = nullptr;
  Element element_ = Element::float64;
  Storage storage_ = Storage::host;
  Index rows_ = 0;
  Index columns_ = 0;
  Index row_stride_ = 0;
  Index column_stride_ = 0;
  Layout layout_ = Layout::dense;
  IndexView indices_;
  IndexView indptr_;
  Index entries_ = 0;
};

}  // namespace glmsweep
