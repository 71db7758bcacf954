#include "host/data/residency.hpp"

#include "host/arrays/cuda_loader.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep::detail {

Backend& Residency::open(int device) {
  if (!is_open(device)) {
    auto backend = device == kCpu ? make_cpu_backend() : cuda_module().open(device);
    devices_[device].backend = std::move(backend);
  }
  return *devices_.at(device).backend;
}

PlacedRows Residency::place(int device, const MatrixView& x) {
  OnDevice& place = devices_.at(device);
  Backend& backend = *place.backend;
  if (backend.tuning().reads_host_memory || x.storage() == Storage::gpu || dense_bytes(x) == 0) {
    return {x};
  }
  if (!place.x || !place.x->is_of(x)) place.x.emplace(backend, x);
  return {place.x->view(), &*place.x};
}

}  // namespace glmsweep::detail
