#include "host/io/formats/matrix.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/base/batches.hpp"
#include "host/base/host_limits.hpp"
#include "host/base/memory.hpp"
#include "host/base/views.hpp"

namespace glmsweep::io {
namespace {

template <Stored T, Stored From>
Matrix copy_columns(const MatrixView& from, const From* data, std::span<const Index> columns) {
  const auto storage = allocate<T>(from.rows() * std::ssize(columns));
  T* next = storage.get();
  const Index block = detail::block_rows(from);
  for (Index row = 0; row < from.rows(); ++row) {
    for (const Index column : columns) {
      *next++ = data[row * from.row_stride() + column * from.column_stride()];
    }
    if ((row + 1) % block == 0) detail::drop_pages(from, row + 1 - block, block);
  }
  return {storage, MatrixView::row_major(storage.get(), from.rows(), std::ssize(columns))};
}

void allow_private_changes(const MatrixView& mapped) {
  const Index offset = reinterpret_cast<Index>(mapped.data()) % sysconf(_SC_PAGESIZE);
  char* const page = const_cast<char*>(static_cast<const char*>(mapped.data())) - offset;
  const Index bytes = offset + detail::spanned_bytes(mapped);
  if (mprotect(page, bytes, PROT_READ | PROT_WRITE) == 0) return;
  throw DeviceError(fmt::format(
      "an array's labels or missing values need {} of memory to be recoded in, which is not free; "
      "give complete features alone as a float .npy, with --y",
      detail::describe_bytes(static_cast<double>(bytes))));
}

}  // namespace

void Matrix::set(Index row, Index column, double value) {
  detail::with_data(view, [&]<class T>(const T* data) {
    if constexpr (std::integral<T>) {
      using Limits = std::numeric_limits<T>;
      if (value >= Limits::min() && value <= Limits::max() && value == std::trunc(value)) return;
      detail::require_memory(detail::free_host_bytes(),
                             static_cast<double>(view.rows() * view.columns()) / 2,
                             "recoding the labels or missing values of an 8-bit array");
      *this = copy_columns<float>(view, data, detail::sequence(view.columns()));
    }
  });
  if (view.storage() == Storage::mapped_file) {
    allow_private_changes(view);
    view = view.in(Storage::host);  // Dropping a changed page would lose the change.
  }
  detail::with_data(view, [&]<class T>(const T* data) {
    // The view is read-only, but the storage is this matrix's own.
    const_cast<T*>(data)[row * view.row_stride() + column * view.column_stride()] =
        static_cast<T>(value);
  });
}

void require_room(const FilePath& file, Index rows, Index columns, Index value_bytes) {
  constexpr double kGibibyte = 1 << 30;
  const double needed =
      static_cast<double>(rows) * static_cast<double>(columns) * static_cast<double>(value_bytes);
  // Measured only once, because a growing matrix has used some of that memory by the next call.
  static const auto present = static_cast<double>(detail::free_host_bytes());
  if (needed <= present) return;
  refuse(file, fmt::format("{} rows by {} columns would need {:.1f} GiB as a dense matrix, "
                           "but {:.1f} GiB of memory is free",
                           rows, columns, needed / kGibibyte, present / kGibibyte));
}

void require_sparse_room(const FilePath& file, double rows, double columns, Index room) {
  constexpr double kBytesPerRow = 64;
  constexpr double kBytesPerColumn = 128;
  const double needed = kBytesPerRow * rows + kBytesPerColumn * columns;
  const auto present = static_cast<double>(room > 0 ? room : detail::free_host_bytes());
  if (needed <= present && std::max(rows, columns) < detail::kMaxSparseSide) return;
  refuse(file, fmt::format("{:.0f} rows by {:.0f} columns are too many: even with no entries they "
                           "would need {}, of which {} is free, and neither may reach {}",
                           rows, columns, detail::describe_bytes(needed),
                           detail::describe_bytes(present), detail::kMaxSparseSide));
}

void GrowingMatrix::Unmap::operator()(double* values) const { munmap(values, bytes); }

double* GrowingMatrix::rows(Index first, Index count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t held = values_.get_deleter().bytes;
  if (const std::size_t needed = (first + count) * columns_ * sizeof(double); needed >= held) {
    require_room(file_, first + count, columns_);
    const std::size_t bytes = ((needed + needed / 4) / kHugePage + 1) * kHugePage;
    void* memory = values_ ? mremap(values_.get(), held, bytes, MREMAP_MAYMOVE)
                           : mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    if (bytes > kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
    std::ignore = values_.release();
    values_ = {static_cast<double*>(memory), Unmap{bytes}};
  }
  return values_.get() + first * columns_;
}

Matrix GrowingMatrix::finish(Index rows) && {
  const MatrixView view = MatrixView::row_major(values_.get(), rows, columns_);
  return {std::move(values_), view};
}

void keep_rows(Matrix& matrix, std::span<const Index> rows) {
  const MatrixView all = matrix.view;
  for (Index row = 0; row < std::ssize(rows); ++row) {
    for (Index j = 0; j < all.columns(); ++j) matrix.set(row, j, all(rows[row], j));
  }
  matrix.view = detail::rows_of(matrix.view, 0, std::ssize(rows));
}

Matrix take_columns(const FilePath& file, const Matrix& matrix, std::span<const Index> columns) {
  const MatrixView& from = matrix.view;
  const Index width = std::ssize(columns);
  const auto is_gap = [](Index left, Index right) { return right != left + 1; };
  if (std::ranges::adjacent_find(columns, is_gap) == columns.end()) {
    return {matrix.storage,
            detail::block_of(from, 0, columns.empty() ? 0 : columns.front(), from.rows(), width)};
  }
  require_room(file, from.rows(), width, detail::element_bytes(from));
  return detail::with_data(
      from, [&]<class T>(const T* data) { return copy_columns<T>(from, data, columns); });
}

}  // namespace glmsweep::io
