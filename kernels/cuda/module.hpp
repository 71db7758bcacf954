// The CUDA back end is a module that is loaded on demand, because linking cuBLAS and cuSOLVER
// costs every start time and memory. This is all that it exports.
#pragma once

#include <memory>
#include <vector>

#include "glmsweep/devices.hpp"
#include "kernels/backend.hpp"

namespace glmsweep::detail {

/// Operations a second, without tensor cores.
struct PeakFlops {
  double float32;
  double float64;
};

/// The functions throw DeviceError if there is no usable GPU.
struct CudaModule {
  /// Must equal the library's: the interface between the two is not stable.
  const char* version;
  int (*count_gpus)();
  std::vector<GpuInfo> (*list_gpus)();
  /// It does not start the GPU.
  PeakFlops (*peak_flops)(int ordinal);
  std::unique_ptr<Backend> (*open)(int ordinal);
  /// Waits for the caller's stream, which may still be writing this array, and returns its GPU.
  /// Returns -1 if it is not in a GPU's memory.
  int (*await_array)(const void* array, void* stream);
  /// Copies `count` pieces of `bytes`, which start `step` bytes apart in such an array, to the
  /// host.
  void (*fetch)(char* host, const char* array, Index bytes, Index count, Index step);
};

}  // namespace glmsweep::detail

extern "C" GLMSWEEP_API const glmsweep::detail::CudaModule* glmsweep_cuda_module();
