#include "sample_module.hpp"

namespace {

constexpr unsigned kCount = 32;

template <class T>
__global__ void reverse(T* values, bool with_barrier) {
  __shared__ T staged[kCount];
  staged[threadIdx.x] = element(values, threadIdx.x);
  if (with_barrier) __syncthreads();
  values[threadIdx.x] = staged[kCount - 1 - threadIdx.x];
}

}  // namespace

int reverse_on_device(double* values, bool with_barrier) {
  cudaLaunchConfig_t config{};
  config.gridDim = 1;
  config.blockDim = kCount;
  return cudaLaunchKernelEx(&config, reverse<double>, values, with_barrier);
}
