// How a back end gets at the rows of x: where they are, in a copy on the device, or streamed.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "host/data/device_copy.hpp"

namespace glmsweep::detail {

/// x where a back end can read it. If that is in a copy, rows must be sent before they are read.
struct PlacedRows {
  MatrixView view;
  DeviceCopy* copy = nullptr;
};

class Placement {
 public:
  /// Without `placed`, rows are streamed to the device.
  /// With `window_bytes`, about twice that much of a mapped x is in the process at any time.
  Placement(Backend& backend, const MatrixView& x, std::optional<PlacedRows> placed = {},
            Index window_bytes = 0);

  const MatrixView& given() const { return x_; }
  /// Whether every pass should read window by window, since going back may mean reading the disk.
  bool has_windows() const { return window_rows_ < x_.rows(); }
  /// The windows in which the first pass should read x. On a GPU, it then works on one window while
  /// the next is uploaded.
  Index windows() const;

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
  std::optional<PlacedRows> placed_;
  Index window_rows_;
  mutable std::mutex mutex_;
  mutable Index read_begin_;
  mutable Index read_end_ = 0;
};

}  // namespace glmsweep::detail
