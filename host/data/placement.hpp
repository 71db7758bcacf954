// How a back end gets at the rows of x: where they are, in a copy on the device, or streamed.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "host/base/views.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

class Placement {
 public:
  /// `placed` is x where the back end can read it; without that, rows are streamed to the device.
  /// With `window_bytes`, about twice that much of a mapped x is in the process at any time.
  Placement(Backend& backend, const MatrixView& x, std::optional<MatrixView> placed,
            Index window_bytes = 0);

  const MatrixView& given() const { return x_; }
  /// Rows should be read window by window, since going back to one may mean reading the disk.
  Index window_rows() const { return window_rows_; }
  bool has_windows() const { return window_rows_ < x_.rows(); }

  /// Some rows of x: every `step`-th of a list, which the host and the device both have.
  struct Rows {
    const Index* on_host;
    const Index* on_device;
    Index step;
    Index count;
  };
  /// Calls use(x, is_packed, first, count) for consecutive pieces of `rows`. x is where the back
  /// end can read it, and if it is packed, it holds that piece alone.
  using Use = std::function<void(const MatrixView&, bool, Index, Index)>;
  void read(Rows rows, const Use& use) const;

  /// Writes these rows one after another, or all of them if there is no list.
  Filler packer(const Index* rows = nullptr, Index step = 1) const;

 private:
  /// Once the rows that have been read span a window, drops their pages.
  void note_read(Index min_row, Index max_row) const;

  Backend& backend_;
  MatrixView x_;
  std::optional<MatrixView> placed_;
  Index window_rows_;
  mutable std::mutex mutex_;
  mutable Index read_begin_;
  mutable Index read_end_ = 0;
};

}  // namespace glmsweep::detail
