// Makes a GPU the thread's current one for a scope.
#pragma once

#include <cuda.h>

#include "kernels/cuda/check.hpp"

namespace glmsweep::detail::gpu {

/// It restores the caller's context, not their device number: for a caller with no context that
/// number is 0, and setting it would take memory on a GPU that may belong to another job.
class CurrentDevice {
 public:
  explicit CurrentDevice(int ordinal) {
    if (driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&callers_) != CUDA_SUCCESS) {
      throw DeviceError("CUDA failed in cuCtxGetCurrent");
    }
    check(cudaSetDevice(ordinal), "cudaSetDevice");
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() { set_context_(callers_); }

 private:
  /// Looked up, so that the module loads on a machine with no driver.
  template <class Function>
  static Function* driver_function(const char* name) {
    constexpr unsigned kCudaVersion = 12000;
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, kCudaVersion, cudaEnableDefault), name);
    if (function == nullptr) throw DeviceError(std::string("the NVIDIA driver has no ") + name);
    return reinterpret_cast<Function*>(function);
  }

  decltype(&cuCtxSetCurrent) set_context_ =
      driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
  CUcontext callers_ = nullptr;
};

}  // namespace glmsweep::detail::gpu
