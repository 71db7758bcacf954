#include <algorithm>

#include "kernels/cuda/block_team.cuh"
#include "kernels/cuda/check.hpp"
#include "kernels/cuda/launch.hpp"

namespace glmsweep::detail::gpu {
namespace {

constexpr Index kMaxBlocks = (Index{1} << 31) - 1;

// With no least number of blocks, ptxas spills registers to fit more of them.
template <class K>
__global__ void __launch_bounds__(kMaxThreads, 1)
    run_teams(const K kernel, Index first_item, Meeting* meetings, unsigned blocks) {
  __shared__ double scratch[kTeamScratch];
  const std::conditional_t<SpansBlocks<K>, SomeBlocks, OneBlock> members(meetings, blocks);
  BlockTeam team(members, scratch);
  kernel(team, first_item + members.team());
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

Launcher::Launcher(const cudaDeviceProp& properties)
    : multiprocessors_(properties.cooperativeLaunch != 0 ? properties.multiProcessorCount : 0),
      meetings_(create<Owned<void*, cudaFree>>("cudaMalloc", [&](void** memory) {
        return cudaMalloc(memory,
                          sizeof(Meeting) * kSpanningBlocks * properties.multiProcessorCount);
      })) {}

void Launcher::launch(const Kernel& kernel, Index items, Index width, cudaStream_t stream) const {
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  std::visit(
      [&](const auto& chosen) {
        using K = std::decay_t<decltype(chosen)>;
        for (Index first = 0; first < items; first += kMaxBlocks) {
          const TeamShape team = shape_of_teams<K>(items, width, multiprocessors_);
          cudaLaunchConfig_t config =
              configure(std::min(items - first, kMaxBlocks) * team.blocks, team.threads, stream);
          config.attrs = &together;
          config.numAttrs = team.blocks > 1 ? 1 : 0;
          check(cudaLaunchKernelEx(&config, run_teams<K>, chosen, first,
                                   static_cast<Meeting*>(meetings_.get()),
                                   static_cast<unsigned>(team.blocks)),
                "a kernel launch");
        }
      },
      kernel);
}

}  // namespace glmsweep::detail::gpu
