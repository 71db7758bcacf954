// The host's way to read the caller's arrays, which may be on a GPU or in a file beyond its memory.
#pragma once

#include <functional>
#include <vector>

#include "host/base/sparse_rows.hpp"
#include "host/base/views.hpp"

namespace glmsweep::detail {

/// The GPU that holds a view of Storage::gpu, once `stream` has finished its work. Throws
/// InputError if none does.
int await_gpu_view(const MatrixView& view, const char* name, void* stream);

/// Calls visit(first row, rows that the host can read) for blocks of `view` in turn, until that
/// returns false. A sparse view must be from OnHost, and is one block.
void for_each_block(const MatrixView& view,
                    const std::function<bool(Index, const MatrixView&)>& visit);

/// Row-major.
std::vector<double> copy_values(const MatrixView& view);

/// A view of Storage::host: the one given, or else a copy of it. A sparse one is always copied, to
/// SparseRows.
class OnHost {
 public:
  OnHost() = default;
  /// Throws DeviceError if there is no room for the copy, and InputError for broken sparse arrays.
  OnHost(const MatrixView& view, const char* name, void* stream);
  /// Takes row-major values.
  OnHost(std::vector<double> values, Index rows, Index columns)
      : copy_(std::move(values)), view_(MatrixView::row_major(copy_.data(), rows, columns)) {}
  explicit OnHost(SparseRows rows) : sparse_(std::move(rows)), view_(sparse_.view()) {}
  OnHost(OnHost&&) = default;
  OnHost& operator=(OnHost&&) = default;

  const MatrixView& view() const { return view_; }

 private:
  std::vector<double> copy_;
  SparseRows sparse_;
  MatrixView view_;
};

/// For an x, which is not copied just because it is a mapped file.
inline OnHost off_gpu(const MatrixView& x, void* stream = nullptr) {
  return {x.storage() == Storage::gpu ? x : x.in(Storage::host), "x", stream};
}

}  // namespace glmsweep::detail
