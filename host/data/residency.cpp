#include "host/data/residency.hpp"

#include "host/arrays/cuda_loader.hpp"
#include "host/data/placement.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep::detail {
namespace {

/// One copy of everything is fastest, unless the gaps are too large to hold.
bool keeps_layout(const MatrixView& x) { return 4 * spanned_bytes(x) <= 5 * dense_bytes(x); }

}  // namespace

Index uploaded_bytes(const MatrixView& x) {
  return keeps_layout(x) ? spanned_bytes(x) : dense_bytes(x);
}

Backend& Residency::open(int device) {
  if (!is_open(device)) {
    auto backend = device == kCpu ? make_cpu_backend() : cuda_module().open(device);
    devices_[device].backend = std::move(backend);
  }
  return *devices_.at(device).backend;
}

MatrixView Residency::place(int device, const MatrixView& x) {
  OnDevice& place = devices_.at(device);
  Backend& backend = *place.backend;
  if (backend.tuning().reads_host_memory || x.storage() == Storage::gpu || dense_bytes(x) == 0) {
    return x;
  }
  if (place.x.data() == nullptr || place.source != std::pair(x.data(), x.rows())) {
    evict(device);
    Buffer<char> copy(backend, uploaded_bytes(x));
    if (keeps_layout(x)) {
      backend.upload(copy.data(), x.data(), copy.size());
    } else {
      backend.upload(copy.data(), Placement(backend, x, {}).packer(), copy.size());
    }
    drop_pages(x, 0, x.rows());
    place.x = std::move(copy);
    place.source = {x.data(), x.rows()};
  }
  return keeps_layout(x) ? retarget(x, place.x.data(), x.rows(), x.row_stride(), x.column_stride())
                         : retarget(x, place.x.data(), x.rows(), x.columns(), 1);
}

}  // namespace glmsweep::detail
