// Turns the status of a CUDA, cuBLAS or cuSOLVER call into a DeviceError, and owns their handles.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include <memory>
#include <string>
#include <type_traits>

#include "glmsweep/errors.hpp"

namespace glmsweep::detail::gpu {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so it must not surface in the caller's next check.
  throw DeviceError(std::string("CUDA failed in ") + doing + ": " + cudaGetErrorString(status));
}

inline void check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(std::string("cuBLAS failed in ") + doing + ": " +
                    cublasGetStatusString(status));
}

inline void check(cusolverStatus_t status, const char* doing) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError(std::string("cuSOLVER failed in ") + doing + " with status " +
                    std::to_string(static_cast<int>(status)));
}

inline int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "cudaDeviceGetAttribute");
  return value;
}

template <auto kDestroy>
struct Destroy {
  template <class Handle>
  void operator()(Handle handle) const {
    kDestroy(handle);
  }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

/// Calls make(&handle, arguments...) and takes the handle over.
template <class Owner, class Make, class... Arguments>
Owner create(const char* doing, Make make, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  check(make(&handle, arguments...), doing);
  return Owner(handle);
}

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;

inline OwnedStream make_stream() {
  return create<OwnedStream>("cudaStreamCreate", cudaStreamCreateWithFlags, cudaStreamNonBlocking);
}

}  // namespace glmsweep::detail::gpu
