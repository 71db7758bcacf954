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

}  // namespace

int await_gpu_view(const MatrixView& view, const char* name, void* stream) {
  const int gpu = cuda_module().await_array(view.data(), stream);
  if (gpu >= 0) return gpu;
  throw InputError(fmt::format("{} is said to be on a GPU, but is not in any GPU's memory", name));
}

void for_each_block(const MatrixView& view,
                    const std::function<bool(Index, const MatrixView&)>& visit) {
  const bool is_on_gpu = view.storage() == Storage::gpu && dense_bytes(view) > 0;
  const Index step = block_rows(view);
  std::vector<double> room;
  bool goes_on = true;
  for (Index first = 0; goes_on && first < view.rows(); first += step) {
    const MatrixView rows = rows_of(view, first, std::min(step, view.rows() - first));
    goes_on = visit(first, is_on_gpu ? fetch_rows(rows, room) : rows);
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
  if (view.storage() == Storage::host) return;
  if (view.storage() == Storage::gpu && dense_bytes(view) > 0) await_gpu_view(view, name, stream);
  require_memory(free_host_bytes(), static_cast<double>(view.rows() * view.columns()),
                 fmt::format("a copy of {} on the host", name));
  *this = {copy_values(view), view.rows(), view.columns()};
}

}  // namespace glmsweep::detail
