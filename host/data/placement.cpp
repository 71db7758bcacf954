#include "host/data/placement.hpp"

#include <cstring>

#include "host/base/batches.hpp"

namespace glmsweep::detail {

Placement::Placement(Backend& backend, const MatrixView& x, std::optional<PlacedRows> placed,
                     Index window_bytes)
    : backend_(backend), x_(x), placed_(placed), window_rows_(x.rows()), read_begin_(x.rows()) {
  if (window_bytes == 0 || x.storage() != Storage::mapped_file || dense_bytes(x) == 0) return;
  const Index row_bytes = std::max(x.columns(), x.row_stride()) * element_bytes(x);
  window_rows_ = std::max<Index>(window_bytes / row_bytes, 1);
}

// The count decides the order of sums, so it must not depend on what has been sent already.
Index Placement::windows() const {
  constexpr Index kMaxWindows = 8;
  const Tuning& tuning = backend_.tuning();
  if (has_windows()) return ceil_div(x_.rows(), window_rows_);
  if (!placed_ || tuning.reads_host_memory || x_.row_stride() < x_.column_stride()) return 1;
  return std::clamp<Index>(2 * dense_bytes(x_) / tuning.tile_bytes, 1, kMaxWindows);
}

void Placement::note_read(Index min_row, Index max_row) const {
  if (!has_windows()) return;
  const std::lock_guard lock(mutex_);
  read_begin_ = std::min(read_begin_, min_row);
  read_end_ = std::max(read_end_, max_row + 1);
  if (read_end_ - read_begin_ < window_rows_) return;
  drop_pages(x_, read_begin_, read_end_ - read_begin_);
  read_begin_ = x_.rows();
  read_end_ = 0;
}

Filler Placement::packer(const Index* rows, Index step) const {
  return [=, this](char* host, Index first_byte, Index bytes) {
    with_data(x_, [&]<class T>(const T* data) {
      T* out = reinterpret_cast<T*>(host);
      const Index end = (first_byte + bytes) / Index{sizeof(T)};
      for (Index entry = first_byte / Index{sizeof(T)}; entry < end;) {
        const Index place = entry / x_.columns();
        const Index column = entry % x_.columns();
        const Index count = std::min(x_.columns() - column, end - entry);
        const Index row = rows != nullptr ? rows[place * step] : place;
        const T* in = data + row * x_.row_stride() + column * x_.column_stride();
        if (x_.column_stride() == 1) {
          std::memcpy(out, in, count * sizeof(T));
        } else {
          for (Index j = 0; j < count; ++j) out[j] = in[j * x_.column_stride()];
        }
        note_read(row, row);
        out += count;
        entry += count;
      }
    });
  };
}

void Placement::read(Rows rows, const Use& use) const {
  const Tuning& tuning = backend_.tuning();
  const auto row = [&](Index k) { return rows.on_host[k * rows.step]; };
  const bool is_arriving = placed_ && placed_->copy != nullptr && !placed_->copy->is_whole();
  // A sample from all over x is streamed, so that it does not wait for the whole copy.
  if (!placed_ || (is_arriving && rows.step > 1)) {
    const Index row_bytes = x_.columns() * element_bytes(x_);
    const Index most = std::max<Index>(tuning.tile_bytes / row_bytes, 1);
    for (const auto& [first, count] : in_batches(rows.count, most)) {
      backend_.stream_in(packer(rows.on_host + first * rows.step, rows.step), count * row_bytes,
                         [&](const void* packed) {
                           use(retarget(x_, packed, count, x_.columns(), 1), true, first, count);
                         });
    }
    return;
  }
  if (is_arriving) {
    Index end = 0;
    for (Index k = 0; k < rows.count; ++k) end = std::max(end, row(k) + 1);
    placed_->copy->send(end);
  }
  if (!has_windows() || !tuning.reads_host_memory) return use(placed_->view, false, 0, rows.count);

  // The workers' pieces together span one window. A segment's rows ascend.
  const Index max_span = std::max<Index>(window_rows_ / tuning.workers, 1);
  for (Index first = 0, end = 1; first < rows.count; first = end++) {
    while (end < rows.count && row(end) > row(end - 1) && row(end) < row(first) + max_span) ++end;
    use(placed_->view, false, first, end - first);
    note_read(row(first), row(end - 1));
  }
}

}  // namespace glmsweep::detail
