// Parts and sizes of a MatrixView, which hold wherever its numbers are.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "glmsweep/view.hpp"

namespace glmsweep::detail {

/// Returns use(data), with the pointer in its own type.
template <class Use>
auto with_data(const MatrixView& view, Use use) {
  if (view.element() == Element::float32) return use(static_cast<const float*>(view.data()));
  if (view.element() == Element::int8) return use(static_cast<const std::int8_t*>(view.data()));
  if (view.element() == Element::uint8) return use(static_cast<const std::uint8_t*>(view.data()));
  return use(static_cast<const double*>(view.data()));
}

/// Integers of 4 bytes, or else of 8.
inline IndexView index_view(const void* data, Index bytes) {
  return bytes == 4 ? IndexView(static_cast<const std::int32_t*>(data))
                    : IndexView(static_cast<const std::int64_t*>(data));
}

/// CSR, or else CSC.
template <Stored T>
MatrixView compressed_view(bool is_csr, const T* data, IndexView indices, IndexView indptr,
                           Index rows, Index columns, Index entries) {
  return is_csr ? MatrixView::csr(data, indices, indptr, rows, columns, entries)
                : MatrixView::csc(data, indices, indptr, rows, columns, entries);
}

inline Index element_bytes(const MatrixView& view) {
  return with_data(view, [](const auto* data) { return Index{sizeof *data}; });
}
inline Index dense_bytes(const MatrixView& view) {
  return view.rows() * view.columns() * element_bytes(view);
}
/// Whether it has memory that only a GPU can read.
inline bool is_on_gpu(const MatrixView& view) {
  return view.storage() == Storage::gpu && (view.is_sparse() || dense_bytes(view) > 0);
}
/// From the first entry to the last, with any gaps.
inline Index spanned_bytes(const MatrixView& view) {
  if (dense_bytes(view) == 0) return 0;
  return ((view.rows() - 1) * view.row_stride() + (view.columns() - 1) * view.column_stride() + 1) *
         element_bytes(view);
}

inline MatrixView block_of(const MatrixView& view, Index row, Index column, Index rows,
                           Index columns) {
  const Index offset =
      rows * columns > 0 ? row * view.row_stride() + column * view.column_stride() : 0;
  return with_data(view, [&](const auto* data) {
    return MatrixView(data + offset, rows, columns, view.row_stride(), view.column_stride())
        .in(view.storage());
  });
}
/// A sparse view must be that of SparseRows.
inline MatrixView rows_of(const MatrixView& view, Index first, Index count) {
  if (view.is_sparse()) {
    return MatrixView::csr(static_cast<const double*>(view.data()), view.indices(),
                           static_cast<const Index*>(view.indptr().data()) + first, count,
                           view.columns(), view.entries());
  }
  return block_of(view, first, 0, count, view.columns());
}

/// Numbers of the element type of `view` at `data`.
inline MatrixView retarget(const MatrixView& view, const void* data, Index rows, Index row_stride,
                           Index column_stride) {
  return with_data(view, [&]<class T>(const T* /*own*/) {
    return MatrixView(static_cast<const T*>(data), rows, view.columns(), row_stride, column_stride);
  });
}

/// If `view` is of a mapped file, takes the pages of some rows out of the process. They stay in the
/// system's cache.
inline void drop_pages(const MatrixView& view, Index first, Index count) {
  // A fault maps the neighbouring pages too.
  constexpr Index kNeighbours = Index{2} << 20;
  if (view.storage() != Storage::mapped_file) return;
  const Index page = sysconf(_SC_PAGESIZE);
  const MatrixView rows = rows_of(view, first, count);
  const auto address = [](const MatrixView& own) { return reinterpret_cast<Index>(own.data()); };
  const Index begin = std::max(address(rows) - kNeighbours, address(view) + page - 1) / page * page;
  const Index end = std::min(address(rows) + spanned_bytes(rows) + kNeighbours,
                             address(view) + spanned_bytes(view)) /
                    page * page;
  char* const start = const_cast<char*>(static_cast<const char*>(view.data()));
  if (end > begin) madvise(start + (begin - address(view)), end - begin, MADV_DONTNEED);
}

/// How many rows make a block that is worth a copy from a GPU, or a call of drop_pages().
inline Index block_rows(const MatrixView& view) {
  constexpr Index kBytes = Index{2} << 20;
  constexpr Index kMinColumnRun = 4096;
  const Index rows =
      kBytes / (std::max({view.columns(), view.row_stride(), Index{1}}) * element_bytes(view));
  return std::max(rows, view.row_stride() < view.column_stride() ? kMinColumnRun : 1);
}

}  // namespace glmsweep::detail
