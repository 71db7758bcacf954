#include "host/data/device_copy.hpp"

#include <cstring>

#include "host/data/placement.hpp"

namespace glmsweep::detail {
namespace {

/// One copy of everything is fastest, unless the gaps are too large to hold.
bool keeps_layout(const MatrixView& x) { return 4 * spanned_bytes(x) <= 5 * dense_bytes(x); }

}  // namespace

Index uploaded_bytes(const MatrixView& x) {
  return keeps_layout(x) ? spanned_bytes(x) : dense_bytes(x);
}

DeviceCopy::DeviceCopy(Backend& backend, const MatrixView& x)
    : backend_(backend), x_(x), copy_(backend, uploaded_bytes(x)) {
  // The parts do not wait for queued work, and the allocation is such work.
  backend.synchronize();
}

MatrixView DeviceCopy::view() const {
  return keeps_layout(x_)
             ? retarget(x_, copy_.data(), x_.rows(), x_.row_stride(), x_.column_stride())
             : retarget(x_, copy_.data(), x_.rows(), x_.columns(), 1);
}

void DeviceCopy::send(Index rows) {
  constexpr Index kParts = 64;
  constexpr Index kWord = 8;
  const Index part = kWord * ceil_div(copy_.size(), kParts * kWord);
  const Index needed = spanned_bytes(rows_of(view(), 0, rows));
  const Index end = std::min(ceil_div(needed, part) * part, copy_.size());
  if (end <= sent_) return;

  const Placement source(backend_, x_);
  const Filler as_it_is = [this](char* host, Index first, Index bytes) {
    std::memcpy(host, static_cast<const char*>(x_.data()) + first, bytes);
  };
  const Filler fill = keeps_layout(x_) ? as_it_is : source.packer();
  backend_.upload_beside(
      copy_.data() + sent_,
      [&](char* host, Index first, Index bytes) { fill(host, sent_ + first, bytes); }, end - sent_);
  sent_ = end;
  if (is_whole()) drop_pages(x_, 0, x_.rows());
}

}  // namespace glmsweep::detail
