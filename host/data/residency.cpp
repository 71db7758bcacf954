#include "host/data/residency.hpp"

#include "host/data/cuda_loader.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep::detail {

Backend& Residency::open(int device) {
  if (!is_open(device)) {
    auto backend = device == kCpu ? make_cpu_backend() : cuda_module().open(device);
    devices_[device].backend = std::move(backend);
  }
  return *devices_.at(device).backend;
}

const void* Residency::place(int device, const MatrixView& x) {
  OnDevice& place = devices_.at(device);
  if (place.backend->tuning().reads_host_memory || x.columns() == 0) return x.data();
  if (place.x.data() == nullptr) {
    const Index entries =
        (x.rows() - 1) * x.row_stride() + (x.columns() - 1) * x.column_stride() + 1;
    const size_t bytes =
        entries * (x.element() == Element::float32 ? sizeof(float) : sizeof(double));
    place.x = Buffer<char>(*place.backend, {static_cast<const char*>(x.data()), bytes});
  }
  return place.x.data();
}

}  // namespace glmsweep::detail
