// The back end's device code, as plain functions.
#pragma once

#include <cuda_runtime.h>

#include "kernels/cuda/memory.hpp"
#include "kernels/kernel.hpp"

namespace glmsweep::detail::gpu {

/// Throws DeviceError if this build has no code that the current GPU can run.
void require_device_code(cudaStream_t stream);

/// Runs the shared kernels, with a team for each item; see team_shape.hpp.
class Launcher {
 public:
  /// For the current GPU. Its launches must follow one another.
  explicit Launcher(const cudaDeviceProp& properties);

  void launch(const Kernel& kernel, Index items, Index width, cudaStream_t stream) const;

 private:
  /// Those over which a team may span.
  Index multiprocessors_;
  Owned<void*, cudaFree> meetings_;
};

/// Sorts `count` rows as one list, with CUB's merge sort.
void sort_rows(RankedRow* rows, Index count, MemoryPool& pool, cudaStream_t stream);

/// pointers[k] = batch[k].data, as the batched library calls want.
void list_pointers(Mats batch, double** pointers, cudaStream_t stream);

}  // namespace glmsweep::detail::gpu
