// A copy of x on a GPU. It is sent part by part as its rows are first needed, so that the work on
// one part overlaps the upload of the next.
#pragma once

#include "host/base/views.hpp"
#include "kernels/buffer.hpp"

namespace glmsweep::detail {

/// What a copy of x takes on a device.
Index uploaded_bytes(const MatrixView& x);

class DeviceCopy {
 public:
  /// Sends nothing yet. x must outlive this.
  DeviceCopy(Backend& backend, const MatrixView& x);

  bool is_of(const MatrixView& x) const { return x.data() == x_.data() && x.rows() == x_.rows(); }
  /// x on the device, in its own type.
  MatrixView view() const;
  bool is_whole() const { return sent_ == copy_.size(); }
  /// Work that is queued after this may read the first `rows` rows.
  void send(Index rows);

 private:
  Backend& backend_;
  MatrixView x_;
  Buffer<char> copy_;
  Index sent_ = 0;
};

}  // namespace glmsweep::detail
