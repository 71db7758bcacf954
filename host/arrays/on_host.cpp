#include "host/arrays/on_host.hpp"

#include <fmt/format.h>

#include "host/arrays/cuda_loader.hpp"
#include "host/base/host_limits.hpp"
#include "host/base/memory.hpp"

namespace glmsweep::detail {
namespace {

/// Interleaved rows and columns come in one piece, and columns that lie apart in one each.
MatrixView fetch_rows(const MatrixView& rows, std::vector<double>& room) {
  const bool is_by_column = rows.column_stride() > rows.rows() * rows.row_stride();
  const Index pieces = is_by_column ? rows.columns() : 1;
  const Index bytes = spanned_bytes(is_by_column ? block_of(rows, 0, 0, rows.rows(), 1) : rows);
  room.resize(pieces * bytes / sizeof(double) + 1);
  cuda_module().fetch(reinterpret_cast<char*>(room.data()), static_cast<const char*>(rows.data()),
                      bytes, pieces, rows.column_stride() * element_bytes(rows));
  return retarget(rows, room.data(), rows.rows(), rows.row_stride(),
                  is_by_column ? bytes / element_bytes(rows) : rows.column_stride());
}

/// `count` entries of this many bytes each.
std::vector<double> fetch_array(const void* array, Index count, Index entry_bytes) {
  const Index bytes = count * entry_bytes;
  std::vector<double> room(bytes / sizeof(double) + 1);
  if (bytes > 0) {
    cuda_module().fetch(reinterpret_cast<char*>(room.data()), static_cast<const char*>(array),
                        bytes, 1, bytes);
  }
  return room;
}

SparseRows fetch_sparse(const MatrixView& view, const char* name) {
  const bool is_csr = view.layout() == Layout::csr;
  const Index lines = is_csr ? view.rows() : view.columns();
  const auto values = fetch_array(view.data(), view.entries(), element_bytes(view));
  const auto indices = fetch_array(view.indices().data(), view.entries(), view.indices().bytes());
  const auto indptr = fetch_array(view.indptr().data(), lines + 1, view.indptr().bytes());
  return with_data(view, [&]<class T>(const T* /*on_gpu*/) {
    return to_sparse_rows(compressed_view(is_csr, reinterpret_cast<const T*>(values.data()),
                                          index_view(indices.data(), view.indices().bytes()),
                                          index_view(indptr.data(), view.indptr().bytes()),
                                          view.rows(), view.columns(), view.entries()),
                          name);
  });
}

}  // namespace

int await_gpu_view(const MatrixView& view, const char* name, void* stream) {
  const auto await = [&](const void* array) { return cuda_module().await_array(array, stream); };
  const int gpu = await(view.is_sparse() ? view.indptr().data() : view.data());
  const bool has_entries = view.is_sparse() && view.entries() > 0;
  if (gpu >= 0 && (!has_entries || std::min(await(view.data()), await(view.indices().data())) >= 0))
    return gpu;
  throw InputError(fmt::format("{} is said to be on a GPU, but is not in any GPU's memory", name));
}

void for_each_block(const MatrixView& view,
                    const std::function<bool(Index, const MatrixView&)>& visit) {
  const Index step = view.is_sparse() ? view.rows() : block_rows(view);
  std::vector<double> room;
  bool goes_on = true;
  for (Index first = 0; goes_on && first < view.rows(); first += step) {
    const MatrixView rows = rows_of(view, first, std::min(step, view.rows() - first));
    goes_on = visit(first, is_on_gpu(view) ? fetch_rows(rows, room) : rows);
    drop_pages(view, first, rows.rows());
  }
}

std::vector<double> copy_values(const MatrixView& view) {
  std::vector<double> values;
  values.reserve(view.rows() * view.columns());
  for_each_block(view, [&](Index /*first*/, const MatrixView& rows) {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < rows.columns(); ++j) values.push_back(rows(i, j));
    }
    return true;
  });
  return values;
}

OnHost::OnHost(const MatrixView& view, const char* name, void* stream) : view_(view) {
  if (is_on_gpu(view)) await_gpu_view(view, name, stream);
  if (view.is_sparse()) {
    *this = OnHost(is_on_gpu(view) ? fetch_sparse(view, name) : to_sparse_rows(view, name));
    return;
  }
  if (view.storage() == Storage::host) return;
  require_memory(free_host_bytes(), static_cast<double>(view.rows() * view.columns()),
                 fmt::format("a copy of {} on the host", name));
  *this = {copy_values(view), view.rows(), view.columns()};
}

}  // namespace glmsweep::detail
