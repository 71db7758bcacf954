#include "glmsweep/devices.hpp"

#include "glmsweep/errors.hpp"
#include "host/arrays/cuda_loader.hpp"
#include "kernels/cpu/cpu_backend.hpp"

namespace glmsweep {

Devices devices() {
  Devices found;
  found.cpu = detail::describe_cpu();
  try {
    found.gpus = detail::cuda_module().list_gpus();
    if (found.gpus.empty()) found.no_gpu_reason = "the driver lists no GPU";
  } catch (const DeviceError& error) {
    found.no_gpu_reason = error.what();
  }
  return found;
}

}  // namespace glmsweep
