// The back end's device code, as plain functions.
#pragma once

#include <cuda_runtime.h>

#include "kernels/cuda/memory.hpp"
#include "kernels/kernel.hpp"

namespace glmsweep::detail::gpu {

/// Throws DeviceError if this build has no code that the current GPU can run.
void require_device_code(cudaStream_t stream);

/// Runs a shared kernel with a block for each item.
void launch_teams(const Kernel& kernel, Index items, Index width, cudaStream_t stream);

/// Sorts `count` rows as one list, with CUB's merge sort.
void sort_rows(RankedRow* rows, Index count, MemoryPool& pool, cudaStream_t stream);

/// pointers[k] = batch[k].data, as the batched library calls want.
void list_pointers(Mats batch, double** pointers, cudaStream_t stream);

}  // namespace glmsweep::detail::gpu
