// Replaces Thrust's CUDA execution policies.
//
// Thrust builds its element-wise algorithms (tabulate, transform, fill, gather and so on) on
// for_each, which is an emulated kernel here and is checked like any other. Reductions, scans and
// sorts do not compile with these policies.
#pragma once

#include <cuda_runtime.h>
#include <thrust/detail/execution_policy.h>
#include <thrust/detail/raw_reference_cast.h>
#include <thrust/system_error.h>

#include <cstdint>

namespace glmsweep::emulator {

struct ThrustPolicy : thrust::execution_policy<ThrustPolicy> {
  constexpr ThrustPolicy(bool synchronise_after, cudaStream_t on_stream)
      : synchronises(synchronise_after), stream(on_stream) {}
  ThrustPolicy on(cudaStream_t on_stream) const { return {synchronises, on_stream}; }

  bool synchronises;
  cudaStream_t stream;
};

template <class Iterator, class Function>
__global__ void for_each_kernel(Iterator first, std::int64_t count, Function function) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) function(thrust::raw_reference_cast(*(first + index)));
}

// Thrust finds these two by argument-dependent lookup.
template <class Iterator, class Size, class Function>
Iterator for_each_n(ThrustPolicy& policy, Iterator first, Size count, Function function) {
  if (count <= 0) return first;
  constexpr unsigned kBlockSize = 256;
  cudaLaunchConfig_t config{};
  config.gridDim = static_cast<unsigned>((count + kBlockSize - 1) / kBlockSize);
  config.blockDim = kBlockSize;
  config.stream = policy.stream;
  cudaError_t status =
      cudaLaunchKernelEx(&config, for_each_kernel<Iterator, Function>, first, count, function);
  if (status == cudaSuccess && policy.synchronises) status = cudaStreamSynchronize(policy.stream);
  if (status != cudaSuccess) {
    throw thrust::system_error(status, thrust::system_category(), cudaGetErrorString(status));
  }
  return first + count;
}

template <class Iterator, class Function>
Iterator for_each(ThrustPolicy& policy, Iterator first, Iterator last, Function function) {
  return emulator::for_each_n(policy, first, last - first, function);
}

}  // namespace glmsweep::emulator

THRUST_NAMESPACE_BEGIN
namespace cuda {
// NOLINTBEGIN(readability-identifier-naming)
inline constexpr glmsweep::emulator::ThrustPolicy par{true, nullptr};
inline constexpr glmsweep::emulator::ThrustPolicy par_nosync{false, nullptr};
// NOLINTEND(readability-identifier-naming)
}  // namespace cuda
THRUST_NAMESPACE_END
