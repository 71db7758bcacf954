// The CUDA back end is a module that is loaded on demand, because linking cuBLAS and cuSOLVER
// costs every start time and memory. This is all that it exports.
#pragma once

#include <memory>
#include <vector>

#include "glmsweep/devices.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// Both functions throw DeviceError if there is no usable GPU.
struct CudaModule {
  /// Must equal the library's: the interface between the two is not stable.
  const char* version;
  std::vector<GpuInfo> (*list_gpus)();
  std::unique_ptr<Backend> (*open)(int ordinal);
};

}  // namespace glmsweep::detail

extern "C" GLMSWEEP_API const glmsweep::detail::CudaModule* glmsweep_cuda_module();
