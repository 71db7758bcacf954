// The CUDA language for a C++ compiler. It is force-included ahead of every emulated .cu file.
// CUDA's own headers already define __global__, __device__ and the like as nothing.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)

// Blocks run one at a time, so one static variable serves them all.
#define __shared__ static
#define __launch_bounds__(...)
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

#include <cuda_runtime.h>
#include <math.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "grid.hpp"

inline constexpr const uint3& threadIdx = glmsweep::emulator::position.thread;
inline constexpr const uint3& blockIdx = glmsweep::emulator::position.block;
inline constexpr const dim3& blockDim = glmsweep::emulator::position.block_size;
inline constexpr const dim3& gridDim = glmsweep::emulator::position.grid_size;
inline constexpr int warpSize = glmsweep::emulator::kWarpSize;

namespace glmsweep::emulator {

// A lane whose source lies beyond the warp keeps its own value.
template <class T>
T shuffle_value(unsigned mask, T value, unsigned source_lane) {
  using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  if (source_lane >= kWarpSize) source_lane = threadIdx.x % kWarpSize;
  return std::bit_cast<T>(
      static_cast<Bits>(shuffle(mask, std::bit_cast<Bits>(value), source_lane)));
}

template <class... Parameters, class... Arguments>
cudaError_t launch_kernel(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                          Arguments&&... arguments) {
  struct BoundKernel {
    void (*function)(Parameters...);
    std::tuple<Parameters...> values;
  };
  const BoundKernel bound{kernel, std::tuple<Parameters...>(std::forward<Arguments>(arguments)...)};
  const auto invoke = [](const void* erased) {
    const auto& call = *static_cast<const BoundKernel*>(erased);
    std::apply(call.function, call.values);
  };
  return run_grid(*config, {reinterpret_cast<const void*>(kernel), invoke, &bound, sizeof bound});
}

}  // namespace glmsweep::emulator

#define cudaLaunchKernelEx glmsweep::emulator::launch_kernel

inline void __syncthreads(int line = __builtin_LINE()) { glmsweep::emulator::sync_block(line); }

inline void __syncwarp(unsigned mask = ~0U) { glmsweep::emulator::sync_warp(mask); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source_lane) {
  return glmsweep::emulator::shuffle_value(mask, value, source_lane % warpSize);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
  return glmsweep::emulator::shuffle_value(mask, value, threadIdx.x % warpSize + distance);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
  return glmsweep::emulator::shuffle_value(mask, value, (threadIdx.x % warpSize) ^ lane_mask);
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
