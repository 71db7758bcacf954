#include <algorithm>

#include "kernels/cuda/block_team.cuh"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/launch.hpp"

namespace glmsweep::detail::gpu {
namespace {

constexpr Index kMaxBlocks = (Index{1} << 31) - 1;

// With no least number of blocks, ptxas spills registers to fit more of them.
template <class K>
__global__ void __launch_bounds__(kMaxThreads, 1) run_teams(const K kernel, Index first_item) {
  __shared__ double scratch[BlockTeam::kScratch];
  BlockTeam team(scratch);
  kernel(team, first_item + blockIdx.x);
}

__global__ void do_nothing() {}

cudaLaunchConfig_t configure(Index blocks, Index threads, cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(static_cast<unsigned>(threads));
  config.stream = stream;
  return config;
}

}  // namespace

void require_device_code(cudaStream_t stream) {
  const cudaLaunchConfig_t config = configure(1, kWarp, stream);
  check(cudaLaunchKernelEx(&config, do_nothing),
        "a first kernel (is this GPU in the build's CMAKE_CUDA_ARCHITECTURES?)");
}

void launch_teams(const Kernel& kernel, Index items, Index width, cudaStream_t stream) {
  // A few iterations a thread keep more loads in flight than more threads would.
  constexpr Index kIterations = 4;
  const Index threads =
      kWarp * std::clamp<Index>(width / (kIterations * kWarp), 1, kMaxThreads / kWarp);
  std::visit(
      [&](const auto& chosen) {
        using K = std::decay_t<decltype(chosen)>;
        for (Index first = 0; first < items; first += kMaxBlocks) {
          const cudaLaunchConfig_t config =
              configure(std::min(items - first, kMaxBlocks), threads, stream);
          check(cudaLaunchKernelEx(&config, run_teams<K>, chosen, first), "a kernel launch");
        }
      },
      kernel);
}

}  // namespace glmsweep::detail::gpu
