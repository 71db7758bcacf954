// Runs a kernel's grid on the calling host thread: one block at a time, a fiber for each thread.
// The blocks of a cooperative launch take turns, each running until it waits for the others.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace glmsweep::emulator {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxBlockSize = 1024;
// Few, so that grids that are sized by them stay cheap to emulate.
constexpr unsigned kMultiprocessors = 2;

// The running thread's built-in variables.
struct Position {
  uint3 thread{};
  uint3 block{};
  dim3 block_size;
  dim3 grid_size;
};
extern Position position;

// A kernel bound to its arguments: each thread calls invoke(arguments).
struct KernelCall {
  const void* kernel;
  void (*invoke)(const void* arguments);
  const void* arguments;
  std::size_t arguments_size;
};

// The kernel has finished on return.
cudaError_t run_grid(const cudaLaunchConfig_t& config, const KernelCall& call);

// For the threads of a running kernel. `line` tells one barrier of the source from another.
void sync_block(int line);
void sync_warp(unsigned mask);
// The block waits at its next __syncthreads until `blocks` blocks have come to this barrier.
void meet_blocks(const void* barrier, std::ptrdiff_t blocks);
// Offers `value` to the warp, and returns what `source_lane` offered.
std::uint64_t shuffle(unsigned mask, std::uint64_t value, unsigned source_lane);

}  // namespace glmsweep::emulator
