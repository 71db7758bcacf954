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

template <class T>
__global__ void __launch_bounds__(kMaxThreads) add_up(Batch<T> parts, double keep, Matrix<T> out) {
  const Index entry = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (entry >= out.rows * out.cols) return;
  const Index i = entry % out.rows;
  const Index j = entry / out.rows;
  double sum = keep == 0 ? 0 : out(i, j);
  for (Index k = 0; k < parts.count; ++k) sum += parts[k](i, j);
  out(i, j) = static_cast<T>(sum);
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

template <class T>
void sum_parts(Batch<T> parts, double keep, Matrix<T> out, cudaStream_t stream) {
  const cudaLaunchConfig_t config =
      configure(ceil_div(out.rows * out.cols, kMaxThreads), kMaxThreads, stream);
  check(cudaLaunchKernelEx(&config, add_up<T>, parts, keep, out), "a kernel launch");
}
template void sum_parts(Mats, double, Mat, cudaStream_t);
template void sum_parts(Mats32, double, Mat32, cudaStream_t);

}  // namespace glmsweep::detail::gpu
